// Going through a portion of an array a tile at a time.
#pragma once

#include <vector>

#include "zarr/ops/common/division.hpp"

namespace omnizarr {

/// The tiles to visit, grouped into units. A unit is the least box of whole tiles and whole stored
/// chunks, so no two units share a stored chunk, and any of them can be done apart from the rest.
/// Both start afresh in each cell, and are cut to it.
class Tiles {
 public:
  /// The portion is not empty, and its cells start where stored chunks do.
  Tiles(const Portion& portion, const Dims& tile, const Dims& stored);

  /// The shape that holds any tile.
  Dims largest() const { return box_at(box_.start, tile_).count; }
  std::uint64_t unit_count() const { return unit_count_; }
  Region unit(std::uint64_t position) const;
  void for_each_tile(std::uint64_t unit_position, BoxVisitor visit) const;
  /// Visits the units that have no tile to visit, in C order, while `visit` returns true.
  void for_each_gap(FunctionRef<bool(const Region&)> visit) const;

 private:
  // `size` is that of the tiles or of the units.
  Dims origin_around(Dims position, const Dims& size) const;
  Region box_at(const Dims& origin, const Dims& size) const;
  void for_each_touching(const Region& box, const Dims& size,
                         FunctionRef<bool(const Region&)> visit) const;

  void include(const Region& box);
  void sort_rows();
  std::size_t row_width() const { return 2 * tile_.size(); }
  /// `half` is 0 for the origin of the row's unit, and 1 for that of its tile.
  Dims origin_in(std::size_t row, std::size_t half) const;

  Region box_;
  Dims cell_;
  Dims tile_;
  Dims unit_;
  bool is_dense_;
  std::uint64_t unit_count_ = 0;
  /// For each tile of a sparse portion, the origin of its unit and then its own.
  std::vector<std::int64_t> rows_;
  std::size_t sorted_size_ = 0;
  /// The first row of each unit, and then the number of rows.
  std::vector<std::size_t> unit_rows_;
};

/// Hands out the numbers below `count`, each once. After a throw it hands out no more.
using NextUnit = FunctionRef<std::optional<std::uint64_t>()>;

/// Runs `work` on up to `workers` threads. Each takes units until there are none, and so can keep
/// its memory from one to the next.
void run_workers(const Scheduler& scheduler, unsigned workers, std::uint64_t count,
                 FunctionRef<void(NextUnit)> work);

}  // namespace omnizarr
