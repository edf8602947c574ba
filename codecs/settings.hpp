// Reading a codec's settings. What is read is also recorded, defaults included, and that record is
// the configuration that omnizarr writes.
#pragma once

#include <initializer_list>
#include <optional>
#include <set>
#include <string>

#include "core/json_cursor.hpp"
#include "core/json_text.hpp"

namespace omnizarr {

class Settings {
 public:
  using Choices = std::initializer_list<std::string_view>;

  /// `object` may not exist. If `hints_required`, a missing hint is a quirk.
  Settings(JsonCursor object, bool hints_required)
      : object_(std::move(object)), hints_required_(hints_required) {}

  // Settings that decoding depends on. An invalid one is refused, and so is a missing one that has
  // no `fallback`. Numbers may be in quotes.
  std::int64_t integer(std::string_view name, std::int64_t least, std::int64_t most,
                       std::optional<std::int64_t> fallback = {});
  Number number(std::string_view name);
  /// Returns the position of the setting among `choices`.
  std::size_t choice(std::string_view name, Choices choices,
                     std::optional<std::size_t> fallback = {});
  /// Any other setting, which may not exist. It is recorded as it stands.
  JsonCursor value(std::string_view name);

  // Hints: settings that only encoding needs. An invalid one is a quirk, and gives `fallback`.
  std::int64_t integer_hint(std::string_view name, std::int64_t least, std::int64_t most,
                            std::int64_t fallback);
  std::size_t choice_hint(std::string_view name, Choices choices, std::size_t fallback);
  /// Notes that a hint is invalid, or missing where it is required.
  void odd_hint(const JsonCursor& hint, std::string_view expected) const;

  /// A setting, marked as known but not recorded. A number in quotes stays a string.
  JsonCursor take(std::string_view name);
  /// Works like take(), but notes a `null` as a quirk and treats it as absent.
  JsonCursor optional(std::string_view name);
  /// A setting, neither marked nor recorded.
  JsonCursor peek(std::string_view name) const { return object_[name]; }
  /// `setting`, or the number that it holds in quotes.
  static JsonCursor unquoted(const JsonCursor& setting);
  /// Sets what is written for `name`, as JSON text.
  void record(std::string_view name, std::string text) { recorded_.set(name, std::move(text)); }

  /// The settings that were not asked for.
  std::vector<JsonCursor> unknown() const;
  /// Refuses the unknown settings, for a codec whose spec reserves all other names.
  void refuse_unknown() const;
  const ObjectText& recorded() const { return recorded_; }

 private:
  JsonCursor object_;
  bool hints_required_;
  std::set<std::string, std::less<>> known_;
  ObjectText recorded_;
};

}  // namespace omnizarr
