// Every real number type as values and bits. A long double holds each value of each exactly.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <string_view>

namespace omnizarr {

static_assert(std::numeric_limits<long double>::digits >= 64);

enum class Rounding {
  nearest_even,
  nearest_away,
  towards_zero,
  towards_positive,
  towards_negative
};

long double round_to_integer(long double value, Rounding rounding);

struct NumberFormat {
  enum class Family {
    boolean,
    signed_integer,
    unsigned_integer,
    ieee,           ///< Infinities and NaNs at the top exponent.
    all_ones_nan,   ///< No infinity; NaN has all bits set.
    unsigned_zero,  ///< No infinity; NaN is in the place of -0.
    finite,         ///< No infinity and no NaN.
    power_of_two,   ///< No sign, mantissa or zero; NaN has all bits set.
  };

  std::string_view name;  ///< As Zarr v3 has it.
  Family family;
  int bits;
  int mantissa_bits = 0;
  int bias = 0;

  /// Bytes in memory. A narrower type lies in the low bits of one, and the rest are ignored.
  std::size_t size() const { return static_cast<std::size_t>(bits + 7) / 8; }
  bool is_float() const { return family >= Family::ieee; }
  bool has_nan() const { return is_float() && family != Family::finite; }
  bool has_infinity() const { return family == Family::ieee; }
  /// The finite range.
  long double lowest() const;
  long double highest() const;

  long double load(const std::byte* from) const;
  /// Returns false, having stored nothing, if the rounded value is outside the finite range, or is
  /// a NaN or an infinity that the format lacks. Any NaN is stored as the one that "NaN" names.
  [[nodiscard]] bool store(std::byte* to, long double value,
                           Rounding rounding = Rounding::nearest_even) const;
};

std::span<const NumberFormat> number_formats();

}  // namespace omnizarr
