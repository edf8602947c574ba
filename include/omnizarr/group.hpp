#pragma once

#include <functional>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "omnizarr/array.hpp"
#include "omnizarr/export.hpp"

namespace omnizarr {

class ArrayOrGroup;

/// A member of a group.
struct Child {
  std::string name{};
  bool is_array = false;  ///< Otherwise it is a group.
};

/// A handle to a stored group. It is cheap to copy, and any thread may call any member. A `name`
/// may be a path such as "a/b/c". Arrays and groups opened through the handle inherit its options.
class OMNIZARR_EXPORT Group {
 public:
  /// The group's path or URL, as it appears in messages.
  std::string path() const;
  Format format() const;
  std::vector<Quirk> quirks() const;

  /// These four work like the members of Array that have the same names.
  nlohmann::json attributes() const;
  void update_attributes(const nlohmann::json& changes,
                         const std::vector<std::string>& removed = {}) const;
  std::string attributes_text() const;
  void update_attributes_text(std::string_view changes,
                              const std::vector<std::string>& removed = {}) const;

  /// Returns the members, sorted by name. A member whose metadata is damaged is listed too; opening
  /// it throws the error.
  std::vector<Child> children() const;
  bool contains(const std::string& name) const;
  ArrayOrGroup open(const std::string& name) const;
  Array open_array(const std::string& name) const;
  Group open_group(const std::string& name) const;
  /// create_array() and create_group() also create any missing intermediate groups.
  Array create_array(const std::string& name, const ArrayOptions& options) const;
  Group create_group(const std::string& name, const GroupOptions& options = {}) const;
  /// Removes an array, or a group and everything in it.
  void erase(const std::string& name) const;

  /// Copies the metadata of every node below the group into the group's `.zmetadata` (v2) or
  /// `zarr.json` (v3), so that a reader needs only one request. Later changes through omnizarr keep
  /// the copies up to date. Returns the number of documents copied.
  std::size_t consolidate() const;

  /// Calls `edits` with another handle to this group. Changes made through that handle, and through
  /// the handles that it opens or creates, are stored immediately as usual. But consolidated
  /// metadata, which each change would otherwise rewrite, is rewritten only once, when `edits`
  /// returns or throws. The handles stay usable afterwards.
  void batch(const std::function<void(const Group&)>& edits) const;

 private:
  friend struct Access;
  struct OMNIZARR_NO_EXPORT Impl;
  explicit Group(std::shared_ptr<Impl> impl) : impl_(std::move(impl)) {}
  std::shared_ptr<Impl> impl_;
};

/// A handle to a stored array or group, for code that takes either. It is cheap to copy, and any
/// thread may call any member. It does not interpret an array's metadata until array() is called,
/// so it also opens an array whose codec or data type is unknown.
class OMNIZARR_EXPORT ArrayOrGroup {
 public:
  /// These take the options of the given handle, and its current snapshot of the metadata.
  ArrayOrGroup(const Array& array);
  ArrayOrGroup(const Group& group);

  /// The path or URL, as it appears in messages.
  std::string path() const;
  Format format() const;
  bool is_array() const;
  /// Each call returns a new handle with the same options. It throws what open_array() or
  /// open_group() would, such as Errc::invalid_argument if the node is of the other kind.
  Array array() const;
  Group group() const;

  /// The quirks that this handle has found in the store and while reading attributes.
  std::vector<Quirk> quirks() const;
  /// These two work like the members of Array that have the same names.
  std::string attributes_text() const;
  void update_attributes_text(std::string_view changes,
                              const std::vector<std::string>& removed = {}) const;
  /// Calls Store::flush() on the store that holds the node. That finishes a zip file, and throws if
  /// it cannot be written.
  void flush() const;

 private:
  friend struct Access;
  struct OMNIZARR_NO_EXPORT Impl;
  explicit ArrayOrGroup(std::shared_ptr<Impl> impl) : impl_(std::move(impl)) {}
  std::shared_ptr<Impl> impl_;
};

/// Opens the array or group at a path or URL, or at `path` within `store`.
OMNIZARR_EXPORT ArrayOrGroup open(const std::string& path, const OpenOptions& options = {});
OMNIZARR_EXPORT ArrayOrGroup open(std::shared_ptr<Store> store, const std::string& path,
                                  const OpenOptions& options = {});

/// open_group and create_group interpret their paths as open_array and create_array do.
OMNIZARR_EXPORT Group open_group(const std::string& path, const OpenOptions& options = {});
OMNIZARR_EXPORT Group open_group(std::shared_ptr<Store> store, const std::string& path,
                                 const OpenOptions& options = {});
OMNIZARR_EXPORT Group create_group(const std::string& path, const GroupOptions& options = {});
OMNIZARR_EXPORT Group create_group(std::shared_ptr<Store> store, const std::string& path,
                                   const GroupOptions& options = {});

}  // namespace omnizarr
