// A Selection applied to a shape.
#pragma once

#include "core/view.hpp"
#include "omnizarr/selection.hpp"

namespace omnizarr {

class ResolvedSelection {
 public:
  /// Throws Errc::invalid_argument if the selection does not suit the shape.
  ResolvedSelection(const Selection& selection, const Dims& shape);

  /// With an entry for every axis of the array, and every step made positive.
  const Region& region() const { return region_; }
  /// Of the result, which lacks the axes that a single position selects.
  Shape shape() const;
  /// Whether the result runs against the axis, and whether it lacks the axis.
  bool is_reversed(std::size_t axis) const { return (reversed_ >> axis & 1) != 0; }
  bool is_dropped(std::size_t axis) const { return (dropped_ >> axis & 1) != 0; }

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

}  // namespace omnizarr
