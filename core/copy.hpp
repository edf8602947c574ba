// Copying and comparing strided elements. Kernels depend on the element's size, never on its type.
#pragma once

#include "core/function_ref.hpp"
#include "core/view.hpp"

namespace omnizarr {

/// Copies between views of one shape. A `swap_width` of 2, 4 or 8 reverses the bytes of each word
/// of that size on the way. The source may repeat an element.
void copy_elements(const ConstView& from, const View& to, std::size_t element_size,
                   std::size_t swap_width = 0);

/// `count` elements of two views, each a stride apart.
struct Row {
  const std::byte* from;
  std::int64_t from_stride;
  std::byte* to;
  std::int64_t to_stride;
  std::int64_t count;
};

/// Visits every element of two views of one shape, a row at a time, in any order.
void for_each_row(const ConstView& from, const View& to, FunctionRef<void(const Row&)> visit);

/// Whether `test` holds for every row of `view`; it stops at the first that fails. Row::to is null.
bool all_rows(const ConstView& view, FunctionRef<bool(const Row&)> test);

/// Whether every element has the bytes of `element`. It stops at the first that differs.
bool all_equal(const ConstView& view, const std::byte* element, std::size_t element_size);

}  // namespace omnizarr
