#include "core/gather.hpp"

#include <array>
#include <cstdlib>
#include <cstring>

#include "core/cast.hpp"
#include "core/copy.hpp"

namespace omnizarr {
namespace {

/// A box of this many elements is worth a call of its own to copy_elements or cast_elements.
constexpr std::int64_t smallest_separate_box = 32;

using Offsets = std::span<const std::int64_t>;
using OffsetBlock = std::array<std::int64_t, PickList::block_size>;

/// The shape of what one combination of entries selects.
Dims shape_per_entry(Dims shape, const Picks& picks) {
  for (const PickList& list : picks) {
    for (const PickedAxis& picked : list.axes) shape[picked.axis] = 1;
  }
  return shape;
}

/// Calls `visit` with the byte offsets of the combinations of entries in the two views, a block at
/// a time. The last list varies fastest.
void for_each_offset_block(std::span<const PickList> lists, const Dims& box_strides,
                           const Dims& values_strides, std::int64_t box_base,
                           std::int64_t values_base,
                           FunctionRef<void(Offsets in_box, Offsets in_values)> visit) {
  const PickList& list = lists.front();
  list.for_each_block([&](std::span<const std::uint64_t> entries) {
    const std::size_t count = entries.size();
    OffsetBlock in_box;
    OffsetBlock in_values;
    const std::int64_t values_stride = values_strides[list.values_axis()];
    for (std::size_t i = 0; i < count; ++i) {
      in_box[i] = box_base;
      in_values[i] = values_base + static_cast<std::int64_t>(entries[i]) * values_stride;
    }
    for (const PickedAxis picked : list.axes) {
      const std::int64_t stride = box_strides[picked.axis];
      for (std::size_t i = 0; i < count; ++i) in_box[i] += picked.at(entries[i]) * stride;
    }
    if (lists.size() == 1) return visit({in_box.data(), count}, {in_values.data(), count});
    for (std::size_t i = 0; i < count; ++i) {
      for_each_offset_block(lists.subspan(1), box_strides, values_strides, in_box[i], in_values[i],
                            visit);
    }
  });
}

/// Copies the items at the offsets, for each position of `row`. A Size of 0 stands for any size.
template <std::size_t Size>
void copy_at_offsets(const Row& row, Offsets from, Offsets to, std::size_t size) {
  const Row steps = row;  // A copy cannot be aliased by the bytes that are written.
  for (std::int64_t i = 0; i < steps.count; ++i) {
    const std::byte* const source = steps.from + i * steps.from_stride;
    std::byte* const target = steps.to + i * steps.to_stride;
    for (std::size_t j = 0; j < from.size(); ++j)
      std::memcpy(target + to[j], source + from[j], Size != 0 ? Size : size);
  }
}

void copy_any_at_offsets(const Row& row, Offsets from, Offsets to, std::size_t size) {
  switch (size) {
    case 1: return copy_at_offsets<1>(row, from, to, size);
    case 2: return copy_at_offsets<2>(row, from, to, size);
    case 4: return copy_at_offsets<4>(row, from, to, size);
    case 8: return copy_at_offsets<8>(row, from, to, size);
    case 16: return copy_at_offsets<16>(row, from, to, size);
    default: return copy_at_offsets<0>(row, from, to, size);
  }
}

/// Copies in either direction. The views have the shape_per_entry().
void copy_picked(ConstView from, View to, bool is_from_box, const Picks& picks, std::size_t size) {
  // The last axes along which both views are contiguous are copied as one item.
  for (std::size_t axis = to.shape.size(); axis-- > 0;) {
    if (to.shape[axis] == 1) continue;
    const auto stride = static_cast<std::int64_t>(size);
    if (from.strides[axis] != stride || to.strides[axis] != stride) break;
    size *= static_cast<std::size_t>(to.shape[axis]);
    from.shape[axis] = to.shape[axis] = 1;
  }
  // The innermost loop follows the caller's memory: along the box if that is denser than the list.
  const Dims& values_strides = is_from_box ? to.strides : from.strides;
  const std::int64_t list_stride = std::abs(values_strides[picks.back().values_axis()]);
  std::int64_t denser_items = 1;
  for (std::size_t axis = 0; axis < to.shape.size(); ++axis) {
    if (std::abs(values_strides[axis]) <= list_stride) denser_items *= to.shape[axis];
  }
  const auto copy_block = [&](Offsets in_box, Offsets in_values) {
    const Offsets sources = is_from_box ? in_box : in_values;
    const Offsets targets = is_from_box ? in_values : in_box;
    if (denser_items < smallest_separate_box) {
      return for_each_row(
          from, to, [&](const Row& row) { copy_any_at_offsets(row, sources, targets, size); });
    }
    for (std::size_t i = 0; i < sources.size(); ++i) {
      copy_elements({from.data + sources[i], from.shape, from.strides},
                    {to.data + targets[i], to.shape, to.strides}, size);
    }
  };
  for_each_offset_block(picks, is_from_box ? from.strides : to.strides, values_strides, 0, 0,
                        copy_block);
}

void visit_picked_boxes(std::span<const PickList> lists, Dims start, View place,
                        FunctionRef<void(const Dims&, const View&)> visit) {
  if (lists.empty()) return visit(start, place);
  const PickList& list = lists.front();
  const std::size_t axis = list.values_axis();
  std::byte* const data = place.data;
  list.for_each_block([&](std::span<const std::uint64_t> entries) {
    const auto follows = [&](std::size_t i) {
      return list.axes.size() == 1 && entries[i] == entries[i - 1] + 1 &&
             list.axes[0].at(entries[i]) == list.axes[0].at(entries[i - 1]) + 1;
    };
    for (std::size_t first = 0, end = 1; first < entries.size(); first = end++) {
      while (end < entries.size() && follows(end)) ++end;
      for (const PickedAxis& picked : list.axes) start[picked.axis] = picked.at(entries[first]);
      place.data = data + static_cast<std::int64_t>(entries[first]) * place.strides[axis];
      place.shape[axis] = static_cast<std::int64_t>(end - first);
      visit_picked_boxes(lists.subspan(1), start, place, visit);
    }
  });
}

}  // namespace

void gather_elements(const ConstView& box, const Picks& picks, const View& values,
                     std::size_t element_size) {
  if (picks.empty()) return copy_elements(box, values, element_size);
  const Dims shape = shape_per_entry(box.shape, picks);
  copy_picked({box.data, shape, box.strides}, {values.data, shape, values.strides}, true, picks,
              element_size);
}

void scatter_elements(const ConstView& values, const Picks& picks, const View& box,
                      std::size_t element_size) {
  if (picks.empty()) return copy_elements(values, box, element_size);
  const Dims shape = shape_per_entry(box.shape, picks);
  copy_picked({values.data, shape, values.strides}, {box.data, shape, box.strides}, false, picks,
              element_size);
}

void gather_cast(const ConstView& box, const DataType& from_type, const Picks& picks,
                 const View& values, const DataType& to_type, Cast cast, std::size_t swap_width) {
  constexpr std::size_t largest_staged = 16;
  const bool holds_strings = from_type.is_variable_length() || to_type.is_variable_length();
  const std::size_t from_size = from_type.size();
  const std::size_t to_size = to_type.size();
  if (from_type == to_type && !holds_strings && swap_width == 0)
    return gather_elements(box, picks, values, to_size);
  const Dims shape = shape_per_entry(box.shape, picks);
  if (picks.empty() || holds_strings || std::max(from_size, to_size) > largest_staged ||
      product(shape) >= smallest_separate_box) {
    return for_each_picked_box(picks, values, [&](const Dims& start, const View& place) {
      cast_elements(box.box(start, place.shape), from_type, place, to_type, cast, swap_width);
    });
  }
  // Scattered elements are packed, converted together, and then spread out again.
  const auto convert_block = [&](Offsets in_box, Offsets in_values) {
    alignas(16) std::array<std::byte, PickList::block_size * largest_staged> gathered;
    alignas(16) std::array<std::byte, PickList::block_size * largest_staged> converted;
    OffsetBlock in_gathered;
    OffsetBlock in_converted;
    const std::size_t count = in_box.size();
    for (std::size_t i = 0; i < count; ++i) {
      in_gathered[i] = static_cast<std::int64_t>(i * from_size);
      in_converted[i] = static_cast<std::int64_t>(i * to_size);
    }
    const Dims staged{static_cast<std::int64_t>(count)};
    const auto convert_row = [&](const Row& row) {
      for (std::int64_t i = 0; i < row.count; ++i) {
        copy_any_at_offsets({row.from + i * row.from_stride, 0, gathered.data(), 0, 1}, in_box,
                            {in_gathered.data(), count}, from_size);
        cast_elements(ConstView::packed(gathered.data(), staged, from_size), from_type,
                      View::packed(converted.data(), staged, to_size), to_type, cast, swap_width);
        copy_any_at_offsets({converted.data(), 0, row.to + i * row.to_stride, 0, 1},
                            {in_converted.data(), count}, in_values, to_size);
      }
    };
    for_each_row({box.data, shape, box.strides}, {values.data, shape, values.strides}, convert_row);
  };
  for_each_offset_block(picks, box.strides, values.strides, 0, 0, convert_block);
}

void for_each_picked_box(const Picks& picks, const View& values,
                         FunctionRef<void(const Dims&, const View&)> visit) {
  visit_picked_boxes(picks, Dims(values.shape.size(), 0), values, visit);
}

}  // namespace omnizarr
