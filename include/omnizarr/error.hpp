#pragma once

#include <memory>
#include <stdexcept>
#include <string>

#include "omnizarr/export.hpp"

namespace omnizarr {

/// The kind of a failure. Later releases may add kinds; these keep their values.
enum class Errc {
  invalid_argument = 1,  ///< The arguments or the call itself are invalid.
  not_found = 2,         ///< There is no such array, group or file.
  already_exists = 3,    ///< The destination already exists.
  invalid_metadata = 4,  ///< A metadata document is damaged or breaks the spec.
  corrupt_data = 5,      ///< A chunk or shard is damaged.
  unsupported = 6,       ///< An unknown codec, type, grid or extension, or a missing component.
  limit_exceeded = 7,    ///< A documented limit was exceeded.
  read_only = 8,         ///< The handle, the store or the format cannot be written.
  io = 9,                ///< The store failed.
  conflict = 10,         ///< Another writer changed the array, or kept winning a race to write.
  cancelled = 11,        ///< A stop was requested.
  out_of_range = 12,     ///< A value does not fit the type that it must be converted to.
};

/// More about a failure than its Errc says. Later releases may add details; these keep their
/// values.
enum class ErrorDetail {
  none = 0,
  /// The store refuses access to a key, and does not reveal whether the key exists. omnizarr treats
  /// such a key as absent in the folders above a node, and tries a node's other documents.
  access_denied = 1,
  /// The key cannot exist, because the way to it leads through a file or a dangling link. That is
  /// an error for a chunk, whereas a metadata document counts as absent.
  broken_path = 2,
};

/// The only exception type that omnizarr throws, apart from std::bad_alloc. what() returns "key:
/// pointer: cause", omitting the parts that are empty.
class OMNIZARR_EXPORT Error : public std::runtime_error {
 public:
  Error(Errc code, std::string cause, std::string key = {}, std::string pointer = {});
  Error(Errc code, std::string cause, std::string key, std::string pointer, ErrorDetail detail);

  Errc code() const noexcept;
  ErrorDetail detail() const noexcept;
  /// What was found and what was expected.
  const std::string& cause() const noexcept;
  /// The path or URL of the chunk or document at fault, or "".
  const std::string& key() const noexcept;
  /// The JSON pointer to the member at fault, or "".
  const std::string& pointer() const noexcept;

 private:
  struct Parts;
  std::shared_ptr<const Parts> parts_;
};

}  // namespace omnizarr
