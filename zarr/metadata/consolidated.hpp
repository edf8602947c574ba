// Consolidated metadata: a group's copy of the documents of every node below it. v2 keeps it in
// `.zmetadata`, v3 in the group's own `zarr.json`.
#pragma once

#include <map>
#include <memory>
#include <set>

#include "core/json_outline.hpp"
#include "zarr/metadata/copy_list.hpp"
#include "zarr/store/location.hpp"

namespace omnizarr {

class Consolidated {
 public:
  /// A document's text by its key in the store.
  using Documents = std::map<std::string, std::string, std::less<>>;

  /// The same, as slices of the document that holds them.
  using SharedDocuments = std::map<std::string, Bytes, std::less<>>;

  Consolidated(SharedDocuments documents, CheckedValues large_values)
      : documents_(std::move(documents)), large_values_(std::move(large_values)) {}

  /// Returns the consolidated metadata of the group whose metadata document is `document`, or null
  /// if it has none.
  static std::shared_ptr<const Consolidated> of_group(const Location& group, Format format,
                                                      std::string_view document);
  /// Saves checking a v3 document again. Its outline must have the member for the copies.
  static std::shared_ptr<const Consolidated> of_group(const Location& group, Format format,
                                                      const JsonOutline& document);

  const SharedDocuments& documents() const { return documents_; }
  /// See JsonOutline::large_values().
  const CheckedValues& large_values() const { return large_values_; }
  std::optional<Bytes> find(std::string_view key) const;
  /// The names directly below `prefix` that have documents in or below them.
  std::vector<std::string> folders_in(std::string_view prefix) const;

 private:
  SharedDocuments documents_;
  CheckedValues large_values_;
};

/// Writes or rewrites the consolidated metadata of a group. Returns how many documents it holds.
std::size_t write_consolidated(const Location& group, Format format, bool durable);

/// Returns the name of the document that holds the copies.
std::string_view consolidated_holder_name(Format format);

/// These add the documents that the store has of one node, and of a node and all below it.
void collect_node(const Location& node, Format format, Consolidated::Documents& documents);
void collect_tree(const Location& node, Format format, Consolidated::Documents& documents);

/// Lets `remove` take copies out of a group's consolidated metadata, and adds those that `collect`
/// gives. Does nothing if the group has none. `collect` runs after the holder has been read, and
/// again if another writer gets in between, so whoever puts last has seen every change.
void edit_copies(const Location& group, Format format, bool durable,
                 FunctionRef<void(CopyList&)> remove,
                 FunctionRef<void(Consolidated::Documents&)> collect);

/// Brings up to date the copies that `group` has of the documents at `keys`, and no others.
void refresh_copies(const Location& group, Format format, const std::set<std::string>& keys,
                    bool durable);

}  // namespace omnizarr
