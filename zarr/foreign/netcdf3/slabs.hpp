// A netCDF-3 variable has no chunks, so it is cut into slabs that act as uncompressed chunks.
#pragma once

#include <cstddef>
#include <memory>
#include <string>

#include "zarr/engine/chunk_source.hpp"
#include "zarr/foreign/netcdf3/header.hpp"

namespace omnizarr::netcdf3 {

/// What the nodes of one file share.
struct OpenFile {
  BlobPtr content;
  Header header;
  unsigned concurrent_requests;
  /// How many of a slab's records may be requested at once. More than one takes an I/O thread.
  unsigned requests_per_slab;
};

/// A slab has up to 4 MiB. It spans the last axes in full, and the first axis that does not fit is
/// cut into equal parts. It may span many records, so that a time axis is one chunk.
Dims slab_shape(const Dims& shape, std::size_t element_size);

/// `variable` belongs to `file`, and has `shape`. `shown` is its path, for messages.
std::shared_ptr<const ChunkSource> slabs_of(std::shared_ptr<const OpenFile> file,
                                            const Variable& variable, const Dims& shape,
                                            std::string shown);

}  // namespace omnizarr::netcdf3
