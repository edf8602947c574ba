// A netCDF-3 file as a group, and its variables as arrays.
#pragma once

#include <memory>

#include "omnizarr/context.hpp"
#include "zarr/metadata/node.hpp"

namespace omnizarr::netcdf3 {

/// The group of the file at `location`, whose bytes are `content`.
NodePtr open_root(const Location& location, std::shared_ptr<const Blob> content,
                  const Context& context);

}  // namespace omnizarr::netcdf3
