#include "zarr/store/draft_folder.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <boost/filesystem/operations.hpp>
#include <cerrno>
#include <cstdio>

#include "core/error.hpp"
#include "zarr/store/directory_store.hpp"

namespace omnizarr {
namespace {

std::string hidden_path(const std::string& final_path, const std::string& kind) {
  constexpr std::size_t longest_name = 200;
  return parent_path(final_path) + "/.omnizarr-" + kind + "-" +
         final_path.substr(final_path.rfind('/') + 1, longest_name);
}

File lock_folder(const std::string& path, const std::string& final_path) {
  File lock;
  do {
    make_folders(path);
    lock = File(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
    if (!lock.is_open() && errno != ENOENT) fail_errno("open", path);
    if (lock.is_open() && !lock.lock(false) && errno == EWOULDBLOCK) {
      throw Error(Errc::conflict, "another process is writing it", final_path);
    }
  } while (!lock.is_open() || !lock.is_at_its_path());
  return lock;
}

void move(const std::string& from, const std::string& to) {
  if (std::rename(from.c_str(), to.c_str()) != 0) fail_errno("rename", from);
}

}  // namespace

DraftFolder::DraftFolder(const std::string& final_path)
    : final_path_(final_path),
      path_(hidden_path(final_path, "draft")),
      lock_(lock_folder(path_, final_path)) {
  // A process that was killed between the two renames of publish() left the only copy here.
  boost::system::error_code ignored;
  if (!boost::filesystem::exists(final_path_, ignored)) {
    boost::filesystem::rename(path_ + "/previous", final_path_, ignored);
  }
  remove_tree(path_ + "/previous");
  remove_tree(content_path());
}

DraftFolder::~DraftFolder() {
  boost::system::error_code ignored;
  boost::filesystem::remove_all(path_, ignored);
}

void DraftFolder::publish(bool replace, bool durable) {
  const std::string content = content_path();
  // A private folder must stay private. Its group is kept where this process may set it.
  if (struct stat old{}; stat(final_path_.c_str(), &old) == 0) {
    const bool same_group = chown(content.c_str(), static_cast<uid_t>(-1), old.st_gid) == 0;
    chmod(content.c_str(), (old.st_mode & (same_group ? 07777 : 07707)) | S_IRWXU);
  }
  if (!replace) {
    if (std::rename(content.c_str(), final_path_.c_str()) != 0) {
      if (errno != ENOTEMPTY && errno != EEXIST) fail_errno("create", final_path_);
      throw Error(Errc::already_exists, "something else was put there meanwhile", final_path_);
    }
  } else if (renameat2(AT_FDCWD, content.c_str(), AT_FDCWD, final_path_.c_str(), RENAME_EXCHANGE) !=
             0) {
    if (errno != EINVAL && errno != ENOSYS) fail_errno("replace", final_path_);
    // NFS cannot exchange, so there the path is absent for a moment.
    const std::string previous = path_ + "/previous";
    move(final_path_, previous);
    if (std::rename(content.c_str(), final_path_.c_str()) != 0) {
      move(previous, final_path_);
      throw Error(Errc::io, "cannot replace it", final_path_);
    }
  }
  if (durable) sync_folders(parent_path(final_path_));
}

void DraftFolder::withdraw() {
  move(final_path_, content_path());
  remove_tree(content_path());
}

WorkFolder::WorkFolder(const std::string& final_path)
    : path_(path_for(final_path)), lock_(lock_folder(path_, final_path)) {}

WorkFolder::~WorkFolder() {
  boost::system::error_code ignored;
  if (!keep_) boost::filesystem::remove_all(path_, ignored);
}

std::string WorkFolder::path_for(const std::string& final_path) {
  return hidden_path(final_path, "work");
}

}  // namespace omnizarr
