// Building a folder out of sight, and putting it in place in one step.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "core/os/folder.hpp"
#include "core/os/interruption.hpp"
#include "zarr/store/lock_file.hpp"

namespace omnizarr {

/// A folder that one process has at a time. Its lock is a LockFile within it.
class LockedFolder {
 public:
  /// Makes it, or takes it as it was left. Throws Errc::conflict, placed at `final_path`, if a live
  /// process has it, unless both share it.
  LockedFolder(std::string path, const std::string& final_path, bool shared = false);
  LockedFolder(const LockedFolder&) = delete;
  LockedFolder& operator=(const LockedFolder&) = delete;
  /// Removes it with all that is in it, and the empty folders made for it, unless it is to be kept.
  ~LockedFolder();

  const std::string& path() const { return path_; }
  void keep(bool kept = true) { kept_ = kept; }
  /// Whether this process is a child of the one that has it, and so must leave it alone.
  bool is_inherited() const;

 private:
  std::string path_;
  std::int64_t owner_;
  MadeFolders made_;
  LockFile lock_;
  bool kept_ = false;
};

/// A hidden folder in which to build what goes to `final_path`, removed on destruction. One that a
/// killed process left behind is cleared, and what that had half done is undone.
///
/// It lies beside `final_path`, unless that is a folder that cannot be renamed: a mount point, the
/// working folder, or one in a folder that cannot be written. It then lies inside, and its content
/// is moved up an entry at a time, the metadata last.
class DraftFolder {
 public:
  /// Throws Errc::conflict if a live process has a draft for the same path.
  explicit DraftFolder(const std::string& final_path);
  DraftFolder(const DraftFolder&) = delete;
  DraftFolder& operator=(const DraftFolder&) = delete;
  ~DraftFolder();

  /// Where to build.
  std::string content_path() const { return folder_.path() + "/content"; }
  bool is_inherited() const { return folder_.is_inherited(); }
  /// Throws Errc::already_exists, placed at `shown`, if what is at the final path cannot be
  /// replaced or taken away.
  void require_movable(const std::string& shown) const;
  /// Moves the content to the final path, which must be absent or an empty folder unless `replace`.
  void publish(bool replace, bool durable);
  /// Takes what is at the final path away, in one step.
  void withdraw();

 private:
  void exchange() const;
  void fill(bool durable) const;

  PendingRemoval pending_;
  std::string final_path_;
  /// Why the final path cannot be renamed, or "".
  std::string_view pinned_;
  LockedFolder folder_;
};

/// The path of a hidden folder for work that takes long, placed as a draft is.
std::string work_path_for(const std::string& final_path);

}  // namespace omnizarr
