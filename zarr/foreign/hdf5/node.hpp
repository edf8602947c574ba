// The groups and datasets of an HDF5 file, as nodes.
#pragma once

#include "zarr/metadata/node.hpp"

namespace omnizarr::hdf5 {

/// The root group of the file at `location`, whose bytes are `content`.
NodePtr open_root(const Location& location, std::shared_ptr<const Blob> content);

}  // namespace omnizarr::hdf5
