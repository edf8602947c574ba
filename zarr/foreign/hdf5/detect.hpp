// Recognizing an HDF5 file. In a build without libhdf5, only this file of the folder is compiled.
#pragma once

#include "zarr/metadata/node.hpp"

namespace omnizarr {

/// The root group of the file at `file`, whose bytes are `content`, or null if that is not an HDF5
/// file. In a build without libhdf5, an HDF5 file is Errc::unsupported.
NodePtr find_hdf5_root(const Location& file, std::shared_ptr<const Blob> content);

}  // namespace omnizarr
