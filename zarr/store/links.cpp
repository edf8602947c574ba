#include "zarr/store/links.hpp"

#include <dirent.h>

#include <boost/filesystem/operations.hpp>

#include "core/os/file.hpp"
#include "core/text.hpp"
#include "zarr/store/directory_store.hpp"

namespace omnizarr {

std::optional<std::string> local_folder(const Location& location) {
  return location.store->local_folder(location.prefix);
}

std::string real_path(const std::string& path) {
  constexpr int most_links = 40;
  boost::system::error_code error;
  boost::filesystem::path result = path;
  for (int followed = 0; followed < most_links; ++followed) {
    // This leaves a link alone if its target does not exist.
    result = weakly_canonical(result, error);
    if (error) return path;
    if (!is_link(result.string())) break;
    result = absolute(read_symlink(result, error), result.parent_path());
  }
  return result.remove_trailing_separator().string();
}

std::optional<Location> link_target(const Location& folder) {
  const std::optional<std::string> path = local_folder(folder);
  if (!path) return std::nullopt;
  const std::string real = real_path(*path);
  if (real == *path) return std::nullopt;
  return local_location(real, real);
}

bool passes_link(const Location& folder, std::string_view path) {
  std::optional<std::string> walked = local_folder(folder);
  if (!walked) return false;
  for (const std::string_view segment : split(path, '/')) {
    if (is_link(walked->append("/").append(segment))) return true;
  }
  return false;
}

bool leads_back_up(std::string path) {
  struct stat target {};
  if (!is_link(path) || stat(path.c_str(), &target) != 0) return false;
  while (path != "/") {
    path = parent_path(path);
    struct stat above {};
    if (stat(path.c_str(), &above) != 0) return false;
    if (above.st_dev == target.st_dev && above.st_ino == target.st_ino) return true;
  }
  return false;
}

std::vector<Location> links_in(const Location& folder) {
  std::vector<Location> links;
  const std::optional<std::string> path = local_folder(folder);
  if (!path) return links;
  // Most file systems list the type with the name, which saves a stat() for each entry.
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(opendir(path->c_str()), closedir);
  while (const dirent* const entry = listing ? readdir(listing.get()) : nullptr) {
    if (entry->d_type != DT_LNK && entry->d_type != DT_UNKNOWN) continue;
    const std::string link = *path + "/" + entry->d_name;
    if (is_link(link) && !leads_back_up(link)) links.push_back(folder.child(entry->d_name));
  }
  return links;
}

}  // namespace omnizarr
