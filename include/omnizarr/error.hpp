#pragma once

#include <memory>
#include <stdexcept>
#include <string>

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

/// The only exception type that omnizarr throws, apart from std::bad_alloc. what() returns "key:
/// pointer: cause", omitting the parts that are empty.
class Error : public std::runtime_error {
 public:
  Error(Errc code, std::string cause, std::string key = {}, std::string pointer = {});

  Errc code() const noexcept;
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
