#include "conformance/formula.hpp"

#include <array>

#include "core/bytes.hpp"
#include "core/data_type.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace omnizarr::conformance {
namespace {

std::uint64_t top(std::uint64_t n, int bits) {
  return ((n + 1) * 0x9E3779B97F4A7C15) >> (64 - bits);
}

Element real_element(const NumberFormat& format, std::uint64_t n, bool as_number) {
  const bool is_bool = format.family == NumberFormat::Family::boolean;
  std::uint64_t pattern = top(n, is_bool ? 1 : format.bits);
  if (format.is_float()) pattern &= ~(std::uint64_t{1} << (format.bits - 2));
  std::array<std::byte, sizeof pattern> bytes{};
  store_le(bytes.data(), pattern);
  if (as_number && !is_bool && !format.store(bytes.data(), n)) {
    fail(Errc::out_of_range, "the formula's {} does not fit {}", n, format.name);
  }
  return {reinterpret_cast<const char*>(bytes.data()), format.size()};
}

std::u32string characters(std::uint64_t n) {
  constexpr std::u32string_view alphabet = U"aZ0 \u00e9\u0436\u8a9e\U0001f600";
  std::u32string text;
  for (std::uint64_t k = 0; k < top(n, 3); ++k) text += alphabet[top(n + 1 + k, 3)];
  return text;
}

Element element_for(const DataType& type, std::uint64_t n, bool as_number) {
  Element bytes;
  switch (type.kind()) {
    case Kind::complex:
      return real_element(*number_format(type), n, as_number) +
             real_element(*number_format(type), n + 1, as_number);
    case Kind::structured:
      for (std::size_t k = 0; k < type.fields().size(); ++k) {
        const DataType::Field& field = type.fields()[k];
        for (std::uint64_t i = 0; i < field_size(field) / field.type.size(); ++i) {
          bytes += element_for(field.type, n + k + i, as_number);
        }
      }
      return bytes;
    case Kind::raw:
      for (std::size_t k = 0; k < type.size(); ++k) bytes += static_cast<char>(top(n + k, 8));
      return bytes;
    case Kind::string: return to_utf8(characters(n));
    case Kind::bytes:
      for (std::uint64_t k = 0; k < top(n, 3); ++k) bytes += static_cast<char>(top(n + 1 + k, 8));
      return bytes;
    case Kind::fixed_string:
      for (const char32_t code : characters(n)) {
        bytes.append(reinterpret_cast<const char*>(&code), sizeof code);
      }
      bytes.resize(type.size());
      return bytes;
    case Kind::fixed_bytes:
      for (std::uint64_t k = 0; k < top(n, 3); ++k) {
        bytes += static_cast<char>('a' + top(n + 1 + k, 4));
      }
      bytes.resize(type.size());
      return bytes;
    default: return real_element(*number_format(type), n, as_number);
  }
}

}  // namespace

Element Formula::element(const DataType& type, const Dims& shape, const Dims& index) const {
  std::uint64_t position = 0;  // It may wrap, in an array of more than 2^64 elements.
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    position = position * static_cast<std::uint64_t>(shape[axis]) +
               static_cast<std::uint64_t>(index[axis]);
  }
  const std::uint64_t n = seed + position / run;
  return element_for(type, modulus == 0 ? n : n % modulus, modulus != 0);
}

}  // namespace omnizarr::conformance
