// The small formats follow https://github.com/zarr-developers/zarr-extensions/tree/main/data-types
#include "core/number.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <optional>

#include "core/bytes.hpp"

namespace omnizarr {
namespace {

using enum NumberFormat::Family;

constexpr auto formats = std::to_array<NumberFormat>({
    {"bool", boolean, 1},
    {"int8", signed_integer, 8},
    {"int16", signed_integer, 16},
    {"int32", signed_integer, 32},
    {"int64", signed_integer, 64},
    {"uint8", unsigned_integer, 8},
    {"uint16", unsigned_integer, 16},
    {"uint32", unsigned_integer, 32},
    {"uint64", unsigned_integer, 64},
    {"float16", ieee, 16, 10, 15},
    {"float32", ieee, 32, 23, 127},
    {"float64", ieee, 64, 52, 1023},
    {"int2", signed_integer, 2},
    {"int4", signed_integer, 4},
    {"uint2", unsigned_integer, 2},
    {"uint4", unsigned_integer, 4},
    {"bfloat16", ieee, 16, 7, 127},
    {"float8_e3m4", ieee, 8, 4, 3},
    {"float8_e4m3", ieee, 8, 3, 7},
    {"float8_e4m3fn", all_ones_nan, 8, 3, 7},
    {"float8_e4m3fnuz", unsigned_zero, 8, 3, 8},
    {"float8_e4m3b11fnuz", unsigned_zero, 8, 3, 11},
    {"float8_e5m2", ieee, 8, 2, 15},
    {"float8_e5m2fnuz", unsigned_zero, 8, 2, 16},
    {"float8_e8m0fnu", power_of_two, 8, 0, 127},
    {"float6_e2m3fn", finite, 6, 3, 1},
    {"float6_e3m2fn", finite, 6, 2, 3},
    {"float4_e2m1fn", finite, 4, 1, 1},
});

constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();
constexpr double infinity = std::numeric_limits<double>::infinity();

constexpr std::uint64_t low_bits(int count) {
  return count == 64 ? ~std::uint64_t{0} : (std::uint64_t{1} << count) - 1;
}

std::uint64_t sign_bit(const NumberFormat& format) { return std::uint64_t{1} << (format.bits - 1); }

std::uint64_t infinity_bits(const NumberFormat& format) {
  return low_bits(format.bits - 1) & ~low_bits(format.mantissa_bits);
}

std::uint64_t highest_finite_bits(const NumberFormat& format) {
  if (format.family == ieee) return infinity_bits(format) - 1;
  if (format.family == power_of_two) return low_bits(format.bits) - 1;
  return low_bits(format.bits - 1) - (format.family == all_ones_nan ? 1 : 0);
}

std::uint64_t nan_bits(const NumberFormat& format) {
  if (format.family == ieee)
    return infinity_bits(format) | std::uint64_t{1} << (format.mantissa_bits - 1);
  return highest_finite_bits(format) + 1;
}

double round_to_integer(double value, Rounding rounding) {
  switch (rounding) {
    case Rounding::nearest_even: return std::rint(value);
    case Rounding::nearest_away: return std::round(value);
    case Rounding::towards_zero: return std::trunc(value);
    case Rounding::towards_positive: return std::ceil(value);
    case Rounding::towards_negative: break;
  }
  return std::floor(value);
}

double decode_float(const NumberFormat& format, std::uint64_t bits) {
  if (format.has_nan() && bits == nan_bits(format)) return not_a_number;
  if (format.family == power_of_two) return std::ldexp(1.0, static_cast<int>(bits) - format.bias);
  const std::uint64_t magnitude = bits & ~sign_bit(format);
  const double sign = magnitude == bits ? 1 : -1;
  if (format.has_infinity() && magnitude == infinity_bits(format)) return sign * infinity;
  if (magnitude > highest_finite_bits(format)) return not_a_number;
  const auto exponent = static_cast<int>(magnitude >> format.mantissa_bits);
  std::uint64_t mantissa = magnitude & low_bits(format.mantissa_bits);
  if (exponent != 0) mantissa |= std::uint64_t{1} << format.mantissa_bits;
  return sign * std::ldexp(static_cast<double>(mantissa),
                           std::max(exponent, 1) - format.bias - format.mantissa_bits);
}

std::optional<std::uint64_t> encode_float(const NumberFormat& format, double value,
                                          Rounding rounding) {
  if (std::isnan(value)) return format.has_nan() ? std::optional(nan_bits(format)) : std::nullopt;
  if (format.family == power_of_two && value <= 0) return std::nullopt;
  const std::uint64_t sign = std::signbit(value) ? sign_bit(format) : 0;
  if (std::isinf(value)) {
    return format.has_infinity() ? std::optional(sign | infinity_bits(format)) : std::nullopt;
  }
  const int least_exponent = (format.family == power_of_two ? 0 : 1) - format.bias;
  const int exponent = value == 0 ? least_exponent : std::max(std::ilogb(value), least_exponent);
  // The mantissa's leading one, and a carry out of it, add themselves to the exponent field.
  const auto mantissa = static_cast<std::uint64_t>(
      std::fabs(round_to_integer(std::ldexp(value, format.mantissa_bits - exponent), rounding)));
  std::uint64_t magnitude =
      (static_cast<std::uint64_t>(exponent - least_exponent) << format.mantissa_bits) + mantissa;
  if (format.family == power_of_two && magnitude != 0) --magnitude;
  if (magnitude > highest_finite_bits(format)) return std::nullopt;
  return format.family == unsigned_zero && magnitude == 0 ? 0 : sign | magnitude;
}

/// Returns a double that `format` rounds to the same result as it would round `value` itself. The
/// nearest double will not always do, since rounding twice can differ from rounding once.
double stand_in(Number value, const NumberFormat& format, Rounding rounding) {
  const auto nearest = static_cast<double>(value);
  if (value.remainder() == 0) return nearest;
  const double other = std::nextafter(nearest, value.remainder() * infinity);
  // Of the two doubles around the value, the odd one is never a tie or a value of a narrower type.
  if (format.bits < 64) return (std::bit_cast<std::uint64_t>(nearest) & 1) != 0 ? nearest : other;
  const bool other_is_outer = std::fabs(other) > std::fabs(nearest);
  switch (rounding) {
    case Rounding::nearest_even: break;
    case Rounding::nearest_away:
      return other_is_outer && other - nearest == 2 * value.remainder() ? other : nearest;
    case Rounding::towards_zero: return other_is_outer ? nearest : other;
    case Rounding::towards_positive: return std::max(nearest, other);
    case Rounding::towards_negative: return std::min(nearest, other);
  }
  return nearest;
}

}  // namespace

std::span<const NumberFormat> number_formats() { return formats; }

Number Number::rounded(Rounding rounding) const {
  return is_integer_ ? *this : round_to_integer(nearest_, rounding);
}

std::string Number::text() const {
  if (!is_integer_) return fmt::format("{}", nearest_);
  return nearest_ < 0 ? std::to_string(static_cast<std::int64_t>(*this))
                      : std::to_string(wrapped());
}

std::uint64_t Number::wrapped() const {
  const double size = std::fabs(nearest_);
  const auto magnitude = static_cast<std::uint64_t>(size < 0x1p64 ? size : std::fmod(size, 0x1p64));
  return (nearest_ < 0 ? 0 - magnitude : magnitude) + static_cast<std::uint64_t>(remainder_);
}

Number NumberFormat::lowest() const {
  if (family == power_of_two) return decode_float(*this, 0);
  if (is_float()) return -static_cast<double>(highest());
  return family == signed_integer ? static_cast<std::int64_t>(~low_bits(bits - 1)) : 0;
}

Number NumberFormat::highest() const {
  if (is_float()) return decode_float(*this, highest_finite_bits(*this));
  return low_bits(family == signed_integer ? bits - 1 : bits);
}

Number NumberFormat::load(const std::byte* from) const {
  if (family == ieee && bits == 64) return load_le<double>(from);
  if (family == ieee && bits == 32) return load_le<float>(from);
  const std::uint64_t stored = bits > 32   ? load_le<std::uint64_t>(from)
                               : bits > 16 ? load_le<std::uint32_t>(from)
                               : bits > 8  ? load_le<std::uint16_t>(from)
                                           : load_le<std::uint8_t>(from) & low_bits(bits);
  if (is_float()) return decode_float(*this, stored);
  if (family != signed_integer || (stored & sign_bit(*this)) == 0) return stored;
  return static_cast<std::int64_t>(stored | ~low_bits(bits));
}

bool NumberFormat::store(std::byte* to, Number value, Rounding rounding) const {
  std::optional<std::uint64_t> encoded;
  if (is_float()) {
    const double real = stand_in(value, *this, rounding);
    if (bits >= 32 && rounding == Rounding::nearest_even &&
        std::fabs(real) <= std::numeric_limits<float>::max()) {
      bits == 32 ? store_le(to, static_cast<float>(real)) : store_le(to, real);
      return true;
    }
    encoded = encode_float(*this, real, rounding);
  } else if (value = value.rounded(rounding); value >= lowest() && value <= highest()) {
    encoded = low_bits(bits) & static_cast<std::uint64_t>(value);
  }
  if (encoded) std::memcpy(to, &*encoded, size());
  return encoded.has_value();
}

}  // namespace omnizarr
