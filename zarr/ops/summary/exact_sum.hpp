// A sum of doubles and 64-bit integers that is never rounded, and so is the same in any order.
#pragma once

#include <array>
#include <cstdint>

namespace omnizarr {

/// A fixed-point number that is wide enough for the sum of 2^64 doubles.
class ExactSum {
 public:
  /// The exponent of the smallest double.
  static constexpr int least_exponent = -1074;

  /// Adds `magnitude` * 2^`exponent`, or subtracts it.
  void add(std::uint64_t magnitude, int exponent, bool is_negative);
  /// The same, `times` times.
  void add_times(std::uint64_t magnitude, int exponent, bool is_negative, std::uint64_t times);
  void add(const ExactSum& other);

  /// Returns the double that is nearest to the quotient. `divisor` is from 1 to 2^63.
  double divided_by(std::uint64_t divisor) const;

 private:
  /// The least significant word comes first.
  using Words = std::array<std::uint64_t, 36>;

  Words positive_{};
  Words negative_{};
};

}  // namespace omnizarr
