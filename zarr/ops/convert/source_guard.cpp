#include "zarr/ops/convert/source_guard.hpp"

#include <boost/filesystem/directory.hpp>
#include <boost/filesystem/operations.hpp>

#include "core/local_paths.hpp"
#include "core/os/status.hpp"
#include "zarr/ops/common/digest.hpp"
#include "zarr/store/links.hpp"
#include "zarr/store/staging_folder.hpp"

namespace omnizarr {
namespace {

namespace fs = boost::filesystem;

std::vector<std::string> array_folders(const Tree& tree) {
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

[[noreturn]] void refuse_overlap(const std::string& source, const std::string& destination) {
  throw Error(Errc::invalid_argument,
              fmt::format("it overlaps the source, at {}; write somewhere else", source),
              destination);
}

void require_other_keys(const std::string& source, const std::string& destination) {
  const std::string read = normalized_path(without_secrets(source)) + "/";
  const std::string written = normalized_path(without_secrets(destination)) + "/";
  if (read.starts_with(written) || written.starts_with(read))
    refuse_overlap(without_secrets(source), without_secrets(destination));
}

}  // namespace

void require_apart(const std::string& source, const Tree& tree, const std::string& destination) {
  const std::optional<std::string> target = local_root(destination);
  const std::optional<std::string> root = local_root(source);
  if (!target && !root) return require_other_keys(source, destination);
  if (!target || !root) return;
  const std::string work = work_path_for(*target);
  const auto require_outside = [&](const std::string& path) {
    const std::string read = without_links(path);
    if (is_within(read, *target) || is_within(*target, read) || is_within(read, work))
      refuse_overlap(path, destination);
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

void require_unseen(const Tree& tree, const std::string& destination, const std::string& name,
                    std::string_view value) {
  const auto look_in = [&](const Location& folder) {
    std::optional<Bytes> found;
    try {
      found = folder.store->get(folder.key(name));
    } catch (const Error&) {
      return;  // A server may refuse what it does not have.
    }
    if (found && found->text() == value)
      refuse_overlap(tree.front().node->location().shown, destination);
  };
  for (const TreeNode& node : tree) look_in(node.node->location());
  for (auto above = tree.front().node->location().parent(); above; above = above->parent())
    look_in(*above);
}

std::uint64_t source_digest(const std::string& source, const Tree& tree) {
  const std::optional<std::string> root = local_root(source);
  std::uint64_t sum = digest_of(root ? *root : tree.front().node->location().shown);
  const auto add_file = [&](const std::string& path) {
    const std::optional<FileStatus> status = status_of(path);
    if (!status || !status->is_regular()) return;
    sum += digest_of(
        fmt::format("{} {} {}.{}", path, status->size, status->seconds, status->nanoseconds));
  };
  if (root) add_file(*root);
  for (const std::string& folder : array_folders(tree)) {
    for_each_entry(without_links(folder),
                   [&](const fs::directory_entry& entry) { add_file(entry.path().string()); });
  }
  for (const TreeNode& node : tree) {
    const Location& location = node.node->location();
    const std::string place = local_folder(location) ? "" : location.prefix;
    sum += digest_of(place + "\n" + node.path + "\n" + node.node->document());
  }
  return sum;
}

}  // namespace omnizarr
