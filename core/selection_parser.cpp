// NumPy's syntax for a selection. Time and memory are linear in the text, and lists do not nest.
#include "core/error.hpp"
#include "core/json.hpp"
#include "core/text.hpp"
#include "omnizarr/selection.hpp"

namespace omnizarr {
namespace {

std::optional<std::int64_t> parse_bound(std::string_view text, std::string_view entry) {
  text = trim(text);
  if (text.empty()) return std::nullopt;
  const auto value = parse_integer(text.starts_with('+') ? text.substr(1) : text);
  if (!value) {
    fail(Errc::invalid_argument,
         "{} is not a position, a start:stop:step of 64-bit integers, or ...", quote_json(entry));
  }
  return value;
}

Index parse_position_list(std::string_view entry) {
  if (!entry.ends_with(']'))
    fail(Errc::invalid_argument, "the list {} does not end in ]", quote_json(entry));
  std::string_view items = trim(entry.substr(1, entry.size() - 2));
  if (items.size() > 1 && items.ends_with(',')) items.remove_suffix(1);
  std::vector<std::int64_t> positions;
  if (items.empty()) return Index::list(std::move(positions));
  for (const std::string_view item : split(items, ',')) {
    const std::string_view text = trim(item);
    const auto value = parse_integer(text.starts_with('+') ? text.substr(1) : text);
    if (!value) {
      fail(Errc::invalid_argument, "found {} in a list, expected a 64-bit integer",
           quote_json(text));
    }
    positions.push_back(*value);
  }
  return Index::list(std::move(positions));
}

Index parse_index(std::string_view entry) {
  if (entry == "...") return ellipsis;
  if (entry.starts_with('[')) return parse_position_list(entry);
  const std::vector<std::string_view> parts = split(entry, ':');
  if (entry.empty() || parts.size() > 3) {
    fail(Errc::invalid_argument, "{} is not a position, a start:stop:step, or ...",
         quote_json(entry));
  }
  const std::optional<std::int64_t> start = parse_bound(parts[0], entry);
  if (parts.size() == 1) return start.value_or(0);
  return range(start, parse_bound(parts[1], entry),
               parts.size() == 3 ? parse_bound(parts[2], entry).value_or(1) : 1);
}

/// Whether the text starts with a bracket that its last character closes.
bool is_in_brackets(std::string_view text) {
  if (!text.starts_with('[')) return false;
  std::size_t depth = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '[') ++depth;
    if (text[at] == ']' && --depth == 0) return at + 1 == text.size();
  }
  return false;
}

}  // namespace

Selection parse_selection(std::string_view text) {
  text = trim(text);
  if (is_in_brackets(text) || text == "()") text = trim(text.substr(1, text.size() - 2));
  if (text.size() > 1 && text.ends_with(',')) text.remove_suffix(1);
  Selection selection;
  if (text.empty()) return selection;
  for (;;) {
    const std::size_t comma = text.find(',', trim(text).starts_with('[') ? text.find(']') : 0);
    selection.push_back(parse_index(trim(text.substr(0, comma))));
    if (comma == std::string_view::npos) return selection;
    text.remove_prefix(comma + 1);
  }
}

}  // namespace omnizarr
