// All the nodes of a hierarchy, opened.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "zarr/handles/handles.hpp"
#include "zarr/ops/common/member_finder.hpp"
#include "zarr/ops/common/ome_roles.hpp"

namespace omnizarr {

/// SpatialData's name for `.zmetadata`. Such a file describes the source, so it is no sidecar.
inline constexpr std::string_view undotted_consolidated_name = "zmetadata";

struct TreeNode {
  std::string path;  ///< Below the root, which has "".
  NodePtr node;
  /// One of the two is there.
  std::optional<Array> array;
  std::optional<Group> group;
  Members members = Members::listed;
  /// The names that other metadata gives to members which are not in the store.
  std::vector<std::string> absent_members{};
  /// What the user should know about how the node and its members were found.
  std::vector<std::string> warnings{};
  /// The sidecars that the listing of a group has shown; see sidecars_of().
  std::vector<StoreEntry> files{};
  bool has_undotted_copies = false;
  OmeRole ome{};

  HandleBase& handle() const;
  std::string attributes_text() const { return node->attributes_text(handle().quirks); }
};

/// Each group comes ahead of its members.
using Tree = std::vector<TreeNode>;

/// Members are sorted by name. `root` and `options` must not use consolidated metadata.
Tree open_tree(const NodePtr& root, const OpenOptions& options);
/// Each node is read from its own documents, since consolidated metadata may be stale. Consolidated
/// metadata supplies the names of members, and the documents of those that have lost their own.
Tree open_tree(const std::string& path, const Context& context);
/// The same for what the store of `root` holds now. The tree is strict if the handle is.
Tree open_tree(const ArrayOrGroup& root, const Context& context);

/// The Context for an operation on `node`: `given`, or the handle's own if `given` is the default.
Context context_for(const ArrayOrGroup& node, const Context& given);
template <class Options>
Options with_context_for(const ArrayOrGroup& node, Options options) {
  options.context = context_for(node, options.context);
  return options;
}

/// Throws Errc::unsupported if the group's members are unknown.
void require_known_members(const TreeNode& node);

/// Adds the quirks met so far to `quirks`, which has one entry per kind.
void collect_quirks(const Tree& tree, std::vector<Quirk>& quirks);
void add_quirk(Quirk quirk, std::vector<Quirk>& quirks);

}  // namespace omnizarr
