// Copying the elements that lists and points pick. In each function, `box` is a view of the region
// that the picks belong to, and `values` is the matching view of the caller's elements; see
// PickedPiece::part_of. With no picks, the two views simply have one shape.
#pragma once

#include "core/picks.hpp"
#include "omnizarr/options.hpp"

namespace omnizarr {

/// Copies the picked elements of `box` to their places in `values`.
void gather_elements(const ConstView& box, const Picks& picks, const View& values,
                     std::size_t element_size);

/// Copies `values` to the picked elements of `box`. Where a position repeats, its last entry
/// counts.
void scatter_elements(const ConstView& values, const Picks& picks, const View& box,
                      std::size_t element_size);

/// Works like gather_elements, but converts as cast_elements does.
void gather_cast(const ConstView& box, const DataType& from_type, const Picks& picks,
                 const View& values, const DataType& to_type, Cast cast, std::size_t swap_width);

/// Calls `visit` with boxes that together hold the picked elements: where each starts within the
/// region, and its place in `values`. Consecutive positions of a list make one box.
void for_each_picked_box(const Picks& picks, const View& values,
                         FunctionRef<void(const Dims& start, const View& place)> visit);

}  // namespace omnizarr
