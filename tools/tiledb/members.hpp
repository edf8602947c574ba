// What a TileDB group holds: its members, and the arrays and groups that only lie in its folder.
#pragma once

#include <set>

#include "tools/tiledb/library.hpp"

namespace omnizarr::cli::tdb {

/// An array, a group, or a plain folder that has an array or group below it.
struct Member {
  std::string name;
  std::string path;  ///< Absolute, and free of links.
  /// What a plain folder holds. It is empty for an array or group.
  std::vector<Member> contents{};
};

/// Keeps track of a walk down through groups, so that nothing is found twice.
class MemberFinder {
 public:
  explicit MemberFinder(const tiledb::Context& context) : context_(context) {}

  /// Returns what the group at `path` holds. Call leave() after visiting all of that. Throws
  /// Errc::unsupported if the group contains itself, or two things of one name.
  std::vector<Member> enter(const tiledb::Group& group, const std::string& path);
  void leave() { lineage_.pop_back(); }

  /// Returns what lies in the folder `path`, at any depth, and is not a member of a group that has
  /// been entered. If `is_array`, the array's own subfolders are not searched.
  std::vector<Member> find_in_folder(const std::string& path, bool is_array);

 private:
  struct EnteredGroup {
    std::string path;
    std::set<std::string> member_paths;
  };

  bool is_member(const std::string& path) const;
  /// Whether a link to `target` leads into, or above, a folder that the walk is in.
  bool leads_back(const std::string& target) const;

  const tiledb::Context& context_;
  std::vector<EnteredGroup> lineage_;
  /// The plain folders that are being searched.
  std::vector<std::string> open_folders_;
  std::set<std::string> followed_links_;  ///< The targets of the links that have been followed.
};

}  // namespace omnizarr::cli::tdb
