// Symbolic links, by which a folder of a directory store has more than one name.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "zarr/store/location.hpp"

namespace omnizarr {

/// Returns Store::local_folder() for a location.
std::optional<std::string> local_folder(const Location& location);

/// Returns the absolute `path` with every link on it followed, even one whose target does not
/// exist.
std::string real_path(const std::string& path);

/// Returns the prefix of the local folder `real`, whose path has no links, if it lies within
/// `store`. The store must have local folders.
std::optional<std::string> prefix_of_folder(const Store& store, const std::string& real);

/// Returns the folder's real location, if its path leads through a link.
std::optional<Location> link_target(const Location& folder);

/// Whether a segment of the normalized `path` below `folder` is a link.
bool passes_link(const Location& folder, std::string_view path);

/// Whether the absolute `path` is a link to a folder that it lies in. A walk through it would not
/// end.
bool leads_back_up(std::string path);

/// Returns the links directly in `folder`, except those for which leads_back_up() holds.
std::vector<Location> links_in(const Location& folder);

}  // namespace omnizarr
