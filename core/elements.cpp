#include "core/elements.hpp"

#include <algorithm>
#include <string>
#include <vector>

#include "core/bytes.hpp"
#include "core/cast.hpp"
#include "core/copy.hpp"

namespace omnizarr {
namespace {

/// Returns a packed block of views of the strings.
Block viewed_strings(const ConstView& strings) {
  constexpr std::size_t size = sizeof(std::string_view);
  Buffer memory(static_cast<std::size_t>(product(strings.shape, size)));
  for_each_row(strings, View::packed(memory.data(), strings.shape, size), [](const Row& row) {
    for (std::int64_t i = 0; i < row.count; ++i) {
      store_le<std::string_view>(row.to + i * row.to_stride, *reinterpret_cast<const std::string*>(
                                                                 row.from + i * row.from_stride));
    }
  });
  return Block::packed(std::move(memory), strings.shape, size);
}

}  // namespace

Block accept(const ConstView& values, const DataType& from_type, const DataType& to_type,
             Cast cast) {
  if (from_type == to_type && !to_type.is_variable_length()) return {values};
  // A repeated value is converted once.
  ConstView distinct = values;
  for (std::size_t axis = 0; axis < values.shape.size(); ++axis) {
    if (values.strides[axis] == 0)
      distinct.shape[axis] = std::min<std::int64_t>(values.shape[axis], 1);
  }
  Block block = from_type.is_variable_length() ? viewed_strings(distinct) : Block{distinct};
  if (!is_same_in_memory(from_type, to_type)) {
    const Elements converted(to_type, distinct.shape);
    cast_elements(block.view, from_type, converted.view(), to_type, cast);
    block = converted.block();
  }
  block.view.shape = values.shape;
  for (std::size_t axis = 0; axis < values.shape.size(); ++axis) {
    if (values.strides[axis] == 0) block.view.strides[axis] = 0;
  }
  return block;
}

Elements::Elements(const DataType& type, const Dims& shape) : type_(type) {
  const auto size = static_cast<std::size_t>(product(shape, type.size()));
  if (type.is_variable_length()) {
    auto strings = std::make_shared<std::vector<std::string>>(size / type.size());
    view_ = View::packed(reinterpret_cast<std::byte*>(strings->data()), shape, type.size());
    owner_ = std::move(strings);
  } else {
    Buffer memory(size);
    view_ = View::packed(memory.data(), shape, type.size());
    owner_ = Bytes(std::move(memory)).owner();
  }
}

Block Elements::block() const {
  Block block = accept(view_.as_const(), type_, type_, Cast::none);
  block.owner = both(block.owner, owner_);
  return block;
}

}  // namespace omnizarr
