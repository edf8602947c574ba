#include "core/json_scanner.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "core/json_cursor.hpp"

namespace omnizarr {
namespace {

bool is_json_space(char byte) {
  return byte == ' ' || byte == '\n' || byte == '\r' || byte == '\t';
}

/// The position after the list or object that starts at `at`, or npos if it does not end.
std::size_t end_of_container(std::string_view text, std::size_t at) {
  static constexpr std::array<signed char, 256> depth_change = [] {
    std::array<signed char, 256> change{};
    change['{'] = change['['] = 1;
    change['}'] = change[']'] = -1;
    return change;
  }();
  for (std::ptrdiff_t depth = 0; at < text.size();) {
    if (text[at] == '"') {
      at = end_of_json_string(text, at);
      continue;
    }
    depth += depth_change[static_cast<unsigned char>(text[at++])];
    if (depth == 0) return at;
  }
  return std::string_view::npos;
}

}  // namespace

std::size_t end_of_json_string(std::string_view text, std::size_t quote) {
  for (std::size_t at = quote + 1; at < text.size(); ++at) {
    if (text[at] == '"') return at + 1;
    if (text[at] == '\\') ++at;
  }
  return text.size();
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
