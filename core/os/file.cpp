#include "core/os/file.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/uio.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <boost/filesystem/directory.hpp>
#include <boost/filesystem/operations.hpp>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <random>

#include "core/blob.hpp"
#include "core/error.hpp"

namespace omnizarr {
namespace {

class FileBlob final : public Blob {
 public:
  FileBlob(File file, const struct stat& status) : file_(std::move(file)), status_(status) {}

  std::uint64_t size() const override { return static_cast<std::uint64_t>(status_.st_size); }
  std::string version() const override { return file_version(status_); }
  void read_into(std::uint64_t offset, std::span<std::byte> out) const override {
    require_range(offset, out.size(), size());
    file_.read_at(offset, out);
  }

 private:
  File file_;
  struct stat status_;
};

/// How often a folder is made again after others, whose writes failed, have removed it.
constexpr int most_remakings = 16;

}  // namespace

File::File(std::string path, int flags) : path_(std::move(path)) {
  do {
    descriptor_ = ::open(path_.c_str(), flags | O_CLOEXEC, 0666);
  } while (descriptor_ < 0 && errno == EINTR);
}

File File::duplicate(int descriptor, std::string shown) {
  File file;
  file.path_ = std::move(shown);
  file.descriptor_ = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
  return file;
}

File& File::operator=(File&& other) noexcept {
  std::swap(descriptor_, other.descriptor_);
  std::swap(locker_, other.locker_);
  std::swap(path_, other.path_);
  return *this;
}

File::~File() {
  if (!is_open()) return;
  // Closing alone would leave the lock with a child that was forked meanwhile. Such a child
  // must in turn leave it to its parent.
  if (is_locked_by_this_process()) flock(descriptor_, LOCK_UN);
  ::close(descriptor_);
}

struct stat File::status() const {
  struct stat status {};
  if (fstat(descriptor_, &status) != 0) fail_errno("examine", path_);
  return status;
}

bool File::is_at_its_path() const {
  struct stat named {};
  const struct stat opened = status();
  // An rclone mount may give the old inode number for a file that has just been replaced.
  return stat(path_.c_str(), &named) == 0 && named.st_dev == opened.st_dev &&
         file_version(named) == file_version(opened);
}

void File::read_at(std::uint64_t offset, std::span<std::byte> out) const {
  while (!out.empty()) {
    require_uninterrupted();
    const ssize_t count = pread(descriptor_, out.data(), out.size(), static_cast<off_t>(offset));
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) fail_errno("read", path_);
    if (count == 0) throw Error(Errc::conflict, "the file shrank while it was being read", path_);
    out = out.subspan(static_cast<std::size_t>(count));
    offset += static_cast<std::uint64_t>(count);
  }
}

void File::write(std::span<const Bytes> parts) const {
  std::size_t done = 0;  // Of the first part.
  for (;;) {
    for (; !parts.empty() && done >= parts[0].size(); parts = parts.subspan(1))
      done -= parts[0].size();
    if (parts.empty()) return;
    require_uninterrupted();
    std::array<iovec, 256> vectors;
    const std::size_t count = std::min(parts.size(), vectors.size());
    for (std::size_t i = 0; i < count; ++i) {
      const std::size_t skipped = i == 0 ? done : 0;
      vectors[i] = {const_cast<std::byte*>(parts[i].data()) + skipped, parts[i].size() - skipped};
    }
    const ssize_t written = writev(descriptor_, vectors.data(), static_cast<int>(count));
    if (written < 0 && errno != EINTR) fail_errno("write", path_);
    if (written > 0) done += static_cast<std::size_t>(written);
  }
}

void File::write_at(std::uint64_t offset, std::span<const std::byte> bytes) const {
  while (!bytes.empty()) {
    require_uninterrupted();
    const ssize_t count =
        pwrite(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) fail_errno("write", path_);
    bytes = bytes.subspan(static_cast<std::size_t>(count));
    offset += static_cast<std::uint64_t>(count);
  }
}

Bytes File::map() const {
  const auto size = static_cast<std::size_t>(status().st_size);
  void* const memory = mmap(nullptr, size, PROT_READ, MAP_SHARED, descriptor_, 0);
  if (memory == MAP_FAILED) fail_errno("map", path_);
  return {std::shared_ptr<void>(memory, [size](void* start) { munmap(start, size); }),
          {static_cast<const std::byte*>(memory), size}};
}

void File::sync() const {
  if (fsync(descriptor_) != 0) fail_errno("sync", path_);
}

void File::take_mode_of(const struct stat& old) const {
  // The group's rights go only to the same group, which this process may be unable to set.
  const struct stat now = status();
  const bool same_group = (now.st_uid == old.st_uid && now.st_gid == old.st_gid) ||
                          fchown(descriptor_, old.st_uid, old.st_gid) == 0 ||
                          fchown(descriptor_, static_cast<uid_t>(-1), old.st_gid) == 0;
  if (same_group && now.st_mode == old.st_mode) return;
  const mode_t kept = (S_ISDIR(old.st_mode) ? 07777 : 0777) & (same_group ? 07777 : 07707);
  fchmod(descriptor_, (old.st_mode & kept) | (S_ISDIR(old.st_mode) ? S_IRWXU : 0));
}

bool File::lock(bool wait, bool shared) {
  while (flock(descriptor_, (shared ? LOCK_SH : LOCK_EX) | (wait ? 0 : LOCK_NB)) != 0) {
    if (errno != EINTR) return false;
  }
  locker_ = getpid();
  return true;
}

bool File::is_locked_by_this_process() const { return locker_ != 0 && locker_ == getpid(); }

void File::close() {
  if (is_open() && ::close(std::exchange(descriptor_, -1)) != 0 && errno != EINTR) {
    fail_errno("write", path_);
  }
}

std::shared_ptr<Blob> open_file_blob(std::string path) {
  // O_NONBLOCK keeps a named pipe from hanging the reader.
  File file(std::move(path), O_RDONLY | O_NONBLOCK | O_NOFOLLOW);
  if (!file.is_open()) {
    if (errno == ENOENT || errno == ENOTDIR) return nullptr;
    if (errno != ELOOP) fail_errno("open", file.path());
    file = File(file.path(), O_RDONLY | O_NONBLOCK);
    if (!file.is_open()) fail_errno("follow the link", file.path());
  }
  return file_blob(std::move(file));
}

std::shared_ptr<Blob> file_blob(File file) {
  const struct stat status = file.status();
  if (!S_ISREG(status.st_mode)) {
    throw Error(Errc::corrupt_data,
                fmt::format("found a {}, expected a regular file",
                            S_ISDIR(status.st_mode) ? "folder" : "special file"),
                file.path());
  }
  return std::make_shared<FileBlob>(std::move(file), status);
}

// Every put makes a new file, and an inode is not reused while a blob holds it open.
std::string file_version(const struct stat& status) {
  return fmt::format("{}-{}-{}.{}", status.st_ino, status.st_size, status.st_mtim.tv_sec,
                     status.st_mtim.tv_nsec);
}

MadeFolders::~MadeFolders() {
  for (auto path = paths_.rbegin(); path != paths_.rend(); ++path) rmdir(path->c_str());
}

void MadeFolders::make(const std::string& path) {
  for (int made = 0; mkdir(path.c_str(), 0777) != 0; ++made) {
    if (errno == EEXIST) return;
    const std::string parent = parent_path(path);
    if (errno != ENOENT || parent == path || made == most_remakings)
      fail_errno("make the folder", path);
    make(parent);
  }
  paths_.push_back(path);
}

TemporaryFile::TemporaryFile(const std::string& final_path, bool make_parents)
    : final_path_(final_path), temporary_path_(temporary_path_for(final_path)) {
  constexpr int flags = O_RDWR | O_CREAT | O_EXCL;
  file_ = File(temporary_path_, flags);
  for (int made = 0; !file_.is_open() && errno == ENOENT && make_parents && made < most_remakings;
       ++made) {
    parents_.make(parent_path(final_path));
    file_ = File(temporary_path_, flags);
  }
  if (!file_.is_open()) fail_errno("create", final_path);
  file_.show_as(final_path);
}

TemporaryFile::~TemporaryFile() {
  if (temporary_path_.empty()) {
    parents_.keep();
  } else {
    unlink(temporary_path_.c_str());
  }
}

void TemporaryFile::replace() {
  file_.close();
  if (std::rename(temporary_path_.c_str(), final_path_.c_str()) != 0)
    fail_errno("replace", final_path_);
  temporary_path_.clear();
}

TemporaryFile::Placing TemporaryFile::place_if_absent() {
  file_.close();
  const char* const from = temporary_path_.c_str();
  if (renameat2(AT_FDCWD, from, AT_FDCWD, final_path_.c_str(), RENAME_NOREPLACE) == 0) {
    temporary_path_.clear();
    return Placing::placed;
  }
  // NFS has no such rename, but a new link is just as atomic.
  if (errno != EEXIST && link(from, final_path_.c_str()) == 0) return Placing::placed;
  // File systems refuse links with many different codes. A real fault recurs in a plain rename.
  return errno == EEXIST ? Placing::name_taken : Placing::unsupported;
}

std::string temporary_path_for(const std::string& final_path) {
  // The random part tells apart machines, and containers, whose process ids are equal.
  static const unsigned process_mark = std::random_device()();
  static std::atomic<std::uint64_t> count = 0;
  return fmt::format("{}/.omnizarr-{:08x}-{}-{}", parent_path(final_path), process_mark, getpid(),
                     count++);
}

std::string hidden_path_beside(const std::string& final_path, std::string_view purpose) {
  constexpr std::size_t longest_name = 200;
  return fmt::format("{}/.omnizarr-{}-{}", parent_path(final_path), purpose,
                     final_path.substr(final_path.rfind('/') + 1, longest_name));
}

std::uint64_t open_file_limit() {
  rlimit files{1024, 1024};
  getrlimit(RLIMIT_NOFILE, &files);
  return files.rlim_cur;
}

std::string temporary_folder() {
  const char* const setting = std::getenv("TMPDIR");
  return setting != nullptr && *setting != '\0' ? setting : "/tmp";
}

File open_nameless_file(std::string folder) {
  if (folder.empty()) folder = temporary_folder();
  if (File file(folder, O_TMPFILE | O_RDWR | O_EXCL); file.is_open()) return file;
  // Not every file system has those. This one loses its name at once.
  return std::move(TemporaryFile(folder + "/a temporary file").file());
}

std::string parent_path(const std::string& path) {
  const std::size_t slash = path.rfind('/');
  return slash == std::string::npos ? "." : path.substr(0, std::max<std::size_t>(slash, 1));
}

bool is_present(const std::string& path) {
  struct stat status {};
  if (lstat(path.c_str(), &status) == 0) return true;
  if (errno != ENOENT && errno != ENOTDIR) fail_errno("examine", path);
  return false;
}

bool is_unreadable(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) == 0 && faccessat(AT_FDCWD, path.c_str(), R_OK, AT_EACCESS) == 0)
    return !S_ISREG(status.st_mode);
  return errno == EACCES || errno == ENOENT || errno == ELOOP;
}

bool is_link(const std::string& path) {
  struct stat status {};
  return lstat(path.c_str(), &status) == 0 && S_ISLNK(status.st_mode);
}

std::vector<std::string> names_in(const std::string& folder) {
  std::vector<std::string> names;
  boost::system::error_code error;
  boost::filesystem::directory_iterator next(folder, error);
  if (error.value() == ENOENT || error.value() == ENOTDIR) return names;
  for (; !error && next != boost::filesystem::directory_iterator(); next.increment(error))
    names.push_back(next->path().filename().string());
  if (error) throw Error(Errc::io, "cannot list: " + error.message(), folder);
  return names;
}

void make_folders(const std::string& path) {
  MadeFolders folders;
  folders.make(path);
  folders.keep();
}

void remove_tree(const std::string& path) {
  boost::system::error_code error;
  boost::filesystem::remove_all(path, error);
  if (error) throw Error(Errc::io, "cannot remove: " + error.message(), path);
}

void sync_folder(const std::string& path) {
  const File folder(path, O_RDONLY | O_DIRECTORY);
  // A folder above the store may be closed to reading; it was then not made by this process.
  if (!folder.is_open() && errno == EACCES) return;
  if (!folder.is_open()) fail_errno("open", path);
  if (fsync(folder.descriptor()) != 0 && errno != EINVAL && errno != EROFS)
    fail_errno("sync", path);
}

}  // namespace omnizarr
