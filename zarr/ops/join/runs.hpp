// The positions that are taken along one axis of a source, and where they go in the result.
#pragma once

#include <cstdint>
#include <vector>

#include "omnizarr/selection.hpp"

namespace omnizarr {

/// `count` positions of the source, from `start` on and `step` apart, which lie next to each other
/// in the result, from `at` on. The step may be negative.
struct AxisRun {
  std::int64_t at = 0;
  std::int64_t count = 0;
  std::int64_t start = 0;
  std::int64_t step = 1;

  std::int64_t end() const { return at + count; }
  std::int64_t last() const { return start + (count - 1) * step; }
  bool operator==(const AxisRun&) const = default;
};

/// No run is empty, and they are sorted by AxisRun::at.
using Runs = std::vector<AxisRun>;

/// The positions from `start` to just before `stop`, placed from `at` on.
Runs consecutive(std::int64_t start, std::int64_t stop, std::int64_t at = 0);
/// What `index` takes of an axis of `length`. Throws Errc::invalid_argument if it does not fit.
Runs runs_of(const Index& index, std::int64_t length);

/// One more than the last position in the result, or 0.
inline std::int64_t end_of(const Runs& runs) { return runs.empty() ? 0 : runs.back().end(); }

/// The parts of `runs` that go to the result's positions from `low` to just before `high`.
Runs going_to(const Runs& runs, std::int64_t low, std::int64_t high);
/// The parts of `runs` that come from the source's positions from `low` to just before `high`.
Runs coming_from(const Runs& runs, std::int64_t low, std::int64_t high);
/// Returns `runs` with these numbers added to the positions in the result and in the source.
Runs moved_by(Runs runs, std::int64_t in_result, std::int64_t in_source);

}  // namespace omnizarr
