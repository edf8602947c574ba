// The files that a conversion reads when its source is a local reference file.
#pragma once

#include <set>
#include <string>

namespace omnizarr::references {

/// Returns the local files that exist and that the references at the absolute `path` name, with
/// their links resolved. It opens none of them. The result is empty if `path` holds no references.
std::set<std::string> local_targets_of(const std::string& path);

}  // namespace omnizarr::references
