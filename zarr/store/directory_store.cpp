#include "zarr/store/directory_store.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <boost/filesystem/directory.hpp>
#include <boost/filesystem/operations.hpp>
#include <cerrno>

#include "core/error.hpp"
#include "core/text.hpp"
#include "zarr/store/file.hpp"
#include "zarr/store/keys.hpp"

namespace omnizarr {
namespace {

namespace fs = boost::filesystem;

/// The file at `path`, locked; not open if there is none.
File lock_current(const std::string& path, bool lock_required) {
  for (;;) {
    // NFS grants an exclusive lock only on a file that is open for writing.
    File file(path, O_RDWR | O_NONBLOCK);
    if (!file.is_open() && errno == EACCES) file = File(path, O_RDONLY | O_NONBLOCK);
    if (!file.is_open()) {
      if (errno != ENOENT && errno != ENOTDIR) fail_errno("open", path);
      return file;
    }
    if (!file.lock(true) && lock_required) fail_errno("lock", path);
    if (file.is_at_its_path()) return file;
  }
}

/// A key is absent only if what exists of the way to it is folders: not a file, and not a link to a
/// disk that is no longer mounted.
void require_sound_folders(std::string path) {
  struct stat status {};
  do {
    path = parent_path(path);
  } while (lstat(path.c_str(), &status) != 0 && path != "/");
  if (S_ISLNK(status.st_mode) && stat(path.c_str(), &status) != 0)
    fail_errno("follow the link", path);
  if (!S_ISDIR(status.st_mode))
    throw Error(Errc::corrupt_data, "found a file, expected a folder of chunks", path);
}

bool holds(const File& current, const PutOptions& options) {
  if (!current.is_open()) return !options.if_version;
  return !options.if_absent &&
         (!options.if_version || file_version(current.status()) == *options.if_version);
}

bool place(TemporaryFile& value, const std::string& path, const PutOptions& options) {
  if (!options.if_version && value.place_if_absent()) return true;
  if (options.if_absent) return false;
  const File current = lock_current(path, options.if_version.has_value());
  if (!holds(current, options)) return false;
  value.replace();
  return true;
}

/// Whether `path` is a link to `target`, a folder that it lies in. A walk through it would not end.
bool leads_back_up(std::string path, const struct stat& target) {
  struct stat status {};
  if (lstat(path.c_str(), &status) != 0 || !S_ISLNK(status.st_mode)) return false;
  while (path != "/") {
    path = parent_path(path);
    if (stat(path.c_str(), &status) != 0) return false;
    if (status.st_dev == target.st_dev && status.st_ino == target.st_ino) return true;
  }
  return false;
}

}  // namespace

std::string absolute_path(const std::string& path) {
  boost::system::error_code error;
  std::string whole = path.starts_with('/') ? path : fs::current_path(error).string() + "/" + path;
  std::string result;
  for (const std::string_view segment : split(whole, '/')) {
    if (segment == "..") {
      // What ".." means depends on the links before it.
      if (!result.empty() && !error) result = fs::weakly_canonical(result, error).string();
      result.erase(std::min(result.rfind('/'), result.size()));
    } else if (!segment.empty() && segment != ".") {
      result.append("/").append(segment);
    }
  }
  if (error) throw Error(Errc::io, "cannot resolve the path: " + error.message(), path);
  return result;
}

void sync_folders(std::string path) {
  for (; path != "/"; path = parent_path(path)) sync_folder(path);
  sync_folder(path);
}

DirectoryStore::DirectoryStore(const std::string& root) : root_(absolute_path(root) + "/") {}

std::string DirectoryStore::path_of(std::string_view key) const {
  require_key(key);
  return root_ + std::string(key);
}

std::string DirectoryStore::folder_of(std::string_view prefix) const {
  require_prefix(prefix);
  std::string path = root_ + std::string(prefix);
  if (path.size() > 1) path.pop_back();
  return path;
}

std::shared_ptr<Blob> DirectoryStore::open(std::string_view key, const FirstRead& /*first*/) const {
  std::shared_ptr<Blob> blob = open_file_blob(path_of(key));
  // The key of a chunk ends in a digit. A document is also sought below files, to tell what they
  // are.
  if (!blob && key.back() >= '0' && key.back() <= '9') require_sound_folders(path_of(key));
  return blob;
}

bool DirectoryStore::put(std::string_view key, std::span<const Bytes> parts,
                         const PutOptions& options) {
  const std::string path = path_of(key);
  TemporaryFile value(path, true);
  value.file().write(parts);
  if (options.durable) value.file().sync();
  value.file().close();
  if (!place(value, path, options)) return false;
  if (options.durable) sync_folders(parent_path(path));
  return true;
}

bool DirectoryStore::erase(std::string_view key, const PutOptions& options) {
  const std::string path = path_of(key);
  const File current = lock_current(path, options.if_version.has_value());
  if (!holds(current, options)) return false;
  // A link that leads nowhere does not open, yet must go. Anything else there is another's new
  // file.
  struct stat status {};
  if (!current.is_open() && (lstat(path.c_str(), &status) != 0 || !S_ISLNK(status.st_mode)))
    return true;
  if (unlink(path.c_str()) != 0 && errno != ENOENT) fail_errno("remove", path);
  if (options.durable) sync_folder(parent_path(path));
  return true;
}

void DirectoryStore::erase_prefix(std::string_view prefix) { remove_tree(folder_of(prefix)); }

void DirectoryStore::list(std::string_view prefix, const Visitor& visit) const {
  const std::string folder = folder_of(prefix);
  boost::system::error_code error;
  fs::directory_iterator next(folder, error);
  if (error.value() == ENOENT || error.value() == ENOTDIR) return;
  for (; !error && next != fs::directory_iterator(); next.increment(error)) {
    const char* const path = next->path().c_str();
    struct stat status {};
    if (stat(path, &status) != 0) {
      if (errno != ENOENT && errno != ELOOP) fail_errno("examine", path);
      if (lstat(path, &status) != 0) continue;  // It went away meanwhile.
    }
    const bool is_folder = S_ISDIR(status.st_mode) && !leads_back_up(path, status);
    const auto size = static_cast<std::uint64_t>(S_ISREG(status.st_mode) ? status.st_size : 0);
    if (!visit({next->path().filename().string(), is_folder, size})) return;
  }
  if (error) throw Error(Errc::io, "cannot list: " + error.message(), folder);
}

std::shared_ptr<Store> directory_store(const std::string& root) {
  return std::make_shared<DirectoryStore>(root);
}

}  // namespace omnizarr
