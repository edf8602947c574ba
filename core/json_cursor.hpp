// Checked reading of a JSON document. Every refusal names the key and the JSON pointer. Files that
// read JSON this way need not include nlohmann/json.hpp, which is slow to compile.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/dims.hpp"
#include "core/json.hpp"
#include "core/number.hpp"

namespace omnizarr {

/// A place in a document, which may hold no value. It keeps the document alive.
class JsonCursor {
 public:
  /// Returns the root of a document. Without `quirks`, quirks are accepted but not recorded.
  static JsonCursor parse(std::string_view text, std::string_view key = {},
                          QuirkLog* quirks = nullptr);
  /// Parses `text` as a value that stands in for this one, so that errors name this place.
  JsonCursor replaced_by(std::string_view text) const;

  bool exists() const { return value_ != nullptr; }
  bool is_null() const;
  bool is_bool() const;
  bool is_number() const;
  /// A number with no fraction or exponent that fits 64 bits, signed or not.
  bool is_integer() const;
  bool is_string() const;
  bool is_list() const;
  bool is_object() const;
  /// Whether the value is the string `text`.
  bool is(std::string_view text) const;

  /// A member, which may not exist. This value must be an object, or not exist.
  JsonCursor operator[](std::string_view name) const;
  /// Works like operator[], but notes a `null` as a quirk and treats it as absent.
  JsonCursor optional(std::string_view name) const;

  // These refuse a value that is missing or of another type.
  bool boolean() const;
  std::int64_t integer(std::int64_t least, std::int64_t most) const;
  Number number() const;
  const std::string& string() const;
  std::vector<JsonCursor> items() const;
  std::vector<std::string> names() const;
  /// A list of at most 32 integers, none below `least`.
  Dims dims(std::int64_t least) const;
  const Json& json() const;

  /// The value as one line of JSON.
  std::string text() const;
  /// The value, shortened for a message.
  std::string shown() const;
  const std::string& pointer() const { return pointer_; }

  Error error(std::string cause, Errc code = Errc::invalid_metadata) const;
  [[noreturn]] void refuse(std::string cause, Errc code = Errc::invalid_metadata) const;
  /// Refuses with "found X, expected <what>".
  [[noreturn]] void expected(std::string_view what) const;
  /// Notes a quirk at this place; see QuirkLog::note.
  void tolerate(QuirkId id, std::string_view found) const;

  /// Runs `action`. An Error that it throws is given this place, unless it has a place already.
  template <class Action>
  decltype(auto) placing_errors(Action&& action) const {
    try {
      return action();
    } catch (const Error& thrown) {
      if (!thrown.key().empty() || !thrown.pointer().empty()) throw;
      const bool is_callers = thrown.code() == Errc::invalid_argument;
      refuse(thrown.cause(), is_callers ? Errc::invalid_metadata : thrown.code());
    }
  }

 private:
  struct Document;
  JsonCursor(std::shared_ptr<const Document> document, const Json* value, std::string pointer)
      : document_(std::move(document)), value_(value), pointer_(std::move(pointer)) {}

  std::shared_ptr<const Document> document_;
  const Json* value_;
  std::string pointer_;
};

}  // namespace omnizarr
