// POSIX files. Failures are Errc::io, and name the path.
#pragma once

#include <sys/stat.h>

#include <span>
#include <string>
#include <utility>

#include "omnizarr/store.hpp"

namespace omnizarr {

/// Owns a file descriptor.
class File {
 public:
  File() = default;
  /// As open(2), closed on exec. On failure the file is not open, and errno says why.
  File(std::string path, int flags);
  File(File&& other) noexcept
      : descriptor_(std::exchange(other.descriptor_, -1)),
        locked_(other.locked_),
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
  void sync() const;
  /// Takes an exclusive lock, which lasts until the file is closed or its process dies. Returns
  /// false, with errno set, if it is taken and `wait` is false, or the file system has no locks.
  bool lock(bool wait);
  /// Reports the errors that some file systems hold back until now.
  void close();

 private:
  int descriptor_ = -1;
  bool locked_ = false;
  std::string path_;
};

/// A blob over a regular file, or null if there is nothing at `path`. A link that leads nowhere is
/// an error: git-annex leaves those for data that has not been fetched.
std::shared_ptr<Blob> open_file_blob(std::string path);
/// What Blob::version() gives for such a file.
std::string file_version(const struct stat& status);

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
  /// The same, unless the name is taken: then it returns false.
  bool place_if_absent();

 private:
  std::string final_path_;
  std::string temporary_path_;
  File file_;
};

/// All of `path` but its last segment, or "." if it has only one.
std::string parent_path(const std::string& path);
void make_folders(const std::string& path);
/// Removes a file or a folder with all that is in it, if it is there.
void remove_tree(const std::string& path);
void sync_folder(const std::string& path);

}  // namespace omnizarr
