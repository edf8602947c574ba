#include "codecs/settings.hpp"

#include <algorithm>

#include "core/error.hpp"

namespace omnizarr {
namespace {

std::optional<std::size_t> position_of(const JsonCursor& setting, Settings::Choices choices) {
  const auto* found = std::find_if(choices.begin(), choices.end(),
                                   [&](std::string_view choice) { return setting.is(choice); });
  if (found == choices.end()) return std::nullopt;
  return static_cast<std::size_t>(found - choices.begin());
}

std::string one_of(Settings::Choices choices) {
  std::string text;
  for (const std::string_view choice : choices) {
    text += (text.empty() ? "one of " : ", ") + quote_json(choice);
  }
  return text;
}

}  // namespace

JsonCursor Settings::take(std::string_view name) {
  known_.emplace(name);
  return object_[name];
}

JsonCursor Settings::optional(std::string_view name) {
  known_.emplace(name);
  return object_.optional(name);
}

JsonCursor Settings::unquoted(const JsonCursor& setting) {
  if (!setting.is_string()) return setting;
  std::optional<JsonCursor> number;
  try {
    number = setting.replaced_by(setting.string());
  } catch (const Error&) {
    return setting;
  }
  if (!number->is_number()) return setting;
  setting.tolerate(QuirkId::codec_quoted_number, setting.shown() + " is a number in quotes");
  return *number;
}

std::int64_t Settings::integer(std::string_view name, std::int64_t least, std::int64_t most,
                               std::optional<std::int64_t> fallback) {
  const JsonCursor setting = unquoted(take(name));
  const std::int64_t value =
      !setting.exists() && fallback ? *fallback : setting.integer(least, most);
  record(name, std::to_string(value));
  return value;
}

Number Settings::number(std::string_view name) {
  const JsonCursor setting = unquoted(take(name));
  const Number value = setting.number();
  record(name, setting.text());
  return value;
}

std::size_t Settings::choice(std::string_view name, Choices choices,
                             std::optional<std::size_t> fallback) {
  const JsonCursor setting = take(name);
  const auto position = setting.exists() ? position_of(setting, choices) : fallback;
  if (!position) setting.expected(one_of(choices));
  record(name, quote_json(choices.begin()[*position]));
  return *position;
}

JsonCursor Settings::value(std::string_view name) {
  JsonCursor setting = take(name);
  if (setting.exists()) record(name, setting.text());
  return setting;
}

void Settings::odd_hint(const JsonCursor& hint, std::string_view expected) const {
  if (!hint.exists() && !hints_required_) return;
  hint.tolerate(QuirkId::codec_odd_setting,
                fmt::format("found {}, expected {}", hint.shown(), expected));
}

std::int64_t Settings::integer_hint(std::string_view name, std::int64_t least, std::int64_t most,
                                    std::int64_t fallback) {
  const JsonCursor hint = unquoted(take(name));
  const bool valid = hint.is_integer() && hint.number() >= least && hint.number() <= most;
  if (!valid) odd_hint(hint, fmt::format("an integer from {} to {}", least, most));
  const std::int64_t value = valid ? hint.integer(least, most) : fallback;
  record(name, std::to_string(value));
  return value;
}

std::size_t Settings::choice_hint(std::string_view name, Choices choices, std::size_t fallback) {
  const JsonCursor hint = take(name);
  const auto position = position_of(hint, choices);
  if (!position) odd_hint(hint, one_of(choices));
  record(name, quote_json(choices.begin()[position.value_or(fallback)]));
  return position.value_or(fallback);
}

std::vector<JsonCursor> Settings::unknown() const {
  std::vector<JsonCursor> unknown;
  if (!object_.exists()) return unknown;
  for (const std::string& name : object_.names()) {
    if (!known_.contains(name)) unknown.push_back(object_[name]);
  }
  return unknown;
}

void Settings::refuse_unknown() const {
  for (const JsonCursor& setting : unknown()) setting.refuse("unknown setting", Errc::unsupported);
}

}  // namespace omnizarr
