// What the rest of the library knows of the stores in zarr/remote/, which is an optional component.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "core/function_ref.hpp"
#include "omnizarr/error.hpp"
#include "omnizarr/store.hpp"

namespace omnizarr {

/// A store whose every call is a request. Its traits() may send one too, the first time, to learn
/// whether listing is permitted.
class RemoteStore : public Store {
 public:
  /// StoreTraits::concurrent_requests, with no request.
  virtual unsigned concurrent_requests() const = 0;
};

/// A remote store that does for many keys at once what would take a request per key or folder.
class ObjectStore : public RemoteStore {
 public:
  /// As walk_keys.
  virtual void walk(const std::string& prefix,
                    FunctionRef<bool(const std::string&, std::uint64_t)> visit) const = 0;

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

  /// Whether an erase of `key` checks `if_version` in the same step. Otherwise it checks first, and
  /// would erase a value that another writer puts in between.
  virtual bool erases_atomically(std::string_view key) const = 0;
  /// Whether a put of `key` may have `if_version`. Otherwise such a put throws.
  virtual bool can_edit(std::string_view key) const = 0;
};

inline const ObjectStore* as_object_store(const Store& store) {
  return dynamic_cast<const ObjectStore*>(&store);
}

inline bool is_object_store(const Store& store) { return as_object_store(store) != nullptr; }

/// For those who only read, and so need not learn whether the store can be listed.
inline unsigned concurrent_requests_of(const Store& store) {
  const auto* remote = dynamic_cast<const RemoteStore*>(&store);
  return remote != nullptr ? remote->concurrent_requests() : store.traits().concurrent_requests;
}

/// How the cause begins of an error that says: this key is either forbidden or absent.
inline constexpr std::string_view forbidden_cause = "status 403 (access denied)";

inline bool is_forbidden(const Error& error) {
  return error.code() == Errc::io && error.cause().starts_with(forbidden_cause);
}

}  // namespace omnizarr
