#include "zarr/zip/zip_suspects.hpp"

#include <map>
#include <unordered_set>

#include "core/document_names.hpp"
#include "zarr/zip/zip_names.hpp"

namespace omnizarr {
namespace {

using FolderSet = std::unordered_set<std::string_view>;

/// Returns "a/b/" for "a/b/c" and for "a/b/c/".
std::string_view folder_holding(std::string_view key) {
  return key.substr(0, key.substr(0, key.size() - 1).rfind('/') + 1);
}

/// The key of a chunk, taken apart.
struct ChunkName {
  std::string_view array;
  /// What follows the array's folder, without its digits: "c//" for "c/12/3".
  std::string form;
  std::vector<std::string_view> indices;
};

/// Returns whether `key` is that of a chunk in one of the folders `nodes`.
bool parse_chunk_name(std::string_view key, const FolderSet& nodes, ChunkName& chunk) {
  constexpr int most_segments = 64;
  chunk.array = folder_holding(key);
  for (int segments = 1; !nodes.contains(chunk.array); ++segments) {
    if (chunk.array.empty() || segments == most_segments) return false;
    chunk.array = folder_holding(chunk.array);
  }
  key.remove_prefix(chunk.array.size());
  chunk.form.clear();
  chunk.indices.clear();
  if (key == "c") return true;
  if (key.starts_with("c/") || key.starts_with("c.")) {
    chunk.form = key.substr(0, 2);
    key.remove_prefix(2);
  }
  while (true) {
    const auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
    const std::string_view index(key.begin(), std::find_if_not(key.begin(), key.end(), is_digit));
    if (index.empty() || (index.size() > 1 && index[0] == '0')) return false;
    chunk.indices.push_back(index);
    if (index.size() == key.size()) return true;
    const char separator = key[index.size()];
    if (separator != '/' && separator != '.') return false;
    chunk.form += separator;
    key.remove_prefix(index.size() + 1);
  }
}

/// The chunks of one array whose keys have the same form.
struct ChunkFamily {
  /// The greatest index along an axis, and its entry if only one has it.
  struct Greatest {
    std::string_view index{};
    std::optional<std::size_t> sole_entry{};
  };

  void add(const ChunkName& chunk, std::size_t entry) {
    ++count;
    last_entry = entry;
    axes.resize(chunk.indices.size());
    for (std::size_t axis = 0; axis < axes.size(); ++axis) {
      const std::string_view index = chunk.indices[axis];
      Greatest& greatest = axes[axis];
      if (index == greatest.index) {
        greatest.sole_entry.reset();
      } else if (std::pair(index.size(), index) >
                 std::pair(greatest.index.size(), greatest.index)) {
        greatest = {index, entry};
      }
    }
  }

  std::size_t count = 0;
  std::size_t last_entry = 0;
  std::vector<Greatest> axes;
};

/// Whether archives commonly have such an entry, though it is neither a node's document nor a
/// chunk.
bool is_usual_companion(std::string_view key, const ZipEntry& entry, const FolderSet& nodes) {
  if (is_zip_folder(key)) return entry.size == 0;
  const std::string_view name = key.substr(key.rfind('/') + 1);
  if (key.starts_with(macos_folder) || is_macos_file(name)) return true;
  return (name == v2_attributes_name || name == v2_consolidated_name) &&
         nodes.contains(folder_holding(key));
}

/// The entries whose keys are not just the stored names, since those are in code page 437 or have a
/// segment such as ".". Damage can cause that. If most names are so, it is the writer's habit.
ZipPositions respelled_entries(const NamedZipEntries& entries) {
  ZipPositions found;
  for (std::size_t i = 0; i < entries.size(); ++i) {
    const auto& [key, entry] = entries[i];
    if (zip_name_digest(key) != entry.listing->stored_name_digest) found.push_back(i);
  }
  return found.size() > entries.size() / 2 ? ZipPositions() : found;
}

}  // namespace

ZipSuspects find_zip_suspects(const NamedZipEntries& entries) {
  FolderSet nodes;
  for (const auto& [key, entry] : entries) {
    if (is_node_document(key)) nodes.insert(folder_holding(key));
  }

  ZipSuspects suspects{respelled_entries(entries), {}};
  std::map<std::string_view, ZipPositions> by_folder;
  std::map<std::string_view, std::map<std::string, ChunkFamily>> arrays;
  ChunkName chunk;
  for (std::size_t i = 0; i < entries.size(); ++i) {
    const auto& [key, entry] = entries[i];
    const bool is_repeated = (i > 0 && entries[i - 1].first == key) ||
                             (i + 1 < entries.size() && entries[i + 1].first == key);
    if (is_node_document(key)) {
      if (is_repeated) by_folder[folder_holding(folder_holding(key))].push_back(i);
    } else if (parse_chunk_name(key, nodes, chunk)) {
      if (is_repeated) by_folder[chunk.array].push_back(i);
      arrays[chunk.array][chunk.form].add(chunk, i);
    } else if (!is_usual_companion(key, entry, nodes)) {
      suspects.strays.push_back(i);
    }
  }

  for (const auto& [array, families] : arrays) {
    ZipPositions& of_array = by_folder[array];
    for (const auto& [form, family] : families) {
      if (family.count == 1 && families.size() > 1) suspects.strays.push_back(family.last_entry);
      for (const ChunkFamily::Greatest& greatest : family.axes) {
        if (greatest.sole_entry) of_array.insert(of_array.begin(), *greatest.sole_entry);
      }
    }
  }
  for (auto& [folder, positions] : by_folder) {
    suspects.by_folder.emplace_back(folder, std::move(positions));
  }
  return suspects;
}

}  // namespace omnizarr
