// Reading an uncompressed chunk without holding it: only the selected part is fetched, straight
// into the output or through a scratch area that stays in cache.
#pragma once

#include "zarr/array/reader.hpp"

namespace omnizarr {

/// Returns false, having done nothing, if the chunk is not one that can be read this way.
bool read_plain_chunk(const CodecChain& codecs, const Blob& blob, const ChunkPiece& piece,
                      const Output& out, const Job& job);

}  // namespace omnizarr
