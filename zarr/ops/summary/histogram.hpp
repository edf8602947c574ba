// A histogram of values whose range is not known ahead.
//
// The number line is cut into cells whose width is a power of two, and the width is the least at
// which the values so far span few enough cells. When the range grows, neighbouring cells merge
// without any loss, so the result does not depend on the order of the values.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

namespace omnizarr {

/// `T` is std::int64_t, std::uint64_t or double. Values must be finite.
template <class T>
class GrowingHistogram {
 public:
  explicit GrowingHistogram(std::uint32_t max_bins) : max_bins_(max_bins) {}

  /// Widens the range, which must be done before values outside it are added.
  void cover(T low, T high) {
    if (!counts_.empty() && low >= min_ && high <= max_) return;
    min_ = counts_.empty() ? low : std::min(min_, low);
    max_ = counts_.empty() ? high : std::max(max_, high);
    Cells cells(std::max(cells_.exponent, finest_exponent()));
    while (distance(cells.of(min_), cells.of(max_)) >= max_bins_) cells = Cells(cells.exponent + 1);
    const std::int64_t first = cells.of(min_);
    const std::size_t size = distance(first, cells.of(max_)) + 1;
    if (cells.exponent == cells_.exponent && first == first_ && size == counts_.size()) return;
    const GrowingHistogram before = *this;
    cells_ = cells;
    first_ = first;
    counts_.assign(size, 0);
    add_cells_of(before);
  }
  void add(std::span<const T> values) {
    // Local copies stay in registers, although the counts might alias the members.
    const Cells cells = cells_;
    const std::int64_t first = first_;
    std::uint64_t* const counts = counts_.data();
    for (const T value : values) ++counts[cells.of(value) - first];
  }
  void add(T value, std::uint64_t times) { counts_[distance(first_, cells_.of(value))] += times; }
  void merge(const GrowingHistogram& other) {
    if (other.counts_.empty()) return;
    cover(other.min_, other.max_);
    add_cells_of(other);
  }

  const std::vector<std::uint64_t>& counts() const { return counts_; }
  /// The lower edge of bin `i`, or for i = counts().size() the upper edge of the last bin. The
  /// outer edges are the least and the greatest value.
  T edge(std::size_t i) const {
    if (i == 0 || i == counts_.size()) return i == 0 ? min_ : max_;
    return cells_.start_of(first_ + static_cast<std::int64_t>(i));
  }

 private:
  static constexpr bool is_float = std::is_floating_point_v<T>;
  /// The reciprocal of the width must be a double too.
  static constexpr int least_exponent = is_float ? -1022 : 0;
  /// Moves unsigned values into the range of an int64, in the same order.
  static constexpr std::uint64_t bias = std::is_unsigned_v<T> ? std::uint64_t{1} << 63 : 0;

  /// Numbered cells of the width 2^exponent.
  struct Cells {
    explicit Cells(int power) : exponent(power), scale(std::ldexp(1.0, -power)) {}

    std::int64_t of(T value) const {
      if constexpr (is_float) {
        const double scaled = value * scale;
        const auto whole = static_cast<std::int64_t>(scaled);
        // A negative value may have underflowed to zero.
        const bool is_below = scaled < static_cast<double>(whole) || (scaled == 0 && value < 0);
        return whole - (is_below ? 1 : 0);
      } else {
        return static_cast<std::int64_t>(static_cast<std::uint64_t>(value) ^ bias) >> exponent;
      }
    }
    T start_of(std::int64_t cell) const {
      if constexpr (is_float) {
        return std::ldexp(static_cast<double>(cell), exponent);
      } else {
        return static_cast<T>((static_cast<std::uint64_t>(cell) << exponent) ^ bias);
      }
    }

    int exponent;
    double scale;
  };

  static std::uint64_t distance(std::int64_t from, std::int64_t to) {
    return static_cast<std::uint64_t>(to) - static_cast<std::uint64_t>(from);
  }

  /// Cells are no narrower than the spacing of the doubles, so that their numbers are exact.
  int finest_exponent() const {
    if constexpr (is_float) {
      const double largest = std::max(-min_, max_);
      if (largest != 0) return std::ilogb(largest) - 52;
    }
    return least_exponent;
  }

  /// `finer` lies within the range, and its cells are no wider.
  void add_cells_of(const GrowingHistogram& finer) {
    const int shift = std::min(cells_.exponent - finer.cells_.exponent, 63);
    for (std::size_t i = 0; i < finer.counts_.size(); ++i) {
      const std::int64_t cell = (finer.first_ + static_cast<std::int64_t>(i)) >> shift;
      counts_[distance(first_, cell)] += finer.counts_[i];
    }
  }

  std::uint32_t max_bins_;
  T min_{};
  T max_{};
  Cells cells_{least_exponent};
  std::int64_t first_ = 0;
  std::vector<std::uint64_t> counts_;
};

}  // namespace omnizarr
