// Editing and composing JSON as text. An edit leaves the members that it does not touch as they
// were: their order, their NaNs, and their integers beyond 64 bits.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/json_scanner.hpp"

namespace omnizarr {

/// The members of a JSON object in order, each with the text of its value.
class ObjectText {
 public:
  struct Member {
    std::string name;
    std::string value;
  };

  ObjectText() = default;
  /// `text` must have passed parse_json. Throws Errc::invalid_metadata if it is not an object.
  explicit ObjectText(std::string_view text);

  const std::vector<Member>& members() const { return members_; }
  std::optional<std::string> get(std::string_view name) const;
  /// `value` is JSON text. A new member goes last.
  ObjectText& set(std::string_view name, std::string value);
  /// Appends a member without searching, so the name must be new.
  ObjectText& add(std::string name, std::string value);
  /// Sets every member of `changes`.
  ObjectText& update(const ObjectText& changes);
  ObjectText& remove(std::string_view name);
  ObjectText& remove_all(const std::vector<std::string>& names);

  /// Returns the text with one member per line, indented for an object that is `depth` levels deep.
  std::string text(int depth = 0) const;
  /// Returns the text on one line, provided that no value has a line break.
  std::string line() const;

 private:
  std::vector<Member> members_;
};

/// A v3 extension object, on one line.
std::string extension_text(std::string_view name, const ObjectText& configuration);

/// Escapes all characters that are not ASCII, because some readers accept no others.
std::string escape_non_ascii(std::string_view text);

/// A JSON list of values that are given as text.
std::string list_text(const std::vector<std::string>& items);
/// A JSON list with a string or null for each axis.
std::string dimension_names_text(const std::vector<std::optional<std::string>>& names);

}  // namespace omnizarr
