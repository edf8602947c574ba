#include "zarr/store/directory_store.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <boost/filesystem/directory.hpp>
#include <boost/filesystem/operations.hpp>
#include <cerrno>

#include "core/error.hpp"
#include "core/os/file.hpp"
#include "core/text.hpp"
#include "zarr/store/keys.hpp"
#include "zarr/store/links.hpp"
#include "zarr/store/lock_file.hpp"
#include "zarr/store/retries.hpp"

namespace omnizarr {
namespace {

namespace fs = boost::filesystem;

/// Keeps other writers from replacing or erasing the file at a path, if there is one.
class CurrentFile {
 public:
  CurrentFile(const std::string& path, const PutOptions& options) {
    for (open(path); file_.is_open(); open(path)) {
      if (!file_.lock(true)) {
        // NFS answers EBADF to one who may not write the file, while its owner does get the lock.
        if (errno == ESTALE || (errno == EBADF && options.if_version)) fail_errno("lock", path);
        name_lock_.emplace(lock_path_for(path)).lock();
        open(path);
        return;
      }
      if (file_.is_at_its_path()) return;
    }
  }

  bool exists() const { return file_.is_open(); }
  bool meets(const PutOptions& options) const {
    if (!exists()) return !options.if_version;
    return !options.if_absent &&
           (!options.if_version || file_version(file_.status()) == *options.if_version);
  }

 private:
  void open(const std::string& path) {
    file_ = File();
    // NFS grants an exclusive lock only on a file that is open for writing.
    file_ = File(path, O_RDWR | O_NONBLOCK);
    if (!exists() && errno == EACCES) file_ = File(path, O_RDONLY | O_NONBLOCK);
    if (!exists() && errno != ENOENT && errno != ENOTDIR) fail_errno("open", path);
  }

  /// Taken in place of a lock on the file, where the file system has none.
  std::optional<LockFile> name_lock_;
  File file_;
};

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

/// Returns false if the name is taken.
bool create(TemporaryFile& value, const std::string& path) {
  const TemporaryFile::Placing placing = value.place_if_absent();
  if (placing != TemporaryFile::Placing::unsupported)
    return placing == TemporaryFile::Placing::placed;
  // Every writer on such a file system comes this way, so none can get between check and rename.
  LockFile name(lock_path_for(path));
  name.lock();
  if (is_present(path)) return false;
  value.replace();
  return true;
}

bool place(TemporaryFile& value, const std::string& path, const PutOptions& options,
           bool is_likely_new) {
  for (bool may_be_absent = is_likely_new || options.if_absent;; may_be_absent = true) {
    if (may_be_absent && !options.if_version && create(value, path)) return true;
    if (options.if_absent) return false;
    const CurrentFile current(path, options);
    if (!current.meets(options)) return false;
    // A link that leads nowhere does not open, yet has the name.
    if (current.exists() || is_link(path)) {
      value.replace();
      return true;
    }
  }
}

/// The status of what `path` leads to, or of a link that leads nowhere. Nothing if it is absent.
std::optional<struct stat> status_at(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) == 0) return status;
  if ((errno == ENOENT || errno == ELOOP) && lstat(path.c_str(), &status) == 0) return status;
  if (errno != ENOENT) fail_errno("examine", path);
  return std::nullopt;
}

}  // namespace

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
  std::shared_ptr<Blob> blob = reread_on_conflict([&] { return open_file_blob(path_of(key)); });
  // The key of a chunk ends in a digit. A document is also sought below files, to tell what they
  // are.
  if (!blob && key.back() >= '0' && key.back() <= '9') require_sound_folders(path_of(key));
  return blob;
}

bool DirectoryStore::put(std::string_view key, std::span<const Bytes> parts,
                         const PutOptions& options) {
  const std::string path = path_of(key);
  TemporaryFile value(path, true);
  struct stat old {};
  const bool replaces = stat(path.c_str(), &old) == 0;
  if (replaces && S_ISREG(old.st_mode)) value.file().take_mode_of(old);
  value.file().write(parts);
  if (options.durable) value.file().sync();
  value.file().close();
  if (!reread_on_conflict([&] { return place(value, path, options, !replaces); })) return false;
  if (options.durable) sync_folders(parent_path(path));
  return true;
}

bool DirectoryStore::erase(std::string_view key, const PutOptions& options) {
  const std::string path = path_of(key);
  const CurrentFile current = reread_on_conflict([&] { return CurrentFile(path, options); });
  if (!current.meets(options)) return false;
  // A link that leads nowhere does not open, yet must go. Anything else there is another's new
  // file.
  if (!current.exists() && !is_link(path)) return true;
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
    const std::string& path = next->path().string();
    const std::optional<struct stat> status = reread_on_conflict([&] { return status_at(path); });
    if (!status) continue;  // It went away meanwhile.
    const bool is_folder = S_ISDIR(status->st_mode) && !leads_back_up(path);
    const auto size = static_cast<std::uint64_t>(S_ISREG(status->st_mode) ? status->st_size : 0);
    if (!visit({next->path().filename().string(), is_folder, size})) return;
  }
  if (error) throw Error(Errc::io, "cannot list: " + error.message(), folder);
}

std::string DirectoryStore::identity(std::string_view prefix) const {
  std::string folder = folder_of(prefix);
  boost::system::error_code error;
  const fs::path resolved = fs::weakly_canonical(folder, error);
  if (!error) folder = resolved.string();
  return folder.ends_with('/') ? folder : folder + "/";
}

std::shared_ptr<Store> directory_store(const std::string& root) {
  return std::make_shared<DirectoryStore>(root);
}

}  // namespace omnizarr
