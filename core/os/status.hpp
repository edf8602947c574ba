// What the file system says about a path.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <system_error>

namespace omnizarr {

struct FileStatus {
  enum class Kind { regular, folder, link, special };

  Kind kind = Kind::special;
  std::uint64_t size = 0;
  /// The time of the last modification, since 1970.
  std::int64_t seconds = 0;
  std::int64_t nanoseconds = 0;
  /// Together these identify the file, under whatever name.
  std::uint64_t device = 0;
  std::uint64_t inode = 0;
  /// Only File::take_mode_of() interprets these.
  std::uint32_t owner = 0;
  std::uint32_t group = 0;
  std::uint32_t permissions = 0;

  bool is_regular() const { return kind == Kind::regular; }
  bool is_folder() const { return kind == Kind::folder; }
  bool is_same_file(const FileStatus& other) const {
    return device == other.device && inode == other.inode;
  }
};

/// The Blob::version() of a file that is only ever replaced, and never changed in place.
std::string file_version(const FileStatus& status);

/// The status of what `path` leads to, or nothing if that cannot be examined for any reason.
std::optional<FileStatus> status_of(const std::string& path);
/// The status of an open descriptor. `shown` names it in an error.
FileStatus status_of_descriptor(int descriptor, const std::string& shown);
/// The status of what `path` leads to, or of the link itself if `path` is a dangling link. Returns
/// nothing only if `path` is absent; any other failure throws.
std::optional<FileStatus> status_of_entry(const std::string& path);
/// Finds the nearest path above the absolute `path` that exists, and returns it if it does not lead
/// to a folder. Throws if it is a dangling link.
std::optional<std::string> file_above(std::string path);

/// Whether there is anything at `path`, even a dangling link. Only "not found" counts as absent;
/// any other failure throws.
bool is_present(const std::string& path);
bool is_link(const std::string& path);
/// Whether `path` is known not to lead to a regular file that this process may read.
bool is_unreadable(const std::string& path);
/// Why this process cannot write to the file or folder at `path`, if it cannot.
std::error_code check_writable(const std::string& path);
/// Whether a file system is mounted at the folder `path`.
bool is_mount_point(const std::string& path);

}  // namespace omnizarr
