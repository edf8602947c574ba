#include "core/selection.hpp"

#include "core/error.hpp"

namespace omnizarr {
namespace {

bool has_positions(const Index& index) {
  return index.kind == Index::Kind::list || index.kind == Index::Kind::mask ||
         index.kind == Index::Kind::coordinates;
}

/// NumPy's rule: the axis of the points comes first if their entries are not adjacent, where a
/// single position counts as such an entry.
bool are_points_separated(const Selection& selection) {
  const auto is_of_points = [](const Index& index) {
    return index.kind == Index::Kind::coordinates || index.kind == Index::Kind::position;
  };
  const auto first = std::find_if(selection.begin(), selection.end(), is_of_points);
  const auto gap = std::find_if_not(first, selection.end(), is_of_points);
  return std::any_of(gap, selection.end(), is_of_points);
}

}  // namespace

ResolvedSelection::ResolvedSelection(const Selection& selection, const Dims& shape, Lists lists) {
  if (std::any_of(selection.begin(), selection.end(), has_positions)) {
    if (lists == Lists::refused)
      fail(Errc::unsupported, "found a list, a mask or coordinates, expected ranges and positions");
    source_ = std::make_shared<const Selection>(selection);
  }
  const auto ellipses = static_cast<std::size_t>(
      std::count_if(selection.begin(), selection.end(),
                    [](const Index& index) { return index.kind == Index::Kind::ellipsis; }));
  const std::size_t named = selection.size() - ellipses;
  if (ellipses > 1) fail(Errc::invalid_argument, "a selection can have only one ellipsis");
  if (named > shape.size()) {
    fail(Errc::invalid_argument, "the selection has {} axes, but the array has {}", named,
         shape.size());
  }
  const auto add = [&](const Index& index) { add_axis(index, shape[region_.count.size()]); };
  for (const Index& index : selection) {
    if (index.kind != Index::Kind::ellipsis) {
      add(index);
      continue;
    }
    for (std::size_t i = named; i < shape.size(); ++i) add(all);
  }
  while (region_.count.size() < shape.size()) add(all);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (!is_dropped(axis)) result_axes_.push_back(static_cast<std::int64_t>(axis));
  }
  has_points_first_ = has_points_ && are_points_separated(selection);
  if (has_points_first_) {
    std::int64_t* const points = std::find(result_axes_.begin(), result_axes_.end(),
                                           static_cast<std::int64_t>(picks_[0].values_axis()));
    std::rotate(result_axes_.begin(), points, points + 1);
  }
}

void ResolvedSelection::add_listed_axis(const Index& index, std::int64_t length) {
  const std::size_t axis = region_.count.size();
  const std::span<const std::int64_t> positions = index.positions();
  if (index.kind == Index::Kind::mask && index.stop != length) {
    fail(Errc::invalid_argument, "the mask has the length {}, but axis {} has {}",
         index.stop.value_or(0), axis, length);
  }
  std::int64_t low = positions.empty() ? 0 : length;
  std::int64_t high = -1;
  for (const std::int64_t& given : positions) {
    if (given < -length || given >= length) {
      fail(Errc::invalid_argument,
           "the position {} (entry {} of the list) is outside axis {}, of length {}", given,
           &given - positions.data(), axis, length);
    }
    const std::int64_t position = given < 0 ? given + length : given;
    low = std::min(low, position);
    high = std::max(high, position);
  }
  const bool is_of_points = index.kind == Index::Kind::coordinates;
  if (!picks_.empty() && is_of_points != has_points_)
    fail(Errc::invalid_argument, "coordinates cannot be mixed with a list or a mask");
  if (!has_points_) {
    picks_.push_back({{}, nullptr, 0, positions.size(), positions.size()});
  } else if (positions.size() == picks_[0].count) {
    dropped_ |= std::uint64_t{1} << axis;
  } else {
    fail(Errc::invalid_argument, "found {} coordinates for axis {}, but {} for axis {}",
         positions.size(), axis, picks_[0].count, picks_[0].values_axis());
  }
  has_points_ = is_of_points;
  listed_ |= std::uint64_t{1} << axis;
  picks_.back().axes.push_back({axis, positions.data(), length, low, high - low + 1});
  region_.start.push_back(low);
  region_.step.push_back(1);
  region_.count.push_back(high - low + 1);
}

void ResolvedSelection::add_axis(const Index& index, std::int64_t length) {
  if (has_positions(index)) return add_listed_axis(index, length);
  const std::size_t axis = region_.count.size();
  std::int64_t start = 0;
  std::int64_t step = 1;
  std::int64_t count = 1;
  if (index.kind == Index::Kind::position) {
    start = index.start.value_or(0);
    if (start < -length || start >= length) {
      fail(Errc::invalid_argument, "the position {} is outside axis {}, of length {}", start, axis,
           length);
    }
    if (start < 0) start += length;
    dropped_ |= std::uint64_t{1} << axis;
  } else {
    if (index.step == 0) fail(Errc::invalid_argument, "the step on axis {} is 0", axis);
    const bool backwards = index.step < 0;
    const std::int64_t low = backwards ? -1 : 0;
    const std::int64_t high = length + low;
    const auto clip = [&](const std::optional<std::int64_t>& bound, std::int64_t open_end) {
      return bound ? std::clamp(*bound < 0 ? *bound + length : *bound, low, high) : open_end;
    };
    start = clip(index.start, backwards ? high : low);
    const std::int64_t stop = clip(index.stop, backwards ? low : high);
    step =
        backwards ? -std::max(index.step, -std::numeric_limits<std::int64_t>::max()) : index.step;
    count = divide_up(std::max<std::int64_t>(backwards ? start - stop : stop - start, 0), step);
    if (backwards) start = count == 0 ? 0 : start - (count - 1) * step;
    if (backwards) reversed_ |= std::uint64_t{1} << axis;
  }
  region_.start.push_back(start);
  region_.step.push_back(count > 1 ? step : 1);
  region_.count.push_back(count);
}

Shape ResolvedSelection::shape() const {
  const Dims selected = counts();
  Shape shape;
  shape.reserve(result_axes_.size());
  for (const std::int64_t axis : result_axes_)
    shape.push_back(static_cast<std::uint64_t>(selected[static_cast<std::size_t>(axis)]));
  return shape;
}

Selection ResolvedSelection::part(const Dims& offset, const Dims& count) const {
  Selection part;
  for (std::size_t axis = 0; axis < count.size(); ++axis) {
    if (is_listed(axis)) {
      part.emplace_back();
      continue;
    }
    const std::int64_t step = region_.step[axis];
    const std::int64_t skipped =
        is_reversed(axis) ? region_.count[axis] - offset[axis] - count[axis] : offset[axis];
    const std::int64_t low = region_.start[axis] + skipped * step;
    const std::int64_t high = low + (count[axis] - 1) * step;
    if (is_dropped(axis)) {
      part.emplace_back(low);
    } else if (is_reversed(axis)) {
      part.push_back(range(high, low > 0 ? std::optional(low - 1) : std::nullopt, -step));
    } else {
      part.push_back(range(low, high + 1, step));
    }
  }
  for (const PickList& list : picks_) {
    for (const PickedAxis& picked : list.axes) {
      const std::span positions(picked.positions + offset[list.values_axis()],
                                static_cast<std::size_t>(count[list.values_axis()]));
      part[picked.axis] =
          has_points_ ? Index::coordinates(positions, source_) : Index::list(positions, source_);
    }
  }
  if (has_points_first_ && !are_points_separated(part)) {
    // Only an ellipsis that stands for no axis separated the entries.
    const auto is_range = [](const Index& index) { return index.kind == Index::Kind::range; };
    part.insert(std::find_if_not(part.begin(), part.end(), is_range) + 1, ellipsis);
  }
  return part;
}

Selection selection_of(const Region& box) {
  Selection selection;
  for (std::size_t axis = 0; axis < box.start.size(); ++axis)
    selection.push_back(range(box.start[axis], box.start[axis] + box.count[axis]));
  return selection;
}

View ResolvedSelection::align(void* data, const Shape& view_shape,
                              const std::vector<std::int64_t>& byte_strides,
                              std::size_t element_size) const {
  if (view_shape != shape()) {
    fail(Errc::invalid_argument, "the values have the shape {}, but the selection has {}",
         to_string(view_shape), to_string(shape()));
  }
  if (!byte_strides.empty() && byte_strides.size() != view_shape.size()) {
    fail(Errc::invalid_argument, "found {} strides for {} axes", byte_strides.size(),
         view_shape.size());
  }
  View view = View::packed(static_cast<std::byte*>(data), counts(), element_size);
  if (checked_product(view.shape) == 0) return view;
  if (data == nullptr) fail(Errc::invalid_argument, "the values are a null pointer");
  const Dims packed = packed_strides(to_dims(view_shape), element_size);
  for (std::size_t given = 0; given < result_axes_.size(); ++given) {
    const auto axis = static_cast<std::size_t>(result_axes_[given]);
    view.strides[axis] = byte_strides.empty() ? packed[given] : byte_strides[given];
    if (!is_reversed(axis)) continue;
    view.data += (view.shape[axis] - 1) * view.strides[axis];
    view.strides[axis] = -view.strides[axis];
  }
  return view;
}

}  // namespace omnizarr
