// The chunks of a dataset, for the engine.
#pragma once

#include "zarr/engine/chunk_source.hpp"
#include "zarr/foreign/hdf5/dataset.hpp"
#include "zarr/store/location.hpp"

namespace omnizarr::hdf5 {

/// Its chunks suit `codecs`, which are those of `dataset`. Its members take the Lock themselves.
std::shared_ptr<const ChunkSource> chunks_of(std::shared_ptr<const Dataset> dataset,
                                             std::shared_ptr<const CodecChain> codecs,
                                             const Location& location);

}  // namespace omnizarr::hdf5
