#include "zarr/ops/summary/exact_sum.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <span>

namespace omnizarr {
namespace {

void add_at_word(std::span<std::uint64_t> words, std::size_t first, std::uint64_t value) {
  for (std::size_t at = first; value != 0; ++at) {
    words[at] += value;
    value = words[at] < value ? 1 : 0;
  }
}

/// `larger` must not be less than `smaller`.
void subtract_words(std::span<std::uint64_t> larger, std::span<const std::uint64_t> smaller) {
  bool borrows = false;
  for (std::size_t at = 0; at < larger.size(); ++at) {
    const std::uint64_t before = larger[at];
    larger[at] = before - smaller[at] - (borrows ? 1 : 0);
    borrows = before < smaller[at] || (borrows && before == smaller[at]);
  }
}

}  // namespace

void ExactSum::add(std::uint64_t magnitude, int exponent, bool is_negative) {
  Words& words = is_negative ? negative_ : positive_;
  const auto bit = static_cast<std::size_t>(exponent - least_exponent);
  add_at_word(words, bit / 64, magnitude << (bit % 64));
  if (bit % 64 != 0) add_at_word(words, bit / 64 + 1, magnitude >> (64 - bit % 64));
}

void ExactSum::add_times(std::uint64_t magnitude, int exponent, bool is_negative,
                         std::uint64_t times) {
  constexpr std::uint64_t half_word = 0xFFFFFFFF;
  for (const int i : {0, 32}) {
    for (const int j : {0, 32})
      add(((magnitude >> i) & half_word) * ((times >> j) & half_word), exponent + i + j,
          is_negative);
  }
}

void ExactSum::add(const ExactSum& other) {
  for (std::size_t at = 0; at < positive_.size(); ++at) {
    add_at_word(positive_, at, other.positive_[at]);
    add_at_word(negative_, at, other.negative_[at]);
  }
}

double ExactSum::divided_by(std::uint64_t divisor) const {
  const bool is_negative = std::lexicographical_compare(positive_.rbegin(), positive_.rend(),
                                                        negative_.rbegin(), negative_.rend());
  Words words = is_negative ? negative_ : positive_;
  subtract_words(words, is_negative ? positive_ : negative_);
  const auto bit_at = [&](int bit) -> std::uint64_t {
    return bit < 0 ? 0 : (words[static_cast<std::size_t>(bit / 64)] >> (bit % 64)) & 1;
  };

  // Long division, until the quotient has one bit more than a double can hold.
  std::uint64_t quotient = 0;
  std::uint64_t rest = 0;
  auto bit = static_cast<int>(64 * words.size());
  while (bit >= 0 && quotient >> 53 == 0) {
    rest = 2 * rest + bit_at(--bit);
    quotient = 2 * quotient + (rest >= divisor ? 1 : 0);
    if (rest >= divisor) rest -= divisor;
  }
  for (int lower = 0; lower < bit; ++lower) rest |= bit_at(lower);
  const bool rounds_up = (quotient & 1) != 0 && (rest != 0 || (quotient & 2) != 0);
  const std::uint64_t mantissa = quotient / 2 + (rounds_up ? 1 : 0);
  const double magnitude = std::ldexp(static_cast<double>(mantissa), bit + 1 + least_exponent);
  return is_negative ? -magnitude : magnitude;
}

}  // namespace omnizarr
