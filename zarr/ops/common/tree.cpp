#include "zarr/ops/common/tree.hpp"

#include <algorithm>

namespace omnizarr {
namespace {

void add_subtree(const NodePtr& node, const std::string& path, const OpenOptions& options,
                 std::vector<TreeNode>& tree) {
  constexpr std::ptrdiff_t most_levels = 128;
  if (node->is_array()) return tree.push_back({path, node, Access::array(node, options), {}});
  if (std::count(path.begin(), path.end(), '/') >= most_levels) {
    throw Error(Errc::limit_exceeded,
                fmt::format("groups nest more than {} deep; does a link lead back to a parent?",
                            most_levels),
                node->location().shown);
  }
  tree.push_back({path, node, {}, Access::group(node, options)});
  QuirkLog& quirks = tree.back().handle().quirks;
  std::vector<std::string> names = node->child_names(quirks);
  std::sort(names.begin(), names.end());
  names.erase(std::unique(names.begin(), names.end()), names.end());
  for (const std::string& name : names) {
    if (const NodePtr child = node->child(name)) {
      add_subtree(child, (path.empty() ? "" : path + "/").append(name), options, tree);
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

OpenOptions options_for_tree(const std::string& path, const Context& context) {
  return {.consolidated = !locate(path, Mode::read).store->traits().listable, .context = context};
}

std::vector<TreeNode> open_tree(const NodePtr& root, const OpenOptions& options) {
  std::vector<TreeNode> tree;
  add_subtree(root, "", options, tree);
  return tree;
}

void collect_quirks(const std::vector<TreeNode>& tree, std::vector<Quirk>& quirks) {
  for (const TreeNode& node : tree) {
    for (Quirk& quirk : node.handle().quirks.entries()) {
      const auto known = std::find_if(quirks.begin(), quirks.end(),
                                      [&](const Quirk& other) { return other.id == quirk.id; });
      if (known == quirks.end()) {
        quirks.push_back(std::move(quirk));
      } else {
        known->count += quirk.count;
      }
    }
  }
}

}  // namespace omnizarr
