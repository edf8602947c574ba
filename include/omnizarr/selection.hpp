#pragma once

#include <concepts>
#include <cstdint>
#include <limits>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

namespace omnizarr {

/// What to take along one axis, with NumPy's meaning: a negative position counts from the end, a
/// range is clipped to the axis, and a single position drops the axis and must lie within it.
struct Index {
  enum class Kind { range, position, ellipsis };

  constexpr Index() = default;
  template <std::integral T>
  constexpr Index(T position) : kind(Kind::position), start(static_cast<std::int64_t>(position)) {
    if (position > 0 && *start < 0) start = std::numeric_limits<std::int64_t>::max();
  }

  Kind kind = Kind::range;
  std::optional<std::int64_t> start{};
  std::optional<std::int64_t> stop{};
  std::int64_t step = 1;
};

/// NumPy's `start:stop:step`. Pass {} for an open end: `range({}, {}, -1)` reverses an axis.
constexpr Index range(std::optional<std::int64_t> start, std::optional<std::int64_t> stop,
                      std::int64_t step = 1) {
  Index index;
  index.start = start;
  index.stop = stop;
  index.step = step;
  return index;
}

/// A whole axis.
inline constexpr Index all{};

/// As many whole axes as the other entries leave.
inline constexpr Index ellipsis = [] {
  Index index;
  index.kind = Index::Kind::ellipsis;
  return index;
}();

/// An entry per axis. Axes left out at the end are taken whole, so {} selects everything.
using Selection = std::vector<Index>;

/// Parses NumPy's syntax, such as "0:10,5,::-1,...". Throws Errc::invalid_argument.
Selection parse_selection(std::string_view text);

}  // namespace omnizarr
