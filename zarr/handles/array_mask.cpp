// NumPy's a[mask] with a mask of several axes.
#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "core/error.hpp"
#include "core/selection.hpp"
#include "omnizarr/array.hpp"

namespace omnizarr {
namespace {

/// Calls `visit` with the index of each true element, in C order. The mask has at least one axis.
template <class Visit>
void for_each_true_flag(const ConstView& mask, const Visit& visit) {
  if (checked_product(mask.shape) == 0) return;
  const std::size_t last = mask.shape.size() - 1;
  Dims index(mask.shape.size(), 0);
  for (bool has_more = true; has_more;) {
    const std::byte* row = mask.data;
    for (std::size_t axis = 0; axis < last; ++axis) row += index[axis] * mask.strides[axis];
    for (std::int64_t i = 0; i < mask.shape[last]; ++i) {
      if (row[i * mask.strides[last]] == std::byte{}) continue;
      index[last] = i;
      visit(index);
    }
    has_more = false;
    for (std::size_t axis = last; !has_more && axis-- > 0;) {
      has_more = ++index[axis] < mask.shape[axis];
      if (!has_more) index[axis] = 0;
    }
  }
}

ConstView checked_mask(const ConstArrayView& mask, const Shape& array_shape) {
  if (mask.data_type.kind() != DataType::Kind::boolean)
    fail(Errc::invalid_argument, "found a mask of {}, expected bool", mask.data_type.name());
  if (mask.shape.empty() || mask.shape.size() > array_shape.size() ||
      !std::equal(mask.shape.begin(), mask.shape.end(), array_shape.begin())) {
    fail(Errc::invalid_argument,
         "the mask has the shape {}, expected the array's shape {} or its first lengths",
         to_string(mask.shape), to_string(array_shape));
  }
  return ResolvedSelection({}, to_dims(mask.shape))
      .align(const_cast<void*>(mask.data), mask.shape, mask.byte_strides, 1)
      .as_const();
}

}  // namespace

Selection Array::mask_selection(const ConstArrayView& mask) const {
  const ConstView flags = with_key(path(), [&] { return checked_mask(mask, shape()); });
  std::size_t count = 0;
  for_each_true_flag(flags, [&](const Dims&) { ++count; });
  std::vector<std::vector<std::int64_t>> axes(flags.shape.size());
  for (std::vector<std::int64_t>& positions : axes) positions.reserve(count);
  for_each_true_flag(flags, [&](const Dims& index) {
    for (std::size_t axis = 0; axis < axes.size(); ++axis) axes[axis].push_back(index[axis]);
  });
  Selection selection;
  selection.reserve(axes.size());
  for (std::vector<std::int64_t>& positions : axes)
    selection.push_back(Index::coordinates(std::move(positions)));
  return selection;
}

}  // namespace omnizarr
