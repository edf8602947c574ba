// Where on the file system a conversion reads and writes.
#pragma once

#include "zarr/ops/common/tree.hpp"

namespace omnizarr {

/// The folder of a location in a directory store; otherwise nothing.
std::optional<std::string> local_folder(const Location& location);

/// The folder at `path`, or the zip or HDF5 file that `path` leads into, with links resolved. It
/// need not exist. Nothing for a URL.
std::optional<std::string> local_root(const std::string& path);

/// Throws Errc::invalid_argument if writing to `destination` could change the source.
void require_apart(const std::string& source, const std::vector<TreeNode>& tree,
                   const std::string& destination);

/// Differs if any file of the source has been replaced or changed, or if it is another source.
std::string source_version(const std::string& source, const std::vector<TreeNode>& tree);

}  // namespace omnizarr
