// Folders and the names in them: listing, making, renaming and removing.
#pragma once

#include <string>
#include <system_error>
#include <vector>

#include "core/function_ref.hpp"

namespace omnizarr {

/// All of `path` but its last segment, or "." if it has only one.
std::string parent_path(const std::string& path);

/// Visits the names in a folder, in any order, until `visit` returns false. A folder that does not
/// exist has none.
void for_each_name(const std::string& folder, FunctionRef<bool(const std::string&)> visit);
std::vector<std::string> names_in(const std::string& folder);
/// The names of the symbolic links in a folder. A folder that cannot be listed has none.
std::vector<std::string> link_names_in(const std::string& folder);

/// Makes one folder. It is no error if the name exists already.
std::error_code try_make_folder(const std::string& path);
/// Makes the folder `path` and those above it, as far as they are missing.
void make_folders(const std::string& path);

/// Folders that were made for an operation that may still fail. Unless they are kept, the
/// destructor removes those that are empty. Any writer that finds a folder gone makes it again.
class MadeFolders {
 public:
  MadeFolders() = default;
  MadeFolders(const MadeFolders&) = delete;
  MadeFolders& operator=(const MadeFolders&) = delete;
  ~MadeFolders();

  /// How often to remake a folder that other writers keep removing, before giving up.
  static constexpr int most_remakings = 16;

  /// Works like make_folders(), and remembers the folders that it makes.
  void make(const std::string& path);
  void keep() { paths_.clear(); }

 private:
  std::vector<std::string> paths_;  ///< The outermost first.
};

/// Renames atomically. A file replaces a file at `to`, and a folder replaces an empty folder.
std::error_code try_rename(const std::string& from, const std::string& to);
/// Works like try_rename(), but throws an error that names `from`.
void rename_path(const std::string& from, const std::string& to);
/// Swaps two files or folders atomically. Returns false if the file system cannot, as NFS cannot.
bool exchange_paths(const std::string& from, const std::string& to);

enum class Placing { placed, name_taken, unsupported };
/// Renames a file atomically, unless the name `to` is taken. Some file systems cannot.
Placing rename_if_absent(const std::string& from, const std::string& to);

/// Removes a file or a link.
std::error_code try_remove_file(const std::string& path);
/// Removes a folder if it is empty.
std::error_code try_remove_folder(const std::string& path);
/// Removes a file, or a folder with all that is in it, if it exists.
void remove_tree(const std::string& path);

/// Makes the folder's list of names survive a power cut.
void sync_folder(const std::string& path);

}  // namespace omnizarr
