// A draft holds `content`, and while it is being published one of these:
//   previous   what was at the final path, where the two cannot be exchanged in one step
//   moved/     an empty folder named after each entry that has left `content`, or is about to
#include "zarr/store/staging_folder.hpp"

#include <algorithm>
#include <boost/filesystem/operations.hpp>

#include "core/error.hpp"
#include "core/os/process.hpp"
#include "core/os/temporary_file.hpp"
#include "zarr/store/directory_store.hpp"
#include "zarr/store/keys.hpp"

namespace omnizarr {
namespace {

/// Why `path` is a folder that cannot be renamed, or "".
std::string_view why_pinned(const std::string& path) {
  boost::system::error_code ignored;
  if (!is_directory(boost::filesystem::symlink_status(path, ignored))) return "";
  if ((boost::filesystem::current_path(ignored).string() + "/").starts_with(path + "/"))
    return "it holds the working folder; run this from outside it";
  if (is_mount_point(path)) return "it is a mount point; write to a folder inside it";
  if (check_writable(parent_path(path)))
    return "the folder above it cannot be written; write to a folder inside it";
  return "";
}

std::string hidden_path(const std::string& final_path, const std::string& kind, bool inside) {
  return inside ? final_path + "/.omnizarr-" + kind : hidden_path_beside(final_path, kind);
}

/// Puts the final path back as it was, if publishing `draft` was begun and not finished. Until that
/// is done the draft is kept.
void undo_publishing(LockedFolder& draft, const std::string& final_path) {
  draft.keep();
  const std::string previous = draft.path() + "/previous";
  if (is_present(previous) && !is_present(final_path)) rename_path(previous, final_path);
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
    : path_(std::move(path)), owner_(process_id()), lock_(path_ + "/.omnizarr-lock") {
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
  try_remove_folder(path_);
}

bool LockedFolder::is_inherited() const { return process_id() != owner_; }

DraftFolder::DraftFolder(const std::string& final_path)
    : final_path_(final_path),
      pinned_(why_pinned(final_path)),
      folder_(hidden_path(final_path, "draft", !pinned_.empty()), final_path) {
  undo_publishing(folder_, final_path_);
  remove_tree(folder_.path() + "/previous");
  remove_tree(content_path());
  // To another process it may have been the working folder.
  if (const std::string inside = hidden_path(final_path, "draft", true);
      pinned_.empty() && status_of(inside)) {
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
  if (const auto old = status_of(final_path_)) File(content, File::Open::read).take_mode_of(*old);
  if (replace) {
    require_movable(final_path_);
    exchange();
  } else if (!pinned_.empty()) {
    fill(durable);
  } else if (const std::error_code error = try_rename(content, final_path_)) {
    if (error != std::errc::directory_not_empty && error != std::errc::file_exists)
      fail_system(error, "create", final_path_);
    fill(durable);  // It may hold nothing but what killed processes left.
  }
  if (durable) sync_folders(final_path_);
}

void DraftFolder::exchange() const {
  const std::string content = content_path();
  if (exchange_paths(content, final_path_)) return;
  // NFS cannot exchange, so there the path is absent for a moment.
  rename_path(final_path_, folder_.path() + "/previous");
  if (const std::error_code error = try_rename(content, final_path_))
    fail_system(error, "replace", final_path_);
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
    rename_path(content_path() + "/" + name, final_path_ + "/" + name);
  }
}

void DraftFolder::withdraw() {
  require_movable(final_path_);
  rename_path(final_path_, content_path());
  remove_tree(content_path());
}

std::string work_path_for(const std::string& final_path) {
  return hidden_path(final_path, "work", !why_pinned(final_path).empty());
}

}  // namespace omnizarr
