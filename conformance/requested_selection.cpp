#include "conformance/requested_selection.hpp"

#include <cstdint>
#include <limits>
#include <optional>
#include <vector>

namespace omnizarr::conformance {
namespace {

constexpr std::int64_t farthest_position = std::numeric_limits<std::int64_t>::max();
constexpr std::size_t most_requested_axes = 32;

Index requested_range(const JsonCursor& axis) {
  const std::vector<JsonCursor> terms = axis.items();
  if (terms.size() != 3) axis.expected("[start, stop, step]");
  const std::int64_t step = terms[2].integer(-farthest_position, farthest_position);
  const std::int64_t stop = terms[1].integer(step < 0 ? -1 : 0, farthest_position);
  // A stop of -1 lies before the first element, and does not count from the end.
  return range(terms[0].integer(0, farthest_position),
               stop < 0 ? std::nullopt : std::optional(stop), step);
}

std::vector<std::int64_t> requested_positions(const JsonCursor& list) {
  std::vector<std::int64_t> positions;
  for (const JsonCursor& item : list.items()) {
    positions.push_back(item.integer(-farthest_position, farthest_position));
  }
  return positions;
}

Index requested_indices(const JsonCursor& axis) {
  if (axis.is_list()) return requested_range(axis);
  if (!axis.is_object() || axis["list"].exists() == axis["mask"].exists()) {
    axis.expected("[start, stop, step], or an object with either `list` or `mask`");
  }
  if (axis["list"].exists()) return Index::list(requested_positions(axis["list"]));
  std::vector<bool> flags;
  for (const JsonCursor& flag : axis["mask"].items()) flags.push_back(flag.boolean());
  return Index::mask(flags);
}

Index requested_coordinates(const JsonCursor& axis) {
  return Index::coordinates(requested_positions(axis));
}

}  // namespace

Selection requested_selection(const JsonCursor& request) {
  std::optional<Selection> selection;
  const auto take = [&](const char* member, Index (*parse_axis)(const JsonCursor&)) {
    const JsonCursor axes = request.optional(member);
    if (!axes.exists()) return;
    if (selection) axes.refuse("a request has only one of `selection`, `indices` and `points`");
    const std::vector<JsonCursor> entries = axes.items();
    if (entries.size() > most_requested_axes) axes.expected("at most 32 axes");
    selection.emplace();
    for (const JsonCursor& axis : entries) selection->push_back(parse_axis(axis));
  };
  take("selection", requested_range);
  take("indices", requested_indices);
  take("points", requested_coordinates);
  return selection.value_or(Selection());
}

}  // namespace omnizarr::conformance
