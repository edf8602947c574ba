#include "zarr/engine/delivery.hpp"

#include "core/bytes.hpp"
#include "core/cast.hpp"
#include "core/copy.hpp"
#include "core/data_type.hpp"

namespace omnizarr {

void deliver(const Block& block, const DataType& type, const Output& out) {
  if (type.is_variable_length()) {
    if (out.string_sink != nullptr) return (*out.string_sink)(block, out.view);
    for_each_row(block.view, out.view, [](const Row& row) {
      for (std::int64_t i = 0; i < row.count; ++i) {
        *reinterpret_cast<std::string*>(row.to + i * row.to_stride) =
            load_le<std::string_view>(row.from + i * row.from_stride);
      }
    });
  } else if (type == out.type) {
    copy_elements(block.view, out.view, type.size(), block.swap_width);
  } else if (block.swap_width == 0) {
    cast_elements(block.view, type, out.view, out.type, out.cast);
  } else {
    deliver(Block::packed(block.to_packed(type.size()), block.view.shape, type.size()), type, out);
  }
}

Block accept(const ConstView& values, const DataType& from_type, const DataType& to_type,
             Cast cast) {
  if (from_type == to_type && !to_type.is_variable_length()) return {values};
  // A repeated value is converted once.
  Dims distinct = values.shape;
  for (std::size_t axis = 0; axis < distinct.size(); ++axis) {
    if (values.strides[axis] == 0) distinct[axis] = std::min<std::int64_t>(distinct[axis], 1);
  }
  const ConstView from{values.data, distinct, values.strides};
  Buffer memory(static_cast<std::size_t>(product(distinct, element_size(to_type))));
  const View to = View::packed(memory.data(), distinct, element_size(to_type));
  if (to_type.is_variable_length()) {
    for_each_row(from, to, [](const Row& row) {
      for (std::int64_t i = 0; i < row.count; ++i) {
        store_le<std::string_view>(
            row.to + i * row.to_stride,
            *reinterpret_cast<const std::string*>(row.from + i * row.from_stride));
      }
    });
  } else {
    cast_elements(from, from_type, to, to_type, cast);
  }
  Block block{{to.data, values.shape, to.strides}, 0, Bytes(std::move(memory)).owner()};
  for (std::size_t axis = 0; axis < distinct.size(); ++axis) {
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
