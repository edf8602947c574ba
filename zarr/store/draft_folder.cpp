// A draft holds `content`, and while it is being published one of these:
//   previous   what was at the final path, where the two cannot be exchanged in one step
//   moved/     an empty folder named after each entry that has left `content`, or is about to
#include "zarr/store/draft_folder.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <boost/filesystem/operations.hpp>
#include <cerrno>
#include <cstdio>

#include "core/error.hpp"
#include "zarr/store/directory_store.hpp"
#include "zarr/store/keys.hpp"

namespace omnizarr {
namespace {

/// Why `path` is a folder that cannot be renamed, or "".
std::string_view why_pinned(const std::string& path) {
  struct statx folder {};
  if (statx(AT_FDCWD, path.c_str(), AT_SYMLINK_NOFOLLOW, STATX_TYPE, &folder) != 0 ||
      !S_ISDIR(folder.stx_mode)) {
    return "";
  }
  boost::system::error_code ignored;
  if ((boost::filesystem::current_path(ignored).string() + "/").starts_with(path + "/"))
    return "it holds the working folder; run this from outside it";
  const std::string parent = parent_path(path);
  struct statx above {};
  // Linux before 5.8 does not mark mount points.
  if ((folder.stx_attributes & STATX_ATTR_MOUNT_ROOT) != 0 ||
      (statx(AT_FDCWD, parent.c_str(), 0, STATX_TYPE, &above) == 0 &&
       (above.stx_dev_major != folder.stx_dev_major ||
        above.stx_dev_minor != folder.stx_dev_minor)))
    return "it is a mount point; write to a folder inside it";
  if (faccessat(AT_FDCWD, parent.c_str(), W_OK, AT_EACCESS) != 0)
    return "the folder above it cannot be written; write to a folder inside it";
  return "";
}

std::string hidden_path(const std::string& final_path, const std::string& kind, bool inside) {
  return inside ? final_path + "/.omnizarr-" + kind : hidden_path_beside(final_path, kind);
}

void move(const std::string& from, const std::string& to) {
  if (std::rename(from.c_str(), to.c_str()) != 0) fail_errno("rename", from);
}

/// Puts the final path back as it was, if publishing `draft` was begun and not finished. Until that
/// is done the draft is kept.
void undo_publishing(LockedFolder& draft, const std::string& final_path) {
  draft.keep();
  const std::string previous = draft.path() + "/previous";
  if (is_present(previous) && !is_present(final_path)) move(previous, final_path);
  const std::string moved = draft.path() + "/moved";
  if (const std::string content = draft.path() + "/content/";
      is_present(moved) && !names_in(content).empty()) {
    for (const std::string& name : names_in(moved)) {
      if (!is_present(content + name)) remove_tree(fmt::format("{}/{}", final_path, name));
    }
  }
  remove_tree(moved);
  draft.keep(false);
}

}  // namespace

LockedFolder::LockedFolder(std::string path, const std::string& final_path, bool shared)
    : path_(std::move(path)), owner_(getpid()), lock_(path_ + "/.omnizarr-lock") {
  // What is in the folder gets removed, so a link must not lead that elsewhere.
  if (is_link(path_)) throw Error(Errc::io, "found a link, expected a folder", path_);
  // Its last owner may remove the folder at any moment.
  do {
    made_.make(path_);
  } while (!lock_.lock_now(shared, final_path));
}

LockedFolder::~LockedFolder() {
  if (kept_ || is_inherited()) {
    made_.keep();
    return;
  }
  try {
    for (const std::string& name : names_in(path_)) {
      if (const std::string entry = path_ + "/" + name; !lock_.owns(entry)) remove_tree(entry);
    }
  } catch (const std::exception&) {
    // The next owner clears what is left.
  }
  lock_.unlock();
  // This fails if the next owner has put its lock there by now.
  rmdir(path_.c_str());
}

bool LockedFolder::is_inherited() const { return getpid() != owner_; }

DraftFolder::DraftFolder(const std::string& final_path)
    : final_path_(final_path),
      pinned_(why_pinned(final_path)),
      folder_(hidden_path(final_path, "draft", !pinned_.empty()), final_path) {
  undo_publishing(folder_, final_path_);
  remove_tree(folder_.path() + "/previous");
  remove_tree(content_path());
  // To another process it may have been the working folder.
  if (const std::string inside = hidden_path(final_path, "draft", true);
      pinned_.empty() && access(inside.c_str(), F_OK) == 0) {
    LockedFolder theirs(inside, final_path);
    undo_publishing(theirs, final_path_);
  }
}

DraftFolder::~DraftFolder() {
  try {
    if (!is_inherited()) undo_publishing(folder_, final_path_);
  } catch (const std::exception&) {
    // The draft stays, and the next one for this path tries again.
  }
}

void DraftFolder::require_movable(const std::string& shown) const {
  if (pinned_.empty()) return;
  throw Error(Errc::already_exists,
              fmt::format("what is there cannot be replaced or removed in one step: {}", pinned_),
              shown);
}

void DraftFolder::publish(bool replace, bool durable) {
  const std::string content = content_path();
  if (struct stat old{}; stat(final_path_.c_str(), &old) == 0)
    File(content, O_RDONLY).take_mode_of(old);
  if (replace) {
    require_movable(final_path_);
    exchange();
  } else if (!pinned_.empty()) {
    fill(durable);
  } else if (std::rename(content.c_str(), final_path_.c_str()) != 0) {
    if (errno != ENOTEMPTY && errno != EEXIST) fail_errno("create", final_path_);
    fill(durable);  // It may hold nothing but what killed processes left.
  }
  if (durable) sync_folders(final_path_);
}

void DraftFolder::exchange() const {
  const std::string content = content_path();
  if (renameat2(AT_FDCWD, content.c_str(), AT_FDCWD, final_path_.c_str(), RENAME_EXCHANGE) == 0)
    return;
  if (errno != EINVAL && errno != ENOSYS && errno != EOPNOTSUPP) fail_errno("replace", final_path_);
  // NFS cannot exchange, so there the path is absent for a moment.
  move(final_path_, folder_.path() + "/previous");
  if (std::rename(content.c_str(), final_path_.c_str()) != 0) fail_errno("replace", final_path_);
}

void DraftFolder::fill(bool durable) const {
  if (has_entries(DirectoryStore(final_path_), ""))
    throw Error(Errc::already_exists, "something else was put there meanwhile", final_path_);
  std::vector<std::string> names = names_in(content_path());
  std::partition(names.begin(), names.end(), [](const std::string& name) {
    return name != "zarr.json" && name != ".zarray" && name != ".zgroup";
  });
  for (const std::string& name : names) {
    if (durable && &name == &names.back()) sync_folder(final_path_);
    make_folders(folder_.path() + "/moved/" + name);
    move(content_path() + "/" + name, final_path_ + "/" + name);
  }
}

void DraftFolder::withdraw() {
  require_movable(final_path_);
  move(final_path_, content_path());
  remove_tree(content_path());
}

std::string work_path_for(const std::string& final_path) {
  return hidden_path(final_path, "work", !why_pinned(final_path).empty());
}

}  // namespace omnizarr
