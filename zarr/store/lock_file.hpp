// A lock among the threads, processes and machines that share a file system.
//
// The lock is flock() on a regular file, since NFS keeps a lock on a folder within one client. The
// owner of an exclusive lock removes the file before releasing it, so whoever gets the lock checks
// that the file is still at its path.
//
// Where flock() fails, as on Lustre without the `flock` option, the lock is a folder of claims.
// Each contender creates an empty file there that is named after it, and then lists the folder. It
// has the lock if it sees no rival's claim; otherwise it withdraws its own, and may try again. Of
// two contenders, at least one sees the other. A claim whose process is known to be dead is
// removed. A claim from another machine cannot be judged, so it is never removed.
#pragma once

#include <optional>
#include <string>

#include "core/os/file.hpp"
#include "zarr/store/lock_owner.hpp"

namespace omnizarr {

class LockFile {
 public:
  /// The constructor takes no lock.
  explicit LockFile(std::string path) : path_(std::move(path)) {}
  LockFile(const LockFile&) = delete;
  LockFile& operator=(const LockFile&) = delete;
  ~LockFile() { unlock(); }

  /// Waits for the exclusive lock, which others must hold only briefly. Returns false if the folder
  /// of the path is gone. Throws Errc::io if one rival's claim stays for 30 seconds.
  bool lock();
  /// Works like lock(), but does not wait. Throws Errc::conflict, placed at `shown`, if a rival has
  /// the lock, unless both locks are shared.
  bool lock_now(bool shared, const std::string& shown);
  void unlock() noexcept;

  /// Whether the file or folder at `path` is part of the lock.
  bool owns(const std::string& path) const { return path == path_ || path == claims_path(); }

 private:
  enum class Outcome { locked, taken, no_folder, unsupported };

  std::string claims_path() const { return path_ + ".claims"; }
  Outcome take_flock(bool wait, bool shared);
  /// If the lock is taken, `rival` is set to the name of a rival's claim.
  Outcome claim(bool shared, std::string& rival);
  std::optional<std::string> find_rival(bool shared) const;

  const std::string path_;
  File file_;
  bool is_shared_ = false;
  std::optional<LockOwner> owner_;
  /// The path of this owner's claim, or "".
  std::string claim_;
};

/// The path of the lock that guards the name `path`.
std::string lock_path_for(const std::string& path);

}  // namespace omnizarr
