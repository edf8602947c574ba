// Strided memory as the engine sees it: bytes and byte strides, with no element type.
#pragma once

#include <cstddef>

#include "core/dims.hpp"

namespace omnizarr {

/// Evenly spaced positions along each axis. Steps are positive.
struct Region {
  Dims start;
  Dims step;
  Dims count;

  static Region box(const Dims& start, const Dims& count) {
    return {start, Dims(count.size(), 1), count};
  }
  static Region whole(const Dims& shape) { return box(Dims(shape.size(), 0), shape); }

  Region permuted(const Dims& order) const {
    return {omnizarr::permuted(start, order), omnizarr::permuted(step, order),
            omnizarr::permuted(count, order)};
  }
};

/// The byte strides of elements packed in C order.
inline Dims packed_strides(const Dims& shape, std::size_t element_size) {
  Dims strides(shape.size(), 0);
  std::uint64_t stride = element_size;  // Unsigned: it may wrap when another axis is empty.
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    strides[axis] = static_cast<std::int64_t>(stride);
    stride *= static_cast<std::uint64_t>(shape[axis]);
  }
  return strides;
}

template <class Byte>
struct BasicView {
  Byte* data = nullptr;
  Dims shape;
  Dims strides;

  static BasicView packed(Byte* data, const Dims& shape, std::size_t element_size) {
    return {data, shape, packed_strides(shape, element_size)};
  }
  /// Returns a view that repeats one element at every position.
  static BasicView repeated(Byte* element, const Dims& shape) {
    return {element, shape, Dims(shape.size(), 0)};
  }

  bool is_packed(std::size_t element_size) const {
    auto expected = static_cast<std::int64_t>(element_size);
    for (std::size_t axis = shape.size(); axis-- > 0;) {
      if (shape[axis] != 1 && strides[axis] != expected) return false;
      expected *= shape[axis];
    }
    return true;
  }

  BasicView box(const Dims& start, const Dims& count) const {
    BasicView part{data, count, strides};
    for (std::size_t axis = 0; axis < shape.size(); ++axis)
      part.data += start[axis] * strides[axis];
    return part;
  }

  BasicView select(const Region& region) const {
    BasicView part = box(region.start, region.count);
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      if (region.count[axis] > 1) part.strides[axis] *= region.step[axis];
    }
    return part;
  }

  BasicView permuted(const Dims& order) const {
    return {data, omnizarr::permuted(shape, order), omnizarr::permuted(strides, order)};
  }

  BasicView<const std::byte> as_const() const { return {data, shape, strides}; }
};

using View = BasicView<std::byte>;
using ConstView = BasicView<const std::byte>;

}  // namespace omnizarr
