#include "core/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

namespace omnizarr {
namespace {

constexpr std::string_view base64_alphabet =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

char ascii_lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }

bool is_scalar_value(char32_t code) { return code < 0xD800 || (code > 0xDFFF && code <= 0x10FFFF); }

/// Removes one character from the front of `text`. Leaves `text` unchanged if it does not start
/// with valid UTF-8.
std::optional<char32_t> take_character(std::string_view& text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  if (lead < 0x80) {
    text.remove_prefix(1);
    return lead;
  }
  const std::size_t length = lead >= 0xF0 ? 4 : lead >= 0xE0 ? 3 : 2;
  if (lead < 0xC2 || lead > 0xF4 || text.size() < length) return std::nullopt;
  char32_t code = lead & (0x7FU >> length);
  for (std::size_t i = 1; i < length; ++i) {
    const auto next = static_cast<unsigned char>(text[i]);
    if ((next & 0xC0) != 0x80) return std::nullopt;
    code = code << 6 | (next & 0x3FU);
  }
  const bool overlong = (length == 3 && code < 0x800) || (length == 4 && code < 0x10000);
  if (overlong || !is_scalar_value(code)) return std::nullopt;
  text.remove_prefix(length);
  return code;
}

/// C0, DEL and C1; Unicode's Bidi_Control characters; and its line and paragraph separators.
bool is_control(char32_t code) {
  return code < 0x20 || (code >= 0x7F && code <= 0x9F) || code == 0x061C || code == 0x200E ||
         code == 0x200F || (code >= 0x2028 && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
}

std::string unicode_escape(char32_t code) {
  return fmt::format("\\u{:04x}", static_cast<std::uint32_t>(code));
}

}  // namespace

std::string encode_base64(std::string_view bytes) {
  std::string text;
  for (std::size_t i = 0; i < bytes.size(); i += 3) {
    const std::size_t count = std::min<std::size_t>(3, bytes.size() - i);
    unsigned group = 0;
    for (std::size_t j = 0; j < 3; ++j) {
      group = group << 8 | (j < count ? static_cast<unsigned char>(bytes[i + j]) : 0U);
    }
    for (std::size_t j = 0; j < 4; ++j) {
      text += j <= count ? base64_alphabet[group >> (18 - 6 * j) & 63] : '=';
    }
  }
  return text;
}

std::optional<std::string> decode_base64(std::string_view text) {
  for (int padding = 0; padding < 2 && text.ends_with('='); ++padding) text.remove_suffix(1);
  if (text.size() % 4 == 1) return std::nullopt;
  std::string bytes;
  unsigned group = 0;
  int bits = 0;
  for (const char digit : text) {
    const std::size_t value = base64_alphabet.find(digit);
    if (value == std::string_view::npos) return std::nullopt;
    group = group << 6 | static_cast<unsigned>(value);
    bits += 6;
    if (bits >= 8) {
      bits -= 8;
      bytes += static_cast<char>(group >> bits & 0xFF);
    }
  }
  return bytes;
}

bool is_utf8(std::string_view text) {
  unsigned char high_bits = 0;
  for (const char byte : text) high_bits |= static_cast<unsigned char>(byte);
  if (high_bits < 0x80) return true;
  while (!text.empty()) {
    if (!take_character(text)) return false;
  }
  return true;
}

std::optional<std::u32string> to_utf32(std::string_view text) {
  std::u32string codes;
  while (!text.empty()) {
    const auto code = take_character(text);
    if (!code) return std::nullopt;
    codes += *code;
  }
  return codes;
}

std::string to_utf8(std::u32string_view text) {
  std::string bytes;
  for (char32_t code : text) {
    if (!is_scalar_value(code)) code = 0xFFFD;
    const int trailing = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
    const unsigned lead_mark = trailing == 0 ? 0 : 0xFF80U >> trailing;
    bytes += static_cast<char>(lead_mark | code >> (6 * trailing));
    for (int i = trailing; i-- > 0;) bytes += static_cast<char>(0x80 | (code >> (6 * i) & 0x3F));
  }
  return bytes;
}

std::string printable(std::string_view text) {
  std::string shown;
  while (!text.empty()) {
    std::string_view rest = text;
    const auto code = take_character(rest);
    if (code && !is_control(*code)) {
      shown += text.substr(0, text.size() - rest.size());
      text = rest;
    } else if (code && *code > 0xFF) {
      shown += unicode_escape(*code);
      text = rest;
    } else {
      shown += fmt::format("\\x{:02x}", static_cast<unsigned char>(text[0]));
      text.remove_prefix(1);
    }
  }
  return shown;
}

std::string printable_document(std::string_view text) {
  const auto is_plain = [](char byte) {
    return (byte >= ' ' && byte <= '~') || byte == '\n' || byte == '\t';
  };
  std::string shown;
  for (;;) {
    const std::string_view plain(text.begin(), std::ranges::find_if_not(text, is_plain));
    shown += plain;
    text.remove_prefix(plain.size());
    if (text.empty()) return shown;
    const std::string_view from = text;
    const auto code = take_character(text);
    if (!code) {
      shown += unicode_escape(0xFFFD);
      text.remove_prefix(1);
    } else if (!is_control(*code)) {
      shown += from.substr(0, from.size() - text.size());
    } else if (*code != '\r') {
      shown += unicode_escape(*code);
    }
  }
}

std::optional<std::string_view> recognize_content(std::string_view bytes) {
  if (bytes.empty()) return "no bytes";
  if (bytes.starts_with("version https://git-lfs")) return "a Git LFS pointer";
  std::string start(trim(bytes.substr(0, 64)));
  for (char& letter : start) letter = ascii_lower(letter);
  if (start.starts_with("<!doctype html") || start.starts_with("<html")) return "an HTML page";
  return std::nullopt;
}

bool ends_with_any_case(std::string_view text, std::string_view ending) {
  return text.size() >= ending.size() &&
         std::ranges::equal(text.substr(text.size() - ending.size()), ending, {}, ascii_lower);
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view space = " \t\r\n";
  const std::size_t first = text.find_first_not_of(space);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(space) - first + 1);
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  for (;;) {
    const std::size_t end = text.find(separator);
    pieces.push_back(text.substr(0, end));
    if (end == std::string_view::npos) return pieces;
    text.remove_prefix(end + 1);
  }
}

std::optional<std::int64_t> parse_integer(std::string_view text) {
  std::int64_t value = 0;
  const char* const end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value);
  if (error != std::errc{} || stop != end) return std::nullopt;
  return value;
}

}  // namespace omnizarr
