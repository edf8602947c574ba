// A Selection applied to a shape.
#pragma once

#include "core/view.hpp"
#include "omnizarr/selection.hpp"

namespace omnizarr {

class ResolvedSelection {
 public:
  /// Throws Errc::invalid_argument if the selection does not suit the shape.
  ResolvedSelection(const Selection& selection, const Dims& shape);

  /// The selected positions, with an entry for every axis of the array and only positive steps.
  const Region& region() const { return region_; }
  /// The shape of the result, which lacks the axes that a single position selects.
  Shape shape() const;
  /// Whether the result runs against the axis, and whether it lacks the axis.
  bool is_reversed(std::size_t axis) const { return (reversed_ >> axis & 1) != 0; }
  bool is_dropped(std::size_t axis) const { return (dropped_ >> axis & 1) != 0; }

  /// Selects a box of the result, which is not empty. `offset` and `count` have an entry for every
  /// axis of the array, and the box lacks the same axes as the result.
  Selection part(const Dims& offset, const Dims& count) const;

  /// The caller's view of the result, as a view of region(). Throws Errc::invalid_argument unless
  /// it has shape(). Empty `byte_strides` mean packed.
  View align(void* data, const Shape& view_shape, const std::vector<std::int64_t>& byte_strides,
             std::size_t element_size) const;

 private:
  void add_axis(const Index& index, std::int64_t length);

  Region region_;
  std::uint64_t reversed_ = 0;
  std::uint64_t dropped_ = 0;
};

/// Selects the elements of `box`, whose steps are 1.
Selection selection_of(const Region& box);

}  // namespace omnizarr
