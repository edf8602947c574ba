#include "tools/cli/python_literal.hpp"

#include <charconv>

#include "core/error.hpp"
#include "core/json.hpp"
#include "core/text.hpp"

namespace omnizarr::cli {
namespace {

/// Removes the escape sequence that follows a backslash from the front of `rest`, and returns the
/// text that it stands for.
std::string take_escape(std::string_view& rest) {
  const char kind = rest[0];
  const std::size_t digits = kind == 'x' ? 2 : kind == 'u' ? 4 : kind == 'U' ? 8 : 0;
  const std::string_view hex = rest.substr(1, digits);
  rest.remove_prefix(1 + hex.size());
  if (digits == 0) return {kind == 'n' ? '\n' : kind == 't' ? '\t' : kind == 'r' ? '\r' : kind};
  std::uint32_t code = 0;
  std::from_chars(hex.data(), hex.data() + hex.size(), code, 16);
  return to_utf8(std::u32string(1, code));
}

std::string take_string(std::string_view& rest) {
  const char quote = rest[0];
  std::string text;
  for (rest.remove_prefix(1); !rest.empty();) {
    const char next = rest[0];
    rest.remove_prefix(1);
    if (next == quote) return text;
    text += next == '\\' && !rest.empty() ? take_escape(rest) : std::string(1, next);
  }
  fail(Errc::corrupt_data, "a string in the header has no end");
}

}  // namespace

std::string python_literal_to_json(std::string_view literal) {
  std::string json;
  while (!literal.empty()) {
    const char next = literal[0];
    if (next == '\'' || next == '"') {
      json += quote_json(take_string(literal));
      continue;
    }
    if (literal.starts_with("None")) {
      json += "null";
      literal.remove_prefix(4);
      continue;
    }
    literal.remove_prefix(1);
    if ((next == ')' || next == ']' || next == '}') && json.ends_with(',')) json.pop_back();
    // Python 2 marked long integers with an L, and text with a u.
    const bool is_mark = next == 'L' || (next == 'u' && literal.starts_with('\''));
    if (next == ' ' || next == '\n' || is_mark) continue;
    json += next == '(' ? '[' : next == ')' ? ']' : next == 'T' ? 't' : next == 'F' ? 'f' : next;
  }
  return json;
}

std::string python_string(std::string_view text) {
  std::string literal = "'";
  for (const char32_t code : to_utf32(text).value_or(U"")) {
    const bool is_plain = code >= ' ' && code <= '~' && code != '\'' && code != '\\';
    literal += is_plain ? std::string(1, static_cast<char>(code))
                        : fmt::format("\\U{:08x}", static_cast<std::uint32_t>(code));
  }
  return literal + "'";
}

}  // namespace omnizarr::cli
