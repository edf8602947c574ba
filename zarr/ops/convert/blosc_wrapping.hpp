// netCDF-4's usual chunks, which are shuffled and then deflated, as Blosc frames. Blosc's zlib does
// the same two steps to each block, so a frame of one block holds such a chunk as it is:
// https://github.com/Blosc/c-blosc/blob/main/README_CHUNK_FORMAT.rst
#pragma once

#include <optional>

#include "core/bytes.hpp"
#include "zarr/ops/join/mosaic.hpp"

namespace omnizarr {

/// Whether chunks of the form `from` become chunks in the encoding `to` by as_blosc_frame().
bool is_zlib_to_blosc(const ChunkForm& from, const Encoding& to);

/// The encoding in which nearly all chunks of a join can be copied to `chunks`, if there is one.
/// Blosc's zlib is slow to encode, so it does not suit any other case.
std::optional<Encoding> blosc_encoding_for(const Mosaic& mosaic, const Shape& chunks);

/// `zlib` holds the shuffled elements of a chunk of `shape`. Returns nothing if it is too long,
/// since Blosc stores a block that does not shrink uncompressed.
std::optional<Parts> as_blosc_frame(const Bytes& zlib, const Dims& shape, const DataType& type);

}  // namespace omnizarr
