#pragma once

#include <functional>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

#include "omnizarr/array.hpp"

namespace omnizarr {

/// A member of a group.
struct Child {
  std::string name{};
  bool is_array = false;  ///< Otherwise it is a group.
};

/// A handle to a stored group. It is cheap to copy, and any thread may call any member. A `name`
/// may be a path such as "a/b/c". Arrays and groups opened through the handle inherit its options.
class Group {
 public:
  /// The group's path or URL, as it appears in messages.
  std::string path() const;
  Format format() const;
  std::vector<Quirk> quirks() const;

  nlohmann::json attributes() const;
  /// Works like Array::update_attributes.
  void update_attributes(const nlohmann::json& changes,
                         const std::vector<std::string>& removed = {}) const;

  /// Returns the members, sorted by name. A member whose metadata is damaged is listed too; opening
  /// it throws the error.
  std::vector<Child> children() const;
  bool contains(const std::string& name) const;
  Array open_array(const std::string& name) const;
  Group open_group(const std::string& name) const;
  /// create_array() and create_group() also create any missing intermediate groups.
  Array create_array(const std::string& name, const ArrayOptions& options) const;
  Group create_group(const std::string& name, const GroupOptions& options = {}) const;
  /// Removes an array, or a group and everything in it.
  void erase(const std::string& name) const;

  /// Calls `edits` with another handle to this group. Changes made through that handle, and through
  /// the handles that it opens or creates, are stored immediately as usual. But consolidated
  /// metadata, which each change would otherwise rewrite, is rewritten only once, when `edits`
  /// returns or throws. The handles stay usable afterwards.
  void batch(const std::function<void(const Group&)>& edits) const;

 private:
  friend struct Access;
  struct Impl;
  explicit Group(std::shared_ptr<Impl> impl) : impl_(std::move(impl)) {}
  std::shared_ptr<Impl> impl_;
};

/// open_group and create_group interpret their paths as open_array and create_array do.
Group open_group(const std::string& path, const OpenOptions& options = {});
Group open_group(std::shared_ptr<Store> store, const std::string& path,
                 const OpenOptions& options = {});
Group create_group(const std::string& path, const GroupOptions& options = {});
Group create_group(std::shared_ptr<Store> store, const std::string& path,
                   const GroupOptions& options = {});

}  // namespace omnizarr
