#include "core/selection.hpp"

#include "core/error.hpp"
#include "core/json.hpp"
#include "core/text.hpp"

namespace omnizarr {
namespace {

std::optional<std::int64_t> parse_bound(std::string_view text, std::string_view entry) {
  text = trim(text);
  if (text.empty()) return std::nullopt;
  const auto value = parse_integer(text.starts_with('+') ? text.substr(1) : text);
  if (!value) {
    fail(Errc::invalid_argument,
         "{} is not a position, a start:stop:step of 64-bit integers, or ...", quote_json(entry));
  }
  return value;
}

Index parse_index(std::string_view entry) {
  if (entry == "...") return ellipsis;
  const std::vector<std::string_view> parts = split(entry, ':');
  if (entry.empty() || parts.size() > 3) {
    fail(Errc::invalid_argument, "{} is not a position, a start:stop:step, or ...",
         quote_json(entry));
  }
  const std::optional<std::int64_t> start = parse_bound(parts[0], entry);
  if (parts.size() == 1) return start.value_or(0);
  return range(start, parse_bound(parts[1], entry),
               parts.size() == 3 ? parse_bound(parts[2], entry).value_or(1) : 1);
}

}  // namespace

Selection parse_selection(std::string_view text) {
  text = trim(text);
  if ((text.starts_with('[') && text.ends_with(']')) || text == "()")
    text = trim(text.substr(1, text.size() - 2));
  if (text.size() > 1 && text.ends_with(',')) text.remove_suffix(1);
  Selection selection;
  if (text.empty()) return selection;
  for (const std::string_view entry : split(text, ','))
    selection.push_back(parse_index(trim(entry)));
  return selection;
}

ResolvedSelection::ResolvedSelection(const Selection& selection, const Dims& shape) {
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
}

void ResolvedSelection::add_axis(const Index& index, std::int64_t length) {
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
  Shape shape;
  for (std::size_t axis = 0; axis < region_.count.size(); ++axis) {
    if (!is_dropped(axis)) shape.push_back(static_cast<std::uint64_t>(region_.count[axis]));
  }
  return shape;
}

Selection ResolvedSelection::part(const Dims& offset, const Dims& count) const {
  Selection part;
  for (std::size_t axis = 0; axis < count.size(); ++axis) {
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
  View view = View::packed(static_cast<std::byte*>(data), region_.count, element_size);
  if (checked_product(region_.count) == 0) return view;
  if (data == nullptr) fail(Errc::invalid_argument, "the values are a null pointer");
  for (std::size_t axis = 0, given = 0; axis < view.shape.size(); ++axis) {
    if (!byte_strides.empty() && !is_dropped(axis)) view.strides[axis] = byte_strides[given++];
    if (!is_reversed(axis)) continue;
    view.data += (view.shape[axis] - 1) * view.strides[axis];
    view.strides[axis] = -view.strides[axis];
  }
  return view;
}

}  // namespace omnizarr
