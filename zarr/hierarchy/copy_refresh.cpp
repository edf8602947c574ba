#include "zarr/hierarchy/copy_refresh.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "core/error.hpp"
#include "core/os/fork_guard.hpp"
#include "zarr/hierarchy/hierarchy.hpp"
#include "zarr/metadata/consolidated.hpp"
#include "zarr/metadata/documents.hpp"
#include "zarr/store/links.hpp"

namespace omnizarr {
namespace {

std::string_view path_above(std::string_view path) {
  const std::size_t slash = path.rfind('/');
  return path.substr(0, slash == std::string_view::npos ? 0 : slash);
}

/// The path of `node` below `group`.
std::string path_within(const Location& group, const Location& node) {
  return normalized_path(std::string_view(node.prefix).substr(group.prefix.size()));
}

/// Whether `folder` has consolidated metadata with a copy of `member`, or of a node below it. The
/// folder is not known to be part of the hierarchy, so a document that cannot be parsed there is
/// ignored.
bool has_copies_of(const Location& folder, const Location& member, Format format) {
  const std::string_view name = consolidated_holder_name(format);
  try {
    if (!has_document_above(folder, name)) return false;
    const std::string holder = read_document(folder, name).value_or("");
    const std::optional<CopyList> list = CopyList::find(holder, format, folder.show(name));
    const std::string wanted = member.name();
    return list && std::ranges::any_of(list->copies(), [&](const CopyList::Copy& copy) {
             const std::string_view path = list->node_of(copy);
             return path.substr(0, path.find('/')) == wanted;
           });
  } catch (const Error& error) {
    // After a transient failure, the copies would be left stale silently.
    if (error.code() == Errc::io || error.code() == Errc::conflict) throw;
    return false;
  }
}

/// A symbolic link among the members of a group, at any depth.
struct LinkedMember {
  Location place;
  bool has_copy;
};

/// The changes that the consolidated metadata of one group must follow, if it has any.
struct GroupRefresh {
  Location group;
  Format format;
  /// The key is the node's path below the group.
  std::map<std::string, Changed, std::less<>> nodes{};

  bool affects(std::string_view path) const {
    if (nodes.contains(path)) return true;
    while (!path.empty()) {
      path = path_above(path);
      const auto above = nodes.find(path);
      if (above != nodes.end() && above->second == Changed::node_and_below) return true;
    }
    return false;
  }

  /// Returns the links among the group's members, at any depth.
  std::vector<LinkedMember> apply(bool durable) const {
    std::vector<LinkedMember> links;
    const auto remove = [&](CopyList& list) {
      links = links_among(list);
      list.remove_if([&](const CopyList::Copy& copy) { return affects(list.node_of(copy)); });
    };
    edit_copies(group, format, durable, remove, [&](Consolidated::Documents& documents) {
      for (const auto& [path, changed] : nodes) {
        const auto collect = changed == Changed::node ? collect_node : collect_tree;
        collect(group.child(path), format, documents);
      }
    });
    return links;
  }

  std::vector<LinkedMember> links_among(const CopyList& list) const {
    if (!local_folder(group)) return {};
    std::set<std::string_view> parents{""};
    for (const CopyList::Copy& copy : list.copies()) {
      if (list.is_of_group(copy)) parents.insert(list.node_of(copy));
    }
    std::vector<LinkedMember> links;
    for (const std::string_view parent : parents) {
      for (Location& link : links_in(group.child(parent)))
        links.push_back({std::move(link), false});
    }
    if (links.empty()) return links;
    std::set<std::string_view> copied;
    for (const CopyList::Copy& copy : list.copies()) copied.insert(list.node_of(copy));
    for (LinkedMember& link : links)
      link.has_copy = copied.contains(path_within(group, link.place));
    return links;
  }

  /// Adds the same changes under the names that `links` give the nodes.
  void add_other_names(const std::vector<LinkedMember>& links,
                       std::vector<NodeChange>& changes) const {
    if (links.empty()) return;
    const auto real_folder = [](const Location& place) {
      return real_path(local_folder(place).value()) + "/";
    };
    std::map<std::string, Changed> real_nodes;
    for (const auto& [path, changed] : nodes) real_nodes[real_folder(group.child(path))] = changed;
    for (const auto& [link, has_copy] : links) {
      const std::string target = real_folder(link);
      for (const auto& [node, changed] : real_nodes) {
        const bool leads_to_node = node.starts_with(target);
        if (leads_to_node && has_copy) {
          changes.push_back({link.child(node.substr(target.size())), format, changed});
        } else if (leads_to_node ||
                   (changed == Changed::node_and_below && target.starts_with(node))) {
          changes.push_back({link, format, Changed::node_and_below});
        }
      }
    }
  }
};

class Refresh {
 public:
  void run(std::vector<NodeChange> changes, bool durable) {
    while (!changes.empty()) {
      for (const NodeChange& change : std::exchange(changes, {})) {
        plan(change);
        if (auto target = link_target(change.node))
          plan({std::move(*target), change.format, change.changed});
      }
      for (const auto& [identity, refresh] : std::exchange(groups_, {}))
        refresh.add_other_names(refresh.apply(durable), changes);
    }
  }

  /// Throws if run() would have consolidated metadata to edit.
  void require_no_copies(const NodeChange& change) {
    plan(change);
    for (const auto& [identity, refresh] : groups_) {
      const std::string_view name = consolidated_holder_name(refresh.format);
      const std::optional<std::string> holder = read_document(refresh.group, name);
      if (!holder || !CopyList::find(*holder, refresh.format, refresh.group.show(name))) continue;
      fail(Errc::io,
           "the consolidated metadata in {} would go stale, since the service does not enforce "
           "conditional writes (If-Match); if no other process writes there, use "
           "--s3-single-writer (RemoteOptions::single_writer)",
           refresh.group.show(name));
    }
  }

 private:
  using Identity = std::tuple<const Store*, std::string, Format>;

  /// Copies may also lie beyond a missing parent group, or be of a node in the other format that
  /// has just been replaced.
  void plan(const NodeChange& change) {
    const auto& [node, format, changed] = change;
    if (!planned_.emplace(Identity{node.store.get(), node.prefix, format}, changed).second) return;
    if (format == Format::v2) add(node, format, change);
    const Format other = format == Format::v2 ? Format::v3 : Format::v2;
    const std::size_t in_hierarchy = ancestors_in_hierarchy(node, format).size();
    Location member = node;
    for (std::size_t level = 0; const std::optional<Location> folder = member.parent(); ++level) {
      if (level < in_hierarchy || has_copies_of(*folder, member, format))
        add(*folder, format, change);
      if (changed == Changed::node_and_below && has_copies_of(*folder, member, other))
        add(*folder, other, change);
      member = *folder;
    }
  }

  void add(const Location& group, Format format, const NodeChange& change) {
    const Identity identity{group.store.get(), group.prefix, format};
    GroupRefresh& refresh =
        groups_.try_emplace(identity, GroupRefresh{group, format}).first->second;
    Changed& changed = refresh.nodes[path_within(group, change.node)];
    changed = std::max(changed, change.changed);
  }

  std::set<std::pair<Identity, Changed>> planned_;
  /// The order is descending, so that a group is refreshed ahead of those above it.
  std::map<Identity, GroupRefresh, std::greater<>> groups_;
};

void refresh_after_change(FunctionRef<void()> refresh) {
  try {
    refresh();
  } catch (const Error& error) {
    throw Error(error.code(),
                "the change has been stored, but its consolidated copy is stale: " + error.cause(),
                error.key(), error.pointer());
  }
}

}  // namespace

void refresh_consolidated(const NodeChange& change, bool durable) {
  if (!change.node.batch || !change.node.batch->add(change, durable))
    Refresh().run({change}, durable);
}

void refresh_consolidated(const Location& node, Format format, Changed changed, bool durable) {
  refresh_after_change([&] { refresh_consolidated({node, format, changed}, durable); });
}

void require_refreshable(const NodeChange& change) {
  try {
    if (!change.node.store->is_atomic(StoreChange::put,
                                      change.node.key(document_name(change.format, false))))
      Refresh().require_no_copies(change);
  } catch (const Error& error) {
    throw Error(error.code(), "it is left as it was: " + error.cause(), change.node.shown);
  }
}

bool ChangeBatch::add(NodeChange change, bool durable) {
  change.node.batch = nullptr;  // The batch would otherwise own itself.
  const ForkSafeLock lock(mutex_);
  if (is_finished_) return false;
  durable_ |= durable;
  changes_.push_back(std::move(change));
  return true;
}

void ChangeBatch::finish() {
  {
    const ForkSafeLock lock(mutex_);
    is_finished_ = true;
  }
  refresh_after_change([&] { Refresh().run(std::move(changes_), durable_); });
}

bool ChangeBatch::is_open() {
  const ForkSafeLock lock(mutex_);
  return !is_finished_;
}

}  // namespace omnizarr
