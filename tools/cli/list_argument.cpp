#include "tools/cli/list_argument.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "core/json_cursor.hpp"
#include "core/text.hpp"
#include "tools/cli/python_literal.hpp"

namespace omnizarr::cli {
namespace {

using ListItems = std::vector<std::optional<std::string>>;

/// Whether the bracket that starts `text` is closed by its last character, unlike in "(a),(b)".
bool is_bracketed(std::string_view text) {
  if (!(text.starts_with('[') && text.ends_with(']')) &&
      !(text.starts_with('(') && text.ends_with(')'))) {
    return false;
  }
  return text.find(text.back()) == text.size() - 1 ||
         text.find_first_of("\"'") != std::string_view::npos;
}

bool starts_quoted(std::string_view item) {
  item = trim(item);
  return item.starts_with('"') || item.starts_with('\'') || item.starts_with("u'");
}

/// Whether an unquoted item is complete, and not a fragment of a list in some other syntax.
bool is_whole_item(std::string_view item) {
  const auto is_balanced = [&](std::string_view pair) {
    return std::ranges::count(item, pair[0]) == std::ranges::count(item, pair[1]);
  };
  // Word processors and chat programs put curly quotes in place of straight ones.
  const bool has_curly_quote = item.starts_with("\u201C") || item.starts_with("\u2018");
  return is_balanced("[]") && is_balanced("()") && is_balanced("{}") && !has_curly_quote &&
         std::ranges::count(item, '"') % 2 == 0;
}

std::optional<ListItems> json_list_items(const std::string& json) {
  try {
    ListItems items;
    for (const JsonCursor& item : JsonCursor::parse(json).items())
      items.push_back(item.is_null() ? std::nullopt : std::optional(item.string()));
    return items;
  } catch (const Error&) {
    return std::nullopt;
  }
}

std::optional<ListItems> quoted_items(std::string_view text) {
  const std::string list = "[" + std::string(text) + "]";
  if (auto items = json_list_items(list)) return items;
  try {
    return json_list_items(python_literal_to_json(list));
  } catch (const Error&) {
    return std::nullopt;
  }
}

std::optional<ListItems> bare_items(const std::vector<std::string_view>& pieces, bool in_brackets) {
  ListItems items;
  for (const std::string_view piece : pieces) {
    const std::string_view item = trim(piece);
    if (!is_whole_item(item)) return std::nullopt;
    const bool is_nothing = item.empty() || (in_brackets && (item == "null" || item == "None"));
    items.push_back(is_nothing ? std::nullopt : std::optional<std::string>(item));
  }
  // Python ends a tuple of one item with a comma.
  if (in_brackets && trim(pieces.back()).empty()) items.pop_back();
  return items;
}

}  // namespace

ListItems parse_list(std::string_view text, std::string_view option) {
  if (!is_utf8(text)) fail(Errc::invalid_argument, "{}: the text is not UTF-8", option);
  std::string_view inner = trim(text);
  if (inner.empty()) return {};
  const bool in_brackets = is_bracketed(inner);
  if (in_brackets) inner = inner.substr(1, inner.size() - 2);
  const std::vector<std::string_view> pieces = split(inner, ',');
  const std::optional<ListItems> items = std::ranges::any_of(pieces, starts_quoted)
                                             ? quoted_items(inner)
                                             : bare_items(pieces, in_brackets);
  if (!items) {
    fail(Errc::invalid_argument,
         "{}: found {}, expected items between commas or a JSON list; check its brackets and "
         "quotes",
         option, text);
  }
  return *items;
}

}  // namespace omnizarr::cli
