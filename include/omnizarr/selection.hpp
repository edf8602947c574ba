#pragma once

#include <concepts>
#include <cstdint>
#include <limits>
#include <optional>
#include <string_view>
#include <vector>

#include "omnizarr/export.hpp"

namespace omnizarr {
namespace detail {

/// An optional integer of any type. A value above 2^63 - 1 is clamped, so that it does not wrap to
/// a negative position and count from the end.
struct Bound {
  constexpr Bound(std::nullopt_t /*none*/ = std::nullopt) {}
  template <std::integral T>
  constexpr Bound(T number) : value(static_cast<std::int64_t>(number)) {
    if (number > 0 && *value < 0) value = std::numeric_limits<std::int64_t>::max();
  }
  template <std::integral T>
  constexpr Bound(std::optional<T> number) : Bound(number ? Bound(*number) : Bound()) {}

  std::optional<std::int64_t> value{};
};

}  // namespace detail

/// What to take along one axis, with NumPy's meaning: a negative position counts from the end, a
/// range is clipped to the axis, and a single position drops the axis and must lie within it.
struct Index {
  /// Later releases may add kinds.
  enum class Kind { range, position, ellipsis };

  constexpr Index() = default;
  template <std::integral T>
  constexpr Index(T position) : kind(Kind::position), start(detail::Bound(position).value) {}

  Kind kind = Kind::range;
  std::optional<std::int64_t> start{};
  std::optional<std::int64_t> stop{};
  std::int64_t step = 1;
};

/// NumPy's `start:stop:step`. `start` and `stop` are each an integer, a std::optional of one, or {}
/// for an open end. For example, `range({}, {}, -1)` reverses an axis.
constexpr Index range(detail::Bound start, detail::Bound stop, std::int64_t step = 1) {
  Index index;
  index.start = start.value;
  index.stop = stop.value;
  index.step = step;
  return index;
}

/// Selects a whole axis.
inline constexpr Index all{};

/// NumPy's `...`, which selects in full all the axes that the other entries do not cover.
inline constexpr Index ellipsis = [] {
  Index index;
  index.kind = Index::Kind::ellipsis;
  return index;
}();

/// One entry per axis. Omitted trailing axes are selected in full, so {} selects everything.
using Selection = std::vector<Index>;

/// Parses NumPy's syntax, such as "0:10,5,::-1,...". Throws Errc::invalid_argument for invalid
/// text.
OMNIZARR_EXPORT Selection parse_selection(std::string_view text);

}  // namespace omnizarr
