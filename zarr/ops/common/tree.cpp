#include "zarr/ops/common/tree.hpp"

#include <algorithm>

#include "zarr/metadata/consolidated.hpp"

namespace omnizarr {
namespace {

Members members_of(const Node& group, const OpenOptions& options, Members of_parent) {
  const Location& location = group.location();
  if (group.format() == Format::hdf5 || location.store->traits().listable) return Members::listed;
  const bool has_copy = of_parent == Members::consolidated ||
                        (options.consolidated && is_zarr(group.format()) &&
                         Consolidated::of_group(location, group.format(), group.document()));
  return has_copy ? Members::consolidated : Members::unknown;
}

void add_subtree(const NodePtr& node, const std::string& path, const OpenOptions& options,
                 Members of_parent, Tree& tree) {
  constexpr std::ptrdiff_t most_levels = 128;
  if (node->is_array()) return tree.push_back({path, node, Access::array(node, options), {}});
  if (std::count(path.begin(), path.end(), '/') >= most_levels) {
    throw Error(Errc::limit_exceeded,
                fmt::format("groups nest more than {} deep; does a link lead back to a parent?",
                            most_levels),
                node->location().shown);
  }
  const Members members = members_of(*node, options, of_parent);
  tree.push_back({path, node, {}, Access::group(node, options), members});
  if (members == Members::unknown) return;
  QuirkLog& quirks = tree.back().handle().quirks;
  std::vector<std::string> names = node->child_names(quirks);
  std::sort(names.begin(), names.end());
  names.erase(std::unique(names.begin(), names.end()), names.end());
  for (const std::string& name : names) {
    if (const NodePtr child = node->child(name)) {
      add_subtree(child, (path.empty() ? "" : path + "/").append(name), options, members, tree);
    } else {
      quirks.note(QuirkId::stray_file, "it is not an array or group", node->location().show(name));
    }
  }
}

}  // namespace

HandleBase& TreeNode::handle() const {
  if (array) return Access::of(*array);
  return Access::of(*group);
}

Tree open_tree(const NodePtr& root, const OpenOptions& options) {
  Tree tree;
  add_subtree(root, "", options, Members::listed, tree);
  return tree;
}

Tree open_tree(const Location& root, const Context& context) {
  const OpenOptions options{.consolidated = !root.store->traits().listable, .context = context};
  return open_tree(open_node(root, options), options);
}

void require_known_members(const TreeNode& node) {
  if (node.members != Members::unknown) return;
  throw Error(Errc::unsupported,
              "the store cannot list, and the group has no consolidated metadata, so its members "
              "are unknown; give the path of each array in turn",
              node.node->location().shown);
}

void add_quirk(Quirk quirk, std::vector<Quirk>& quirks) {
  const auto known = std::find_if(quirks.begin(), quirks.end(),
                                  [&](const Quirk& other) { return other.id == quirk.id; });
  if (known == quirks.end()) {
    quirks.push_back(std::move(quirk));
  } else {
    known->count += quirk.count;
  }
}

void collect_quirks(const Tree& tree, std::vector<Quirk>& quirks) {
  for (const TreeNode& node : tree) {
    for (Quirk& quirk : node.handle().quirks.entries()) add_quirk(std::move(quirk), quirks);
  }
}

}  // namespace omnizarr
