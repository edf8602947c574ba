#include "tools/tiledb/members.hpp"

#include <algorithm>
#include <filesystem>
#include <map>

#include "core/json.hpp"
#include "core/local_paths.hpp"

namespace omnizarr::cli::tdb {
namespace {

/// Returns the subfolders in sorted order, including links to folders.
std::vector<std::string> subfolders_of(const std::string& path) {
  std::vector<std::string> names;
  try {
    for (const auto& entry : std::filesystem::directory_iterator(path)) {
      std::error_code broken_link;
      if (entry.is_directory(broken_link)) names.push_back(entry.path().filename());
    }
  } catch (const std::filesystem::filesystem_error& error) {
    throw Error(Errc::io, "cannot list: " + error.code().message(), path);
  }
  std::sort(names.begin(), names.end());
  return names;
}

}  // namespace

std::vector<Member> MemberFinder::enter(const tiledb::Group& group, const std::string& path) {
  if (std::ranges::any_of(lineage_, [&](const auto& above) { return above.path == path; })) {
    fail(Errc::unsupported, "the group is a member of itself");
  }
  std::vector<Member> members;
  lineage_.push_back({path, {}});
  for (std::uint64_t i = 0; i < group.member_count(); ++i) {
    const tiledb::Object object = group.member(i);
    Member member{object.name().value_or(""), local_path(object.uri())};
    if (member.name.empty()) member.name = member.path.substr(member.path.rfind('/') + 1);
    lineage_.back().member_paths.insert(member.path);
    members.push_back(std::move(member));
  }
  for (Member& found : find_in_folder(path, false)) members.push_back(std::move(found));

  std::map<std::string_view, std::string_view> paths;
  for (const Member& member : members) {
    if (const auto [other, is_new] = paths.emplace(member.name, member.path); !is_new) {
      fail(Errc::unsupported, "two members are named {}: {} and {}", quote_json(member.name),
           other->second, member.path);
    }
  }
  return members;
}

std::vector<Member> MemberFinder::find_in_folder(const std::string& path, bool is_array) {
  std::vector<Member> found;
  open_folders_.push_back(path);
  for (const std::string& name : subfolders_of(path)) {
    if (is_array && name.starts_with("__")) continue;
    const std::string place = path + "/" + name;
    Member member{name, local_path(place)};
    if (is_member(member.path)) continue;
    const bool is_link = member.path != place;
    if (is_link && (leads_back(member.path) || !followed_links_.insert(member.path).second))
      continue;
    if (tiledb::Object::object(context_, member.path).type() == tiledb::Object::Type::Invalid) {
      member.contents = find_in_folder(member.path, false);
      if (member.contents.empty()) continue;
    }
    found.push_back(std::move(member));
  }
  open_folders_.pop_back();
  return found;
}

bool MemberFinder::is_member(const std::string& path) const {
  return std::ranges::any_of(lineage_, [&](const EnteredGroup& group) {
    return group.path == path || group.member_paths.contains(path);
  });
}

bool MemberFinder::leads_back(const std::string& target) const {
  const auto overlaps = [&](const std::string& folder) {
    return is_within(folder, target) || is_within(target, folder);
  };
  return std::ranges::any_of(lineage_, overlaps, &EnteredGroup::path) ||
         std::ranges::any_of(open_folders_, overlaps);
}

}  // namespace omnizarr::cli::tdb
