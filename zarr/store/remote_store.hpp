// What the rest of the library knows of the stores in zarr/remote/, which is an optional component.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "core/function_ref.hpp"
#include "omnizarr/error.hpp"
#include "omnizarr/store.hpp"

namespace omnizarr {

/// A remote store that does for many keys at once what would take a request per key or folder.
class ObjectStore : public Store {
 public:
  /// Is given a key without the prefix.
  using KeyTest = FunctionRef<bool(std::string_view)>;
  /// Copies keys below `from` to the same names below `to`, within the server if it can.
  virtual void copy_where(const std::string& from, const std::string& to, KeyTest is_wanted) = 0;
  /// Throws unless keys can be copied to the prefix `to`, created there with `if_absent`, and
  /// erased there. It tries that with a scratch copy of `key`, which must be small.
  virtual void rehearse_copy(const std::string& key, const std::string& to) = 0;
  virtual void erase_where(const std::string& prefix, KeyTest is_unwanted) = 0;
  /// Services on a file system, such as SeaweedFS, keep a folder after its last key has gone, and
  /// then refuse a key of that name. This removes such folders.
  virtual void erase_empty_folders(const std::set<std::string>& prefixes) = 0;
};

inline const ObjectStore* as_object_store(const Store& store) {
  return dynamic_cast<const ObjectStore*>(&store);
}

inline bool is_object_store(const Store& store) { return as_object_store(store) != nullptr; }

}  // namespace omnizarr
