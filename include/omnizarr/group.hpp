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

/// A handle to a stored group. Cheap to copy; any thread may call any member. A `name` may be a
/// path such as "a/b/c", and what it opens has this handle's options.
class Group {
 public:
  /// The path or URL, as messages show it.
  std::string path() const;
  Format format() const;
  std::vector<Quirk> quirks() const;

  nlohmann::json attributes() const;
  /// As Array::update_attributes.
  void update_attributes(const nlohmann::json& changes,
                         const std::vector<std::string>& removed = {}) const;

  /// Sorted by name. A member whose metadata is damaged is listed too; opening it gives the error.
  std::vector<Child> children() const;
  bool contains(const std::string& name) const;
  Array open_array(const std::string& name) const;
  Group open_group(const std::string& name) const;
  /// These also create the groups on the way.
  Array create_array(const std::string& name, const ArrayOptions& options) const;
  Group create_group(const std::string& name, const GroupOptions& options = {}) const;
  /// Removes an array, or a group with all that is in it.
  void erase(const std::string& name) const;

  /// Calls `edits` with another handle to this group. Changes through that handle, and through
  /// those that it opens or creates, are stored at once as usual. But consolidated metadata, which
  /// each change would otherwise rewrite, is rewritten only once: when `edits` returns or throws.
  /// The handles stay usable afterwards.
  void batch(const std::function<void(const Group&)>& edits) const;

 private:
  friend struct Access;
  struct Impl;
  explicit Group(std::shared_ptr<Impl> impl) : impl_(std::move(impl)) {}
  std::shared_ptr<Impl> impl_;
};

/// These take their paths as open_array and create_array do.
Group open_group(const std::string& path, const OpenOptions& options = {});
Group open_group(std::shared_ptr<Store> store, const std::string& path,
                 const OpenOptions& options = {});
Group create_group(const std::string& path, const GroupOptions& options = {});
Group create_group(std::shared_ptr<Store> store, const std::string& path,
                   const GroupOptions& options = {});

}  // namespace omnizarr
