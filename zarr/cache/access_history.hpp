// The latest selections of an array, and the pattern that they follow.
#pragma once

#include <vector>

#include "core/view.hpp"
#include "omnizarr/advise.hpp"

namespace omnizarr {

/// How to get from one selection's start to the next.
struct Motion {
  /// The move from the end of a row of tiles to the start of the next row.
  struct Carry {
    std::int64_t from;  ///< The last start of a row, along the pattern's axis.
    Dims move;
  };

  AccessPattern pattern{};
  /// The usual move. It is empty unless the next selections can be predicted.
  std::optional<Dims> step{};
  std::optional<Carry> carry{};
  /// The latest selection, as large as it would be had the array's edge not cut it.
  Region latest{};
};

/// Only one thread at a time may use it.
class AccessHistory {
 public:
  static constexpr std::size_t capacity = 64;

  /// An empty region, or one that repeats the latest, is left out.
  void add(const Region& region);
  std::size_t size() const { return size_; }
  /// Age 0 is the latest.
  Region at(std::size_t age) const;
  Motion motion(const Dims& array_shape) const;

 private:
  const std::int64_t* numbers_at(std::size_t age) const;
  /// The move from the start of the selection of `age` + 1 to the start of the one of `age`.
  Dims move_to(std::size_t age) const;
  std::optional<Dims> regular_step() const;
  Motion regular_motion(const Dims& step, const Dims& array_shape) const;
  Motion irregular_motion() const;

  std::size_t rank_ = 0;
  std::size_t size_ = 0;
  std::size_t latest_ = 0;
  /// A ring buffer of regions, each stored as its starts, steps and counts.
  std::vector<std::int64_t> numbers_;
};

/// The length from a region's first position to its last, inclusive. The region must not be empty.
inline std::int64_t extent_of(const Region& region, std::size_t axis) {
  return (region.count[axis] - 1) * region.step[axis] + 1;
}

}  // namespace omnizarr
