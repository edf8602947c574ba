// POSIX files. Failures are Errc::io, and name the path.
#pragma once

#include <sys/stat.h>

#include <span>
#include <string>
#include <utility>
#include <vector>

#include "core/os/interruption.hpp"
#include "omnizarr/store.hpp"

namespace omnizarr {

/// Owns a file descriptor.
class File {
 public:
  File() = default;
  /// As open(2), closed on exec. On failure the file is not open, and errno says why.
  File(std::string path, int flags);
  /// Another descriptor for what is open already. It fails in the same way.
  static File duplicate(int descriptor, std::string shown);
  File(File&& other) noexcept
      : descriptor_(std::exchange(other.descriptor_, -1)),
        locker_(other.locker_),
        path_(std::move(other.path_)) {}
  File& operator=(File&& other) noexcept;
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File();

  bool is_open() const { return descriptor_ >= 0; }
  int descriptor() const { return descriptor_; }
  const std::string& path() const { return path_; }
  /// Names another path in messages.
  void show_as(std::string path) { path_ = std::move(path); }
  struct stat status() const;
  /// Whether the path still leads to this very file.
  bool is_at_its_path() const;

  void read_at(std::uint64_t offset, std::span<std::byte> out) const;
  void write(std::span<const Bytes> parts) const;
  void write_at(std::uint64_t offset, std::span<const std::byte> bytes) const;
  /// All of a file that is not empty. The kernel pages it in as it is used, and may drop the pages.
  Bytes map() const;
  void sync() const;
  /// For a file that is to replace `old`: takes its mode, and its owner and group if permitted.
  void take_mode_of(const struct stat& old) const;
  /// Takes a lock, which lasts until the file is closed or its process dies. Returns
  /// false, with errno set, if it is taken and `wait` is false, or the file system has no locks.
  bool lock(bool wait, bool shared = false);
  bool is_locked_by_this_process() const;
  /// Reports the errors that some file systems hold back until now.
  void close();

 private:
  int descriptor_ = -1;
  pid_t locker_ = 0;  ///< The process that took the lock, if any did.
  std::string path_;
};

/// A blob over a regular file, or null if there is nothing at `path`. A link that leads nowhere is
/// an error: git-annex leaves those for data that has not been fetched.
std::shared_ptr<Blob> open_file_blob(std::string path);
/// The same for a file that is open.
std::shared_ptr<Blob> file_blob(File file);
/// What Blob::version() gives for such a file.
std::string file_version(const struct stat& status);

/// Folders that were made for something that may yet fail. Unless they are kept, those that are
/// empty are removed on destruction; so whoever finds a folder gone makes it again.
class MadeFolders {
 public:
  MadeFolders() = default;
  MadeFolders(const MadeFolders&) = delete;
  MadeFolders& operator=(const MadeFolders&) = delete;
  ~MadeFolders();

  /// Makes the folder `path` and those above it, as far as they are missing.
  void make(const std::string& path);
  void keep() { paths_.clear(); }

 private:
  std::vector<std::string> paths_;  ///< The outermost first.
};

/// A file that is written under a temporary name beside its final one, and removed unless it is
/// moved there.
class TemporaryFile {
 public:
  /// Makes the folders on the way if `make_parents`.
  explicit TemporaryFile(const std::string& final_path, bool make_parents = false);
  TemporaryFile(const TemporaryFile&) = delete;
  TemporaryFile& operator=(const TemporaryFile&) = delete;
  ~TemporaryFile();

  File& file() { return file_; }
  /// Closes the file and gives it its final name, in place of what has it.
  void replace();
  enum class Placing { placed, name_taken, unsupported };
  /// The same in one step, unless the name is taken. That needs a file system with hard links or
  /// with RENAME_NOREPLACE.
  Placing place_if_absent();

 private:
  PendingRemoval pending_;
  MadeFolders parents_;
  std::string final_path_;
  std::string temporary_path_;
  File file_;
};

/// A path beside `final_path` that nothing else has, and that readers ignore.
std::string temporary_path_for(const std::string& final_path);

/// The one such path that all processes use for a `purpose`, such as "lock".
std::string hidden_path_beside(const std::string& final_path, std::string_view purpose);

/// How many files the process may have open.
std::uint64_t open_file_limit();

/// $TMPDIR, or /tmp.
std::string temporary_folder();
/// A file to read and write, which is gone once it is closed. By default it is there.
File open_nameless_file(std::string folder = {});

/// All of `path` but its last segment, or "." if it has only one.
std::string parent_path(const std::string& path);
/// Whether there is anything at `path`, even a link that leads nowhere. Only "not found" counts as
/// absent; any other failure is thrown.
bool is_present(const std::string& path);
/// Whether `path` is known not to lead to a regular file that this process may read.
bool is_unreadable(const std::string& path);
bool is_link(const std::string& path);
/// The names in a folder, in any order. A folder that does not exist has none.
std::vector<std::string> names_in(const std::string& folder);
void make_folders(const std::string& path);
/// Removes a file or a folder with all that is in it, if it is there.
void remove_tree(const std::string& path);
void sync_folder(const std::string& path);

}  // namespace omnizarr
