// Symbolic links, by which a folder of a directory store has more than one name.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "zarr/store/location.hpp"

namespace omnizarr {

/// The absolute path of a location in a directory store; for any other store, nothing.
std::optional<std::string> local_folder(const Location& location);

/// The absolute `path` with every link on it followed, even one whose target does not exist.
std::string real_path(const std::string& path);

/// Where the folder really is, if its path leads through a link.
std::optional<Location> link_target(const Location& folder);

/// Whether a segment of the normalized `path` below `folder` is a link.
bool passes_link(const Location& folder, std::string_view path);

/// Whether the absolute `path` is a link to a folder that it lies in. A walk through it would not
/// end.
bool leads_back_up(std::string path);

/// The links directly in `folder`, apart from those that lead back up.
std::vector<Location> links_in(const Location& folder);

}  // namespace omnizarr
