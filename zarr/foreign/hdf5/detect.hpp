// Paths that lead into an HDF5 file, such as "scan.h5/group/dataset".
#pragma once

#include "zarr/metadata/node.hpp"

namespace omnizarr {

/// The group or dataset at `location`, or null if that is not in an HDF5 file. Throws
/// Errc::not_found if the file has no such object. In a build without libhdf5, an HDF5 file is
/// Errc::unsupported.
NodePtr find_hdf5_node(const Location& location);

}  // namespace omnizarr
