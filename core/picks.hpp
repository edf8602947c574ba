// Lists of positions and points. A selection that has them is a Region and its Picks: the region
// is their bounding box, and the picks say which of its elements are taken, and in what order.
#pragma once

#include <span>
#include <vector>

#include "core/function_ref.hpp"
#include "core/view.hpp"

namespace omnizarr {

/// The caller's positions along one axis. An entry is the number of a position in the caller's
/// list.
struct PickedAxis {
  std::size_t axis;
  const std::int64_t* positions;
  std::int64_t length;  ///< The length of the array's axis, from which a negative position counts.
  std::int64_t origin;  ///< The position in the array at which the region starts.
  std::int64_t extent;  ///< The length of the region.

  /// The position of an entry within the region.
  std::int64_t at(std::uint64_t entry) const {
    const std::int64_t given = positions[entry];
    return given + (given < 0 ? length : 0) - origin;
  }
};

/// Some entries of a list along one axis, or of points with a coordinate along several.
struct PickList {
  std::vector<PickedAxis> axes;
  /// The candidates are entries[begin] to entries[end - 1], which ascend. If `entries` is null,
  /// they are the numbers from `begin` to `end` - 1.
  const std::uint64_t* entries = nullptr;
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
  /// How many of the candidates lie within the region. Only those belong to the list.
  std::uint64_t count = 0;

  /// The axis of the caller's values along which the entries are numbered.
  std::size_t values_axis() const { return axes[0].axis; }

  static constexpr std::size_t block_size = 512;
  /// Calls `visit` with the list's entries in ascending order, at most `block_size` at a time.
  void for_each_block(FunctionRef<void(std::span<const std::uint64_t>)> visit) const;
};

/// Every combination of one entry from each list is selected. No two lists share an axis.
using Picks = std::vector<PickList>;

/// How many positions are selected along each axis. Points count along their values_axis(), and
/// their other axes have 1.
Dims selected_counts(const Region& region, const Picks& picks);

/// The picks as they are seen after a transpose; see Region::permuted.
Picks permuted(Picks picks, const Dims& order);

}  // namespace omnizarr
