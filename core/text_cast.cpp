#include "core/text_cast.hpp"

#include <algorithm>
#include <cstring>
#include <optional>
#include <span>
#include <string>

#include "core/bytes.hpp"
#include "core/data_type.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace omnizarr {
namespace {

template <class Character>
std::basic_string<Character> unpadded_text(const std::byte* element, std::size_t size) {
  std::basic_string<Character> text(size / sizeof(Character), Character{});
  std::memcpy(text.data(), element, size);
  text.erase(text.find_last_not_of(Character{}) + 1);
  return text;
}

std::string load_text(const std::byte* element, const DataType& type) {
  if (type.is_variable_length()) return std::string(load_le<std::string_view>(element));
  if (type.kind() == Kind::fixed_bytes) return unpadded_text<char>(element, type.size());
  const std::u32string codes = unpadded_text<char32_t>(element, type.size());
  for (const char32_t code : codes) {
    if (code > 0x10FFFF || (code >= 0xD800 && code <= 0xDFFF)) {
      fail(Errc::out_of_range, "a string of {} holds U+{:04X}, which is not a Unicode character",
           type.name(), static_cast<std::uint32_t>(code));
    }
  }
  return to_utf8(codes);
}

}  // namespace

bool holds_text(const DataType& type) {
  return type.is_variable_length() || type.kind() == Kind::fixed_string ||
         type.kind() == Kind::fixed_bytes;
}

void cast_text(const std::byte* from, const DataType& from_type, std::byte* to,
               const DataType& to_type) {
  const std::string text = load_text(from, from_type);
  if (to_type.is_variable_length()) {
    reinterpret_cast<std::string*>(to)->assign(text);
    return;
  }
  const auto refuse = [&](std::string_view reason) {
    constexpr std::size_t longest = 40;
    fail(Errc::out_of_range, "\"{}{}\" does not fit {}: {}", printable(text.substr(0, longest)),
         text.size() > longest ? "..." : "", to_type.name(), reason);
  };
  const auto store = [&](std::span<const std::byte> bytes, std::size_t length, const char* unit) {
    if (bytes.size() > to_type.size()) refuse(fmt::format("it has {} {}", length, unit));
    std::fill(std::copy(bytes.begin(), bytes.end(), to), to + to_type.size(), std::byte{0});
  };
  if (text.ends_with('\0')) refuse("it ends in a zero, which would be read as padding");
  if (to_type.kind() == Kind::fixed_bytes) return store(as_bytes(text), text.size(), "bytes");
  const std::optional<std::u32string> codes = to_utf32(text);
  if (!codes) return refuse("it is not UTF-8");
  store(std::as_bytes(std::span(*codes)), codes->size(), "characters");
}

}  // namespace omnizarr
