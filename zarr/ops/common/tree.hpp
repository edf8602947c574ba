// All the nodes of a hierarchy, opened.
#pragma once

#include <optional>
#include <vector>

#include "zarr/handles/handles.hpp"

namespace omnizarr {

inline bool is_zarr(Format format) { return format == Format::v2 || format == Format::v3; }

/// Where the names of a group's members come from.
enum class Members { listed, consolidated, unknown };

struct TreeNode {
  std::string path;  ///< Below the root, which has "".
  NodePtr node;
  /// One of the two is there.
  std::optional<Array> array;
  std::optional<Group> group;
  Members members = Members::listed;
  /// The names that consolidated metadata gives to members which are not in the store.
  std::vector<std::string> absent_members{};

  HandleBase& handle() const;
  std::string attributes_text() const { return node->attributes_text(handle().quirks); }
};

/// Each group comes ahead of its members.
using Tree = std::vector<TreeNode>;

/// Members are sorted by name. `root` and `options` must not use consolidated metadata.
Tree open_tree(const NodePtr& root, const OpenOptions& options);
/// Each node is read from its own documents, since consolidated metadata may be stale. That gives
/// only the names of members, and only in a store that cannot list.
Tree open_tree(const Location& root, const Context& context);

/// Throws Errc::unsupported if the group's members are unknown.
void require_known_members(const TreeNode& node);

/// Adds the quirks met so far to `quirks`, which has one entry per kind.
void collect_quirks(const Tree& tree, std::vector<Quirk>& quirks);
void add_quirk(Quirk quirk, std::vector<Quirk>& quirks);

}  // namespace omnizarr
