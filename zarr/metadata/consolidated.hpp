// Consolidated metadata: a group's copy of the documents of every node below it. v2 keeps it in
// `.zmetadata`, v3 in the group's own `zarr.json`.
#pragma once

#include <map>
#include <memory>
#include <set>

#include "zarr/store/location.hpp"

namespace omnizarr {

class Consolidated {
 public:
  /// A document's text by its key in the store.
  using Documents = std::map<std::string, std::string, std::less<>>;

  explicit Consolidated(Documents documents) : documents_(std::move(documents)) {}

  /// That of the group whose metadata document is `document`, or null if it has none.
  static std::shared_ptr<const Consolidated> of_group(const Location& group, Format format,
                                                      std::string_view document);
  /// What it should be, from the documents in the store at and below `node`.
  static Consolidated collect(const Location& node, Format format);

  const Documents& documents() const { return documents_; }
  std::optional<std::string> find(std::string_view key) const;
  /// The names directly below `prefix` that have documents in or below them.
  std::vector<std::string> folders_in(std::string_view prefix) const;

 private:
  Documents documents_;
};

/// Writes or rewrites the consolidated metadata of a group. Returns how many documents it holds.
std::size_t consolidate(const Location& group, Format format, bool durable);

enum class Changed { node, node_and_below };

/// Brings up to date every consolidated copy, at `node` or above it, of what has changed there.
void refresh_consolidated(const Location& node, Format format, Changed changed, bool durable);

/// Brings up to date the copies that `group` has of the documents at `keys`, and no others.
void refresh_copies(const Location& group, Format format, const std::set<std::string>& keys,
                    bool durable);

}  // namespace omnizarr
