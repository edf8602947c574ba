// What a path or a location is on the local disk.
#pragma once

#include <optional>

#include "zarr/store/location.hpp"

namespace omnizarr {

/// The folder, or the zip or HDF5 file that `path` leads into, with links resolved. It need not
/// exist. Nothing for a URL.
std::optional<std::string> local_root(const std::string& path);

/// The folder of a location in a directory store; otherwise nothing.
std::optional<std::string> local_folder(const Location& location);

/// An absolute path without its links, as far as it exists.
std::string without_links(const std::string& path);

}  // namespace omnizarr
