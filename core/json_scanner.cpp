#include "core/json_scanner.hpp"

#include <algorithm>
#include <utility>

#include "core/byte_search.hpp"
#include "core/json_cursor.hpp"

namespace omnizarr {
namespace {

bool is_json_space(char byte) {
  return byte == ' ' || byte == '\n' || byte == '\r' || byte == '\t';
}

/// The position after the list or object that starts at `at`, or npos if it does not end.
std::size_t end_of_container(std::string_view text, std::size_t at) {
  const char* const end = text.data() + text.size();
  for (std::ptrdiff_t depth = 0;;) {
    const char* const found = find_marked(text.data() + at, end, [](ByteWord word) {
      const ByteWord braces = word | each_byte * 0x20;  // This turns brackets into braces.
      return bytes_equal(word, '"') | bytes_equal(braces, '{') | bytes_equal(braces, '}');
    });
    if (found == end) return std::string_view::npos;
    at = static_cast<std::size_t>(found - text.data());
    if (*found == '"') {
      at = end_of_json_string(text, at);
      continue;
    }
    ++at;
    depth += *found == '{' || *found == '[' ? 1 : -1;
    if (depth == 0) return at;
  }
}

}  // namespace

std::size_t end_of_json_string(std::string_view text, std::size_t quote) {
  const char* const end = text.data() + text.size();
  for (const char* at = text.data() + quote + 1;; at += 2) {
    at = find_marked(
        at, end, [](ByteWord word) { return bytes_equal(word, '"') | bytes_equal(word, '\\'); });
    if (end - at < 2) return text.size();
    if (*at == '"') return static_cast<std::size_t>(at + 1 - text.data());
  }
}

std::string unquote_json(std::string_view quoted) {
  if (quoted.find('\\') == std::string_view::npos) {
    return std::string(quoted.substr(1, quoted.size() - 2));
  }
  return JsonCursor::parse(quoted).string();
}

MemberScanner::MemberScanner(std::string_view text)
    : text_(text), at_(text.starts_with(byte_order_mark) ? byte_order_mark.size() : 0) {}

void MemberScanner::skip_space() {
  while (at_ < text_.size() && is_json_space(text_[at_])) ++at_;
}

bool MemberScanner::take(char wanted) {
  skip_space();
  const bool is_next = at_ < text_.size() && text_[at_] == wanted;
  if (is_next) ++at_;
  return is_next;
}

bool MemberScanner::enter_object() { return is_first_member_ = take('{'); }

std::optional<std::string_view> MemberScanner::next_name() {
  const bool is_first = std::exchange(is_first_member_, false);
  if (has_failed_ || take('}')) return std::nullopt;
  if ((is_first || take(',')) && take('"')) {
    const std::size_t start = at_ - 1;
    const std::size_t end = at_ = end_of_json_string(text_, start);
    if (take(':')) return text_.substr(start, end - start);
  }
  has_failed_ = true;
  return std::nullopt;
}

std::string_view MemberScanner::skip_value() {
  skip_space();
  const std::size_t start = at_;
  const char first = at_ < text_.size() ? text_[at_] : ',';
  const std::size_t end = first == '{' || first == '[' ? end_of_container(text_, start)
                          : first == '"'               ? end_of_json_string(text_, start)
                                                       : text_.find_first_of(",} \n\r\t", start);
  // A value within an object is never empty, and never the end of the text.
  has_failed_ |= end == start || end >= text_.size();
  at_ = std::min(end, text_.size());
  return text_.substr(start, at_ - start);
}

}  // namespace omnizarr
