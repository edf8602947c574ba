// What the rest of the library knows of the stores in zarr/remote/, which is an optional component.
#pragma once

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
  /// Copies keys below `from` to the same names below `to`, within the server.
  virtual void copy_where(const std::string& from, const std::string& to, KeyTest is_wanted) = 0;
  virtual void erase_where(const std::string& prefix, KeyTest is_unwanted) = 0;
};

inline bool is_object_store(const Store& store) {
  return dynamic_cast<const ObjectStore*>(&store) != nullptr;
}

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
