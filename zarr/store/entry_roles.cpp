#include "zarr/store/entry_roles.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <vector>

#include "core/document_names.hpp"
#include "core/os/status.hpp"
#include "core/text.hpp"
#include "zarr/store/links.hpp"

namespace omnizarr {
namespace {

constexpr auto litter_names = std::to_array<std::string_view>(
    {".DS_Store", "__MACOSX", ".AppleDouble", ".Spotlight-V100", ".fseventsd", ".Trashes",
     ".TemporaryItems", "Thumbs.db", "ehthumbs.db", "desktop.ini", "Desktop.ini", "$RECYCLE.BIN",
     ".directory", "@eaDir", ".ipynb_checkpoints", "__pycache__"});
constexpr auto litter_starts =
    std::to_array<std::string_view>({"._", ".nfs", ".fuse_hidden", ".Trash-", ".~lock.", ".#"});
/// zarr-python writes a value to *.partial first, and tensorstore to *.__lock. Hadoop marks a
/// folder in a bucket with *_$folder$.
constexpr auto litter_endings = std::to_array<std::string_view>(
    {"~", ".swp", ".swo", ".partial", ".__lock", ":Zone.Identifier", "_$folder$"});
constexpr auto history_names = std::to_array<std::string_view>({".git", ".hg", ".svn", ".datalad"});

bool is_litter_name(std::string_view name) {
  return std::ranges::count(litter_names, name) != 0 ||
         std::ranges::any_of(litter_starts, [&](auto start) { return name.starts_with(start); }) ||
         std::ranges::any_of(litter_endings, [&](auto end) { return name.ends_with(end); });
}

bool is_named_as_chunk(std::string_view name) {
  if (name.starts_with("c.")) name.remove_prefix(2);
  return name == "c" || (!name.empty() && name[0] != '.' &&
                         name.find_first_not_of("0123456789.") == std::string_view::npos);
}

EntryRole role_of_name(std::string_view name) {
  if (is_temporary_name(name)) return EntryRole::temporary;
  if (is_document_name(name)) return EntryRole::document;
  if (is_litter_name(name)) return EntryRole::litter;
  if (std::ranges::count(history_names, name) != 0) return EntryRole::history;
  return is_named_as_chunk(name) ? EntryRole::chunk : EntryRole::sidecar;
}

/// A listing gives the size 0 to whatever is neither a file nor a folder.
bool is_special_file(const Location& folder, const StoreEntry& entry) {
  if (entry.is_prefix || entry.size != 0) return false;
  const std::optional<std::string> path = local_folder(folder);
  if (!path) return false;
  const std::optional<FileStatus> status = status_of(*path + "/" + entry.name);
  return !status || !status->is_regular();
}

}  // namespace

EntryRole role_of(const Location& folder, const StoreEntry& entry) {
  const EntryRole role = role_of_name(entry.name);
  const bool is_unusable = role == EntryRole::document
                               ? entry.is_prefix
                               : role == EntryRole::sidecar && is_special_file(folder, entry);
  return is_unusable ? EntryRole::unusable : role;
}

bool is_stray_in_array(std::string_view key) {
  const std::vector<std::string_view> segments = split(key, '/');
  if (is_named_as_chunk(segments.front())) return true;
  for (const std::string_view segment : segments) {
    const EntryRole role = role_of_name(segment);
    if (role == EntryRole::history) return false;
    if (role == EntryRole::document) return segments.size() > 1;
    if (role == EntryRole::litter || role == EntryRole::temporary) return true;
  }
  return false;
}

bool is_never_member(std::string_view name) {
  return is_temporary_name(name) || is_document_name(name) || name == "__MACOSX";
}

}  // namespace omnizarr
