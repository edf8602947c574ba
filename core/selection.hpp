// A Selection applied to a shape.
#pragma once

#include <memory>

#include "core/picks.hpp"
#include "core/view.hpp"
#include "omnizarr/selection.hpp"

namespace omnizarr {

/// Whether the user of a selection heeds its picks(), or takes it for its region().
enum class Lists { refused, allowed };

class ResolvedSelection {
 public:
  /// Throws Errc::invalid_argument if the selection does not suit the shape, and Errc::unsupported
  /// if it has a list, a mask or coordinates that are refused.
  ResolvedSelection(const Selection& selection, const Dims& shape, Lists lists = Lists::refused);

  /// The selected positions, with an entry for every axis of the array and only positive steps.
  /// Along the axes of picks(), it is the bounding box.
  const Region& region() const { return region_; }
  /// The lists, masks and coordinates. They refer to positions that this object keeps alive.
  const Picks& picks() const { return picks_; }
  /// How many positions are selected along each axis of the array; see selected_counts().
  Dims counts() const { return selected_counts(region_, picks_); }
  /// The shape of the result, which lacks the axes that a single position selects.
  Shape shape() const;
  /// For each axis of the result, the axis of the array that it runs along.
  const Dims& result_axes() const { return result_axes_; }
  /// Whether the result runs against the axis, and whether it lacks the axis.
  bool is_reversed(std::size_t axis) const { return (reversed_ >> axis & 1) != 0; }
  bool is_dropped(std::size_t axis) const { return (dropped_ >> axis & 1) != 0; }
  /// Whether the axis belongs to one of picks().
  bool is_listed(std::size_t axis) const { return (listed_ >> axis & 1) != 0; }

  /// Selects a box of the result, which is not empty. `offset` and `count` refer to counts(), and
  /// the box lacks the same axes as the result.
  Selection part(const Dims& offset, const Dims& count) const;

  /// The caller's view of the result, as a view of the shape counts(). Throws
  /// Errc::invalid_argument unless it has shape(). Empty `byte_strides` mean packed.
  View align(void* data, const Shape& view_shape, const std::vector<std::int64_t>& byte_strides,
             std::size_t element_size) const;

 private:
  void add_axis(const Index& index, std::int64_t length);
  void add_listed_axis(const Index& index, std::int64_t length);

  Region region_;
  Picks picks_;
  Dims result_axes_;
  /// A copy of the selection if it has picks, which keeps their positions alive.
  std::shared_ptr<const Selection> source_;
  bool has_points_ = false;
  bool has_points_first_ = false;
  std::uint64_t reversed_ = 0;
  std::uint64_t dropped_ = 0;
  std::uint64_t listed_ = 0;
};

/// Selects the elements of `box`, whose steps are 1.
Selection selection_of(const Region& box);

}  // namespace omnizarr
