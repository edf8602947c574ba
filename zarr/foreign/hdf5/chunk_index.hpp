// Which chunks of a dataset are stored.
#pragma once

#include "zarr/engine/chunk_source.hpp"
#include "zarr/foreign/hdf5/dataset.hpp"

namespace omnizarr::hdf5 {

/// The position in the dataspace of a chunk's first element.
Sizes origin_of(const Dataset& dataset, const Dims& index);

/// The bytes that a chunk takes in the file, or 0 if it is not allocated. It costs one lookup.
std::uint64_t stored_size(const Dataset& dataset, const Dims& index);

/// Implements ChunkSource::list. The caller must not hold a Lock, and none is held while `visit`
/// runs.
void list_chunks(const Dataset& dataset, ChunkSource::Visitor visit);

}  // namespace omnizarr::hdf5
