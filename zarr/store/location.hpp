// A place in a store, and how messages show it.
#pragma once

#include <optional>
#include <vector>

#include "core/quirks.hpp"
#include "core/url_text.hpp"
#include "omnizarr/options.hpp"
#include "omnizarr/store.hpp"

namespace omnizarr {

class ChangeBatch;

/// The folder of an array or group.
struct Location {
  /// A quirk of the store itself, which each node in it reports.
  struct StoreQuirk {
    QuirkId id;
    std::string found;
  };

  std::shared_ptr<Store> store;
  std::string prefix;  ///< "" or "a/b/".
  std::string shown;   ///< The path as the user spelled it, with no slash at its end.
  /// The length of the prefix of the hierarchy's root, if the caller has said where that is.
  std::optional<std::size_t> root_length{};
  std::vector<StoreQuirk> quirks{};
  /// If not null, it collects the changes that consolidated metadata has yet to follow.
  std::shared_ptr<ChangeBatch> batch{};
  /// Within a node that is being built, the length of that node's prefix. Otherwise 0.
  std::size_t staged_length = 0;

  std::string key(std::string_view name) const { return prefix + std::string(name); }
  /// Returns a key below the folder, as messages show it.
  std::string show(std::string_view name) const;
  /// Returns the last segment, or "" at the store's root.
  std::string name() const;
  /// `path` is one or more segments; see normalized_path.
  Location child(std::string_view path) const;
  /// Returns nothing at the store's root, and at the top of a node that is being staged.
  std::optional<Location> parent() const;
};

/// Returns `path` without its leading, trailing and repeated slashes. Throws Errc::invalid_argument
/// for a segment of "." or "..".
std::string normalized_path(std::string_view path);

std::string without_end_slashes(std::string path);

/// The folder at a local path, in a store at the root of the file system, so that the groups above
/// the folder can be reached.
Location local_location(const std::string& path, std::string shown);

/// The folder of a node that is being built. It is the root of a hierarchy of its own, so that no
/// change within it reaches the groups above it.
Location staged_location(std::shared_ptr<Store> store, const std::string& prefix,
                         std::string shown);

/// Returns `location` with the Store::quirks() of its store, and below a zip file's top folder.
Location with_store_quirks(Location location);

}  // namespace omnizarr
