#include "zarr/ops/common/tree.hpp"

#include <algorithm>
#include <iterator>

#include "core/document_names.hpp"
#include "core/json_cursor.hpp"
#include "zarr/foreign/file_formats.hpp"
#include "zarr/handles/members.hpp"
#include "zarr/metadata/authoring.hpp"
#include "zarr/metadata/consolidated.hpp"
#include "zarr/metadata/v3.hpp"
#include "zarr/metadata/zarr_node.hpp"
#include "zarr/open/open_node.hpp"

namespace omnizarr {
namespace {

using Copies = std::shared_ptr<const Consolidated>;

/// Whether the consolidated metadata has a group at `location`, or nodes below it.
bool has_group(const Consolidated& copies, const Location& location) {
  if (copies.find(location.key(v2_group_name))) return true;
  if (!copies.folders_in(location.prefix).empty()) return true;
  const auto document = copies.find(location.key(v3_document_name));
  return document &&
         !is_v3_array(JsonCursor::parse(document->text(), location.show(v3_document_name)));
}

class TreeWalk {
 public:
  explicit TreeWalk(const OpenOptions& options) : options_(options) {}

  /// `copies` is the consolidated metadata that named the node, if any did.
  void add(const NodePtr& node, const std::string& path, Copies copies) {
    constexpr std::ptrdiff_t most_levels = 128;
    if (node->is_array()) return tree_.push_back({path, node, array_handle(node, options_), {}});
    const Location& location = node->location();
    if (std::count(path.begin(), path.end(), '/') >= most_levels) {
      throw Error(Errc::limit_exceeded,
                  fmt::format("groups nest more than {} deep; does a link lead back to a parent?",
                              most_levels),
                  location.shown);
    }
    tree_.push_back({path, node, {}, group_handle(node, options_)});
    if (is_one_file(node->format()) || location.store->traits().listable)
      return add_listed_members(*node, path);
    if (!copies || !has_group(*copies, location)) {
      copies = is_zarr(node->format())
                   ? Consolidated::of_group(location, node->format(), node->document())
                   : nullptr;
    }
    tree_.back().members = copies ? Members::consolidated : Members::unknown;
    if (copies) add_consolidated_members(*node, path, copies);
  }

  Tree finish() { return std::move(tree_); }

 private:
  static std::string path_of(const std::string& parent, const std::string& name) {
    return parent.empty() ? name : parent + "/" + name;
  }

  static std::vector<std::string> sorted(std::vector<std::string> names) {
    std::sort(names.begin(), names.end());
    names.erase(std::unique(names.begin(), names.end()), names.end());
    return names;
  }

  /// Adds what `walk_member` finds for each name. Returns the names for which it finds nothing.
  std::vector<std::string> add_members(
      const Node& group, const std::vector<std::string>& names,
      FunctionRef<void(TreeWalk&, const std::string&)> walk_member) {
    std::vector<Tree> subtrees(names.size());
    for_each_member(*group.location().store, options_.context, names.size(), [&](std::size_t i) {
      TreeWalk walk(options_);
      walk_member(walk, names[i]);
      subtrees[i] = walk.finish();
    });
    std::vector<std::string> absent;
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (subtrees[i].empty()) absent.push_back(names[i]);
      std::ranges::move(subtrees[i], std::back_inserter(tree_));
    }
    return absent;
  }

  void add_listed_members(const Node& group, const std::string& path) {
    QuirkLog& quirks = tree_.back().handle().quirks;
    const auto walk_member = [&](TreeWalk& walk, const std::string& name) {
      if (const NodePtr child = group.child(name)) walk.add(child, path_of(path, name), nullptr);
    };
    for (const std::string& name :
         add_members(group, sorted(group.child_names(quirks)), walk_member))
      quirks.note(QuirkId::stray_file, "it is not an array or group", group.location().show(name));
  }

  void add_consolidated_members(const Node& group, const std::string& path, const Copies& copies) {
    const std::size_t position = tree_.size() - 1;
    const Location& location = group.location();
    const auto walk_member = [&](TreeWalk& walk, const std::string& name) {
      if (const NodePtr child = group.child(name))
        return walk.add(child, path_of(path, name), copies);
      walk.add_implicit_group(location.child(name), group.format(), path_of(path, name), copies);
    };
    std::vector<std::string> absent =
        add_members(group, sorted(copies->folders_in(location.prefix)), walk_member);
    tree_[position].absent_members = std::move(absent);
  }

  /// A folder with no document is a group if a node is found below it.
  void add_implicit_group(const Location& folder, Format format, const std::string& path,
                          const Copies& copies) {
    if (copies->folders_in(folder.prefix).empty()) return;
    const std::size_t before = tree_.size();
    add(make_zarr_node(folder, format, false, author_group(format)), path, copies);
    if (tree_.size() == before + 1) tree_.pop_back();
  }

  const OpenOptions& options_;
  Tree tree_;
};

}  // namespace

HandleBase& TreeNode::handle() const {
  if (array) return Access::of(*array);
  return Access::of(*group);
}

Tree open_tree(const NodePtr& root, const OpenOptions& options) {
  TreeWalk walk(options);
  walk.add(root, "", nullptr);
  Tree tree = walk.finish();
  if (tree.size() == 1 && !tree.front().absent_members.empty()) {
    throw Error(Errc::not_found,
                "no member that its consolidated metadata names has metadata of its own; either "
                "all have been deleted, or the server does not serve their documents",
                root->location().shown);
  }
  return tree;
}

Tree open_tree(const std::string& path, const Context& context) {
  const OpenOptions options{.consolidated = false, .context = context};
  return open_tree(open_node(path, options), options);
}

Tree open_tree(const ArrayOrGroup& root, const Context& context) {
  const NodeHandle& handle = Access::of(root);
  return open_tree(find_again(*handle.node()), {.strict = handle.options.strict,
                                                .consolidated = false,
                                                .context = context_for(root, context)});
}

Context context_for(const ArrayOrGroup& node, const Context& given) {
  return &Access::of(given) == &Access::of(Context()) ? Access::of(node).options.context : given;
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
