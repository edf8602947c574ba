// The chunks of a dataset, for the engine.
#pragma once

#include "zarr/engine/chunk_source.hpp"
#include "zarr/foreign/hdf5/dataset.hpp"
#include "zarr/store/location.hpp"

namespace omnizarr::hdf5 {

/// Returns a source of chunks that `codecs`, the codecs of `dataset`, can decode. The source's
/// member functions take the Lock themselves.
std::shared_ptr<const ChunkSource> chunks_of(std::shared_ptr<const Dataset> dataset,
                                             std::shared_ptr<const CodecChain> codecs,
                                             const Location& location);

}  // namespace omnizarr::hdf5
