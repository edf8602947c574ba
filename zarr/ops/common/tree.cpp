#include "zarr/ops/common/tree.hpp"

#include <algorithm>
#include <iterator>
#include <set>

#include "zarr/handles/members.hpp"
#include "zarr/metadata/zarr_node.hpp"
#include "zarr/open/open_node.hpp"
#include "zarr/ops/common/sidecars.hpp"

namespace omnizarr {
namespace {

class TreeWalk {
 public:
  explicit TreeWalk(const OpenOptions& options) : options_(options) {}

  /// Returns the node and all that is below it.
  Tree walk(const FoundMember& found, const std::string& path, const MemberFinder& finder) const {
    const NodePtr& node = found.node;
    Tree tree;
    if (node->is_array()) {
      tree.push_back({path, node, array_handle(node, options_), {}});
    } else {
      require_shallow(path, node->location());
      tree.push_back({path, node, {}, group_handle(node, options_)});
      // A node from a copy would take its members from the copies too.
      const NodePtr group =
          found.is_copy ? make_zarr_node(node->location(), node->format(), false, node->document())
                        : node;
      add_members(*group, finder, tree);
      assign_ome_roles(tree);
    }
    if (found.is_copy) {
      tree.front().warnings.emplace_back(
          "it has no metadata of its own, so that of the consolidated metadata is used");
    }
    return tree;
  }

 private:
  static void require_shallow(const std::string& path, const Location& location) {
    constexpr std::ptrdiff_t most_levels = 128;
    if (std::count(path.begin(), path.end(), '/') < most_levels) return;
    throw Error(Errc::limit_exceeded,
                fmt::format("groups nest more than {} deep; does a link lead back to a parent?",
                            most_levels),
                location.shown);
  }

  /// `tree` holds only the group so far.
  void add_members(const Node& group, MemberFinder finder, Tree& tree) const {
    TreeNode& top = tree.front();
    finder.enter(group);
    top.members = finder.source();
    if (!finder.caveat().empty()) top.warnings.push_back(finder.caveat());
    const std::vector<std::string> named = finder.names(group.location());
    std::set<std::string> candidates(named.begin(), named.end());
    if (top.members == Members::listed) {
      for (std::string& name : group.child_names(top.handle().quirks))
        candidates.insert(std::move(name));
    }
    const std::vector<std::string> names(candidates.begin(), candidates.end());
    std::vector<Tree> subtrees = walk_members(group, finder, top.path, names);

    std::set<std::string> members;
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (!subtrees[i].empty()) {
        members.insert(names[i]);
      } else if (std::ranges::binary_search(named, names[i])) {
        top.absent_members.push_back(names[i]);
        top.warnings.push_back("left out " + quote_json(names[i]) +
                               (finder.is_named_by_attributes(names[i])
                                    ? ", which OME-Zarr attributes name but the store lacks"
                                    : ", which only stale consolidated metadata still has"));
      } else if (!is_zarr(group.format()) && group.format() != Format::n5) {
        top.handle().quirks.note(QuirkId::stray_file, "it is not an array or group",
                                 group.location().show(names[i]));
      }
    }
    if (top.members == Members::listed) list_group_files(top, members);
    for (Tree& subtree : subtrees) std::ranges::move(subtree, std::back_inserter(tree));
  }

  /// Returns a tree for each name, which is empty if there is no such member.
  std::vector<Tree> walk_members(const Node& group, const MemberFinder& finder,
                                 const std::string& path,
                                 const std::vector<std::string>& names) const {
    const Store& store = *group.location().store;
    std::vector<FoundMember> found(names.size());
    for_each_member(store, options_.context, names.size(), [&](std::size_t i) {
      found[i] = finder.open(group, names[i], options_.context);
    });
    // An array with no chunks and no metadata looks just like a deleted one. It is kept if an array
    // beside it shows that documents have gone missing.
    const bool lacks_documents = std::ranges::any_of(found, [](const FoundMember& member) {
      return member.is_copy && !member.is_doubtful && member.node->is_array();
    });
    std::vector<Tree> subtrees(names.size());
    for_each_member(store, options_.context, names.size(), [&](std::size_t i) {
      const FoundMember& member = found[i];
      const bool is_doubtful = member.is_doubtful && !(member.is_copy && lacks_documents);
      if (!member.node || (is_doubtful && member.node->is_array())) return;
      subtrees[i] =
          walk(member, path.empty() ? names[i] : path + "/" + names[i], finder.below(names[i]));
      if (is_doubtful && subtrees[i].size() == 1 && subtrees[i].front().files.empty())
        subtrees[i].clear();
    });
    return subtrees;
  }

  const OpenOptions& options_;
};

}  // namespace

HandleBase& TreeNode::handle() const {
  if (array) return Access::of(*array);
  return Access::of(*group);
}

Tree open_tree(const NodePtr& root, const OpenOptions& options) {
  Tree tree = TreeWalk(options).walk({root}, "", MemberFinder());
  const TreeNode& top = tree.front();
  if (tree.size() == 1 && top.members != Members::listed && !top.absent_members.empty()) {
    throw Error(Errc::not_found,
                fmt::format("no member that its {} has metadata of its own; either all have been "
                            "deleted, or the server does not serve their documents",
                            top.members == Members::ome ? "OME-Zarr attributes name"
                                                        : "consolidated metadata names"),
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
              "the store cannot list, and the group has neither consolidated metadata nor OME-Zarr "
              "attributes, so its members are unknown; give the path of each array in turn",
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
