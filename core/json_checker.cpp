// https://www.rfc-editor.org/rfc/rfc8259
// Each `after_` function takes the start of a token, and returns the position after it, or null if
// the token is malformed.
#include "core/json_checker.hpp"

#include <array>
#include <charconv>
#include <utility>

#include "core/byte_search.hpp"
#include "core/error.hpp"
#include "core/json.hpp"

namespace omnizarr {
namespace {

bool is_decimal_digit(char byte) { return byte >= '0' && byte <= '9'; }

const char* after_space(const char* at, const char* end) {
  while (at != end && *at <= ' ' && (*at == ' ' || *at == '\n' || *at == '\r' || *at == '\t')) ++at;
  return at;
}

/// Requires at least one digit.
inline const char* after_digits(const char* at, const char* end) {
  const char* const stop = find_marked(
      at, end, [](ByteWord word) { return bytes_below(word, '0') | bytes_above(word, '9'); });
  return stop == at ? nullptr : stop;
}

const char* after_word(const char* at, const char* end, std::string_view word) {
  return std::string_view(at, end).starts_with(word) ? at + word.size() : nullptr;
}

bool fits_in_double(std::string_view number) {
  try {
    parse_shared_json(number);
    return true;
  } catch (const Error&) {
    return false;
  }
}

inline const char* after_number(const char* at, const char* end) {
  const char* const start = at;
  if (*at == '-') ++at;
  at = at != end && *at == '0' ? at + 1 : after_digits(at, end);
  if (at == nullptr) return nullptr;
  // The number's magnitude is below ten to this power.
  std::int64_t power = at - start;
  if (at != end && *at == '.') at = after_digits(at + 1, end);
  if (at != nullptr && at != end && (*at == 'e' || *at == 'E')) {
    const bool is_negative = ++at != end && *at == '-';
    if (is_negative || (at != end && *at == '+')) ++at;
    const char* digit = at;
    at = after_digits(at, end);
    if (at == nullptr) return nullptr;
    std::int64_t exponent = 0;
    for (; digit != at && exponent < 1000; ++digit) exponent = exponent * 10 + (*digit - '0');
    if (!is_negative) power += exponent;
  }
  return at == nullptr || power <= 308 || fits_in_double({start, at}) ? at : nullptr;
}

/// The code unit of the `\uXXXX` at `at`, or -1.
int escaped_unit(const char* at, const char* end) {
  if (end - at < 6 || at[0] != '\\' || at[1] != 'u') return -1;
  unsigned unit = 0;
  return std::from_chars(at + 2, at + 6, unit, 16).ptr == at + 6 ? static_cast<int>(unit) : -1;
}

const char* after_escape(const char* at, const char* end) {
  if (end - at < 2) return nullptr;
  switch (at[1]) {
    case '"':
    case '\\':
    case '/':
    case 'b':
    case 'f':
    case 'n':
    case 'r':
    case 't': return at + 2;
    default: break;
  }
  const int unit = escaped_unit(at, end);
  if (unit < 0 || (unit >= 0xDC00 && unit <= 0xDFFF)) return nullptr;
  if (unit < 0xD800 || unit > 0xDFFF) return at + 6;
  const int low = escaped_unit(at + 6, end);
  return low >= 0xDC00 && low <= 0xDFFF ? at + 12 : nullptr;
}

/// For a character of two bytes or more. See RFC 3629, section 4.
const char* after_utf8_sequence(const char* at, const char* end) {
  const auto byte = [at](int i) { return static_cast<unsigned char>(at[i]); };
  const int first = byte(0);
  const int length = first < 0xE0 ? 2 : first < 0xF0 ? 3 : 4;
  if (first < 0xC2 || first > 0xF4 || end - at < length) return nullptr;
  const int least = first == 0xE0 ? 0xA0 : first == 0xF0 ? 0x90 : 0x80;
  const int most = first == 0xED ? 0x9F : first == 0xF4 ? 0x8F : 0xBF;
  if (byte(1) < least || byte(1) > most) return nullptr;
  for (int i = 2; i < length; ++i) {
    if ((byte(i) & 0xC0) != 0x80) return nullptr;
  }
  return at + length;
}

const char* after_string(const char* at, const char* end) {
  for (++at; at != nullptr && at != end;) {
    if (*at == '\\') {
      at = after_escape(at, end);
    } else if (static_cast<unsigned char>(*at) >= 0x80) {
      at = after_utf8_sequence(at, end);
    } else {
      at = find_marked(at, end, [](ByteWord word) {
        return bytes_equal(word, '"') | bytes_equal(word, '\\') | bytes_below(word, ' ') |
               bytes_above(word, 0x7F);
      });
      if (at == end || static_cast<unsigned char>(*at) < ' ') return nullptr;
      if (*at == '"') return at + 1;
    }
  }
  return nullptr;
}

/// Passes a member's name and its colon.
const char* after_member_name(const char* at, const char* end) {
  at = after_space(at, end);
  at = at != end && *at == '"' ? after_string(at, end) : nullptr;
  if (at == nullptr) return nullptr;
  at = after_space(at, end);
  return at != end && *at == ':' ? at + 1 : nullptr;
}

const char* after_bare(const char* at, const char* end, std::string_view word,
                       CheckedJson& checked) {
  if (checked.bare_count++ == 0) checked.first_bare = word;
  return after_word(at, end, word);
}

inline const char* after_scalar(const char* at, const char* end, CheckedJson& checked) {
  if (is_decimal_digit(*at) || (*at == '-' && end - at > 1 && at[1] != 'I'))
    return after_number(at, end);
  switch (*at) {
    case '"': return after_string(at, end);
    case 't': return after_word(at, end, "true");
    case 'f': return after_word(at, end, "false");
    case 'n': return after_word(at, end, "null");
    case 'N': return after_bare(at, end, "NaN", checked);
    case 'I': return after_bare(at, end, "Infinity", checked);
    default: return after_bare(at, end, "-Infinity", checked);
  }
}

/// Finds the large containers among those of the first few levels. There are few enough of them
/// that their table stays small.
class LargeValueFinder {
 public:
  explicit LargeValueFinder(CheckedValues* found) : found_(found) {}

  void open(std::size_t level, const char* start, const CheckedJson& so_far) {
    if (level < starts_.size()) starts_[level] = {start, so_far.bare_count};
  }

  void close(std::size_t level, const char* end, const CheckedJson& so_far) {
    constexpr std::ptrdiff_t smallest = 64 << 10;
    if (level >= starts_.size() || found_ == nullptr) return;
    const auto [start, bare_before] = starts_[level];
    const std::uint64_t bare_within = so_far.bare_count - bare_before;
    // Only the spelling of the very first bare token is known.
    if (end - start >= smallest && (bare_within == 0 || bare_before == 0))
      (*found_)[start] = {static_cast<std::size_t>(end - start), bare_within, so_far.first_bare};
  }

 private:
  CheckedValues* found_;
  std::array<std::pair<const char*, std::uint64_t>, 3> starts_{};
};

}  // namespace

std::size_t skip_json_space(std::string_view text, std::size_t at) {
  return static_cast<std::size_t>(after_space(text.data() + at, text.data() + text.size()) -
                                  text.data());
}

std::optional<CheckedJson> check_json_value(std::string_view text, std::size_t at, int depth,
                                            CheckedValues* large) {
  const char* const end = text.data() + text.size();
  const char* next = text.data() + at;
  CheckedJson checked;
  // The closing bracket of each open list and object.
  std::array<char, max_json_depth> closers;  // NOLINT(*-member-init): each is set before its use.
  std::size_t open = 0;
  LargeValueFinder finder(large);
  while (next != nullptr && (next = after_space(next, end)) != end) {
    if (*next == '[' || *next == '{') {
      if (static_cast<int>(open) + depth >= max_json_depth) break;
      finder.open(open, next, checked);
      const char closer = closers[open++] = *next == '[' ? ']' : '}';
      next = after_space(next + 1, end);
      if (next == end) break;
      if (*next != closer) {
        if (closer == '}') next = after_member_name(next, end);
        continue;
      }
    } else if (next = after_scalar(next, end, checked); next == nullptr) {
      break;
    }
    for (; open != 0; --open, ++next) {
      next = after_space(next, end);
      if (next == end) return std::nullopt;
      if (*next != closers[open - 1]) break;
      finder.close(open - 1, next + 1, checked);
    }
    if (open == 0) {
      checked.end = static_cast<std::size_t>(next - text.data());
      return checked;
    }
    if (*next++ != ',') break;
    if (closers[open - 1] == '}') next = after_member_name(next, end);
  }
  return std::nullopt;
}

}  // namespace omnizarr
