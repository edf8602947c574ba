// The members of a group that a listing does not show: all of them in a store that cannot list, and
// elsewhere those whose metadata survives only as a copy in consolidated metadata.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "zarr/metadata/node.hpp"

namespace omnizarr {

class Consolidated;

/// Where the names of a group's members come from.
enum class Members { listed, consolidated, ome, unknown };

struct FoundMember {
  /// Null if there is no such member.
  NodePtr node{};
  /// Whether its metadata comes from consolidated metadata, since it has none of its own.
  bool is_copy = false;
  /// Whether the store itself shows no sign of the member, which may therefore have been deleted.
  bool is_doubtful = false;
};

/// What is known about the members of one folder. A walk starts with an empty finder, calls enter()
/// at each group, and goes down with below().
class MemberFinder {
 public:
  /// Takes in the consolidated metadata and the OME-Zarr attributes of the group in this folder. At
  /// the root of a walk, it also looks for consolidated metadata in the groups above.
  void enter(const Node& group);
  /// Returns the finder for the member `name`.
  MemberFinder below(const std::string& name) const;

  bool is_at_root() const { return is_at_root_; }
  Members source() const { return source_; }
  /// Says why members may be missing. It is "" if that has been said of a group above.
  const std::string& caveat() const { return caveat_; }
  /// The group above the root whose consolidated metadata enter() has taken in, if any.
  const std::optional<Location>& holder_above() const { return holder_above_; }

  /// The names that may be those of members, sorted. `folder` is this finder's.
  std::vector<std::string> names(const Location& folder) const;
  bool is_named_by_attributes(const std::string& name) const;
  /// Opens a member from its own metadata if it has any, and otherwise from its copy.
  FoundMember open(const Node& group, const std::string& name, const Context& context) const;

 private:
  void take_copies(const Node& group);
  NodePtr open_copy(const Location& place, Format format) const;

  bool is_at_root_ = true;
  Members source_ = Members::unknown;
  std::string caveat_;
  std::shared_ptr<const Consolidated> copies_;
  std::optional<Location> holder_above_;
  /// The paths below this folder that OME-Zarr attributes name.
  std::vector<std::string> paths_;
};

/// Whether the node's members or chunks can be enumerated.
bool is_listable(const Node& node);

/// Whether `error`, from a request for a key that was only guessed, may mean that there is no such
/// key. Some servers answer such a request with 403, or with a web page.
bool may_mean_absent(const Error& error);

}  // namespace omnizarr
