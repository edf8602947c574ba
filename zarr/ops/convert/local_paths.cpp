#include "zarr/ops/convert/local_paths.hpp"

#include <strings.h>

#include <boost/filesystem/directory.hpp>
#include <boost/filesystem/operations.hpp>

#include "core/text.hpp"
#include "zarr/metadata/documents.hpp"
#include "zarr/store/directory_store.hpp"
#include "zarr/store/draft_folder.hpp"

namespace omnizarr {
namespace {

namespace fs = boost::filesystem;

std::string resolved(const std::string& path) {
  boost::system::error_code error;
  const fs::path result = fs::weakly_canonical(path, error);
  return error ? path : result.string();
}

bool is_named_as_zip(const std::string& path) {
  const std::size_t dot = path.rfind('.');
  return dot != std::string::npos && strcasecmp(&path[dot], ".zip") == 0;
}

bool is_within(const std::string& path, const std::string& folder) {
  return folder == "/" || path == folder || path.starts_with(folder + "/");
}

std::vector<std::string> array_folders(const std::vector<TreeNode>& tree) {
  std::vector<std::string> folders;
  for (const TreeNode& node : tree) {
    const bool has_keys = node.array && Access::of(*node.array).state()->keyed != nullptr;
    if (auto folder = has_keys ? local_folder(node.node->chunk_location()) : std::nullopt)
      folders.push_back(std::move(*folder));
  }
  return folders;
}

/// Visits all that lies below a folder. What cannot be listed is reported when it is read.
void for_each_entry(const std::string& folder,
                    FunctionRef<void(const fs::directory_entry&)> visit) {
  boost::system::error_code error;
  fs::recursive_directory_iterator next(folder, fs::directory_options::follow_directory_symlink,
                                        error);
  for (; !error && next != fs::recursive_directory_iterator(); next.increment(error)) visit(*next);
}

}  // namespace

std::optional<std::string> local_folder(const Location& location) {
  const auto* directory = dynamic_cast<const DirectoryStore*>(location.store.get());
  return directory != nullptr ? std::optional(directory->folder_of(location.prefix)) : std::nullopt;
}

std::optional<std::string> local_root(const std::string& path) {
  constexpr std::string_view file_scheme = "file://";
  const bool is_file_url = path.starts_with(file_scheme);
  if (const std::size_t mark = path.find("://"); !is_file_url && mark < path.find('/'))
    return std::nullopt;
  const std::string whole = absolute_path(path.substr(is_file_url ? file_scheme.size() : 0));
  std::string root;
  for (const std::string_view segment : split(whole, '/')) {
    if (segment.empty()) continue;
    if (is_document_name(segment)) break;
    root.append("/").append(segment);
    boost::system::error_code ignored;
    const fs::file_status status = fs::status(root, ignored);
    if (exists(status) ? !is_directory(status) : is_named_as_zip(root)) break;
  }
  return resolved(root.empty() ? "/" : root);
}

void require_apart(const std::string& source, const std::vector<TreeNode>& tree,
                   const std::string& destination) {
  const std::optional<std::string> target = local_root(destination);
  const std::optional<std::string> root = local_root(source);
  if (!target || !root) return;
  const std::string work = WorkFolder::path_for(*target);
  const auto require_outside = [&](const std::string& path) {
    const std::string read = resolved(path);
    if (!is_within(read, *target) && !is_within(*target, read) && !is_within(read, work)) return;
    throw Error(Errc::invalid_argument,
                fmt::format("it overlaps the source, at {}; write somewhere else", path),
                destination);
  };
  require_outside(*root);
  for (const TreeNode& node : tree) {
    if (const auto folder = local_folder(node.node->location())) require_outside(*folder);
  }
  // Even single chunks may be links into what is about to be replaced.
  boost::system::error_code ignored;
  if (!fs::exists(*target, ignored)) return;
  for (const std::string& folder : array_folders(tree)) {
    for_each_entry(folder, [&](const fs::directory_entry& entry) {
      if (is_symlink(entry.symlink_status(ignored))) require_outside(entry.path().string());
    });
  }
}

std::string source_version(const std::string& source, const std::vector<TreeNode>& tree) {
  std::size_t sum = 0;  // Of hashes, so that the order of a listing does not matter.
  const auto add_file = [&](const std::string& path) {
    struct stat status {};
    if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return;
    sum += std::hash<std::string>()(fmt::format("{} {} {}.{}", path, status.st_size,
                                                status.st_mtim.tv_sec, status.st_mtim.tv_nsec));
  };
  const std::string root = local_root(source).value_or(source);
  add_file(root);
  for (const std::string& folder : array_folders(tree)) {
    for_each_entry(resolved(folder),
                   [&](const fs::directory_entry& entry) { add_file(entry.path().string()); });
  }
  for (const TreeNode& node : tree) {
    const Location& location = node.node->location();
    const std::string place = local_folder(location) ? "" : location.prefix;
    sum += std::hash<std::string>()(place + "\n" + node.path + "\n" + node.node->document());
  }
  return fmt::format("{} {:x}", root, sum);
}

}  // namespace omnizarr
