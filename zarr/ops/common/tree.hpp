// All the nodes of a hierarchy, opened.
#pragma once

#include <optional>
#include <vector>

#include "zarr/array/handles.hpp"

namespace omnizarr {

struct TreeNode {
  std::string path;  ///< Below the root, which has "".
  NodePtr node;
  /// One of the two is there.
  std::optional<Array> array;
  std::optional<Group> group;

  HandleBase& handle() const;
  std::string attributes_text() const { return node->attributes_text(handle().quirks); }
};

/// Options under which the store itself says what is in a hierarchy, if it can: consolidated
/// metadata may be out of date.
OpenOptions options_for_tree(const std::string& path, const Context& context);

/// Each group comes ahead of its members, which are sorted by name.
std::vector<TreeNode> open_tree(const NodePtr& root, const OpenOptions& options);

/// Adds the quirks met so far to `quirks`, which has one entry per kind.
void collect_quirks(const std::vector<TreeNode>& tree, std::vector<Quirk>& quirks);

}  // namespace omnizarr
