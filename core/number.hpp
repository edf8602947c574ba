// The values of every real number type, and how each type stores them as bits.
#pragma once

#include <cmath>
#include <compare>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace omnizarr {

enum class Rounding {
  nearest_even,
  nearest_away,
  towards_zero,
  towards_positive,
  towards_negative
};

/// An int64, a uint64 or a double. Numbers compare by their exact values, whatever their kinds.
/// A Number is held as the nearest double and a small remainder, which only an integer beyond 2^53
/// has.
class Number {
 public:
  Number(double value = 0) : nearest_(value) {}
  template <std::integral T>
  Number(T value) : nearest_(static_cast<double>(value)), is_integer_(true) {
    if (std::fabs(nearest_) < 0x1p53) return;
    remainder_ = static_cast<int>(static_cast<std::uint64_t>(value) - wrapped());
  }

  /// Whether the number was made from an integer type. It is false for a double such as 2.0.
  bool is_integer() const { return is_integer_; }
  bool is_nan() const { return std::isnan(nearest_); }
  bool is_finite() const { return std::isfinite(nearest_); }
  /// The exact value minus the nearest double.
  int remainder() const { return remainder_; }
  /// Rounds to a whole number.
  Number rounded(Rounding rounding) const;
  /// All the digits of an integer, or the shortest text that is read back as the same double.
  std::string text() const;

  explicit operator double() const { return nearest_; }
  /// Drops the fraction, and wraps a value that `T` cannot hold. The number must be finite.
  template <std::integral T>
  explicit operator T() const {
    return static_cast<T>(wrapped());
  }

  friend std::partial_ordering operator<=>(Number a, Number b) {
    if (a.nearest_ == b.nearest_) return a.remainder_ <=> b.remainder_;
    return a.nearest_ <=> b.nearest_;
  }
  friend bool operator==(Number a, Number b) { return std::is_eq(a <=> b); }

 private:
  /// The whole part modulo 2^64.
  std::uint64_t wrapped() const;

  double nearest_;
  int remainder_ = 0;
  bool is_integer_ = false;
};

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

  std::string_view name;  ///< The Zarr v3 name.
  Family family;
  int bits;
  int mantissa_bits = 0;
  int bias = 0;

  /// Bytes in memory. A type of under 8 bits uses the low bits of a byte; the others are ignored.
  std::size_t size() const { return static_cast<std::size_t>(bits + 7) / 8; }
  bool is_float() const { return family >= Family::ieee; }
  bool has_nan() const { return is_float() && family != Family::finite; }
  bool has_infinity() const { return family == Family::ieee; }
  /// The lowest and highest finite values.
  Number lowest() const;
  Number highest() const;

  Number load(const std::byte* from) const;
  /// Returns false, having stored nothing, if the rounded value is outside the finite range, or is
  /// a NaN or an infinity that the format lacks. Any NaN is stored as the one that "NaN" names.
  [[nodiscard]] bool store(std::byte* to, Number value,
                           Rounding rounding = Rounding::nearest_even) const;
};

std::span<const NumberFormat> number_formats();

/// Returns `action(T())`, where T is the C++ type that holds the elements of an integer format.
template <class Action>
auto with_integer_type(const NumberFormat& format, const Action& action) {
  const bool is_signed = format.family == NumberFormat::Family::signed_integer;
  // NOLINTBEGIN(bugprone-branch-clone): the branches differ in type, which the check overlooks.
  if (format.bits <= 8) return is_signed ? action(std::int8_t()) : action(std::uint8_t());
  if (format.bits == 16) return is_signed ? action(std::int16_t()) : action(std::uint16_t());
  if (format.bits == 32) return is_signed ? action(std::int32_t()) : action(std::uint32_t());
  return is_signed ? action(std::int64_t()) : action(std::uint64_t());
  // NOLINTEND(bugprone-branch-clone)
}

}  // namespace omnizarr
