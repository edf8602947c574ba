// Going through an array a tile at a time, in bounded memory.
#pragma once

#include <mutex>
#include <vector>

#include "core/chunk_grid.hpp"
#include "zarr/array/job.hpp"

namespace omnizarr {

/// How often a chunk is decoded, on average, when an array is read tile by tile.
double reads_per_chunk(const Dims& shape, const Dims& tile, const Dims& chunk);

struct TileRequest {
  Dims shape;
  /// Along each axis a tile is a multiple of `piece`, and divides or is a multiple of `stored`.
  Dims piece;
  Dims stored;
  /// The chunks of the arrays that are read.
  std::vector<Dims> chunks;
  /// Most chunks are absent, so a tile should reach no further than it must.
  bool sparse = false;
  /// Enough elements for the cost of starting a tile not to matter.
  double ample_elements = 0;
};

/// The tile that makes for the least rereading among those that `fits` takes; `piece` at the least.
Dims choose_tile(const TileRequest& request, FunctionRef<bool(const Dims&)> fits);

/// The tiles to visit, grouped into units. A unit is the least box of whole tiles and whole stored
/// chunks, so no two units share a stored chunk, and any of them can be done apart from the rest.
class Tiles {
 public:
  /// None is included at first.
  Tiles(const Dims& shape, const Dims& tile, const Dims& stored);

  void include_all();
  /// Includes those that a box of at least one element touches. Call seal() after the last.
  void include(const Region& box);
  void seal();

  /// The largest tile, cut to the array.
  Dims largest() const;
  std::uint64_t unit_count() const { return unit_count_; }
  /// Cut to the array, as the tiles are.
  Region unit(std::uint64_t position) const;
  void for_each_tile(std::uint64_t unit_position, FunctionRef<void(const Region&)> visit) const;
  /// Visits the units that have no tile included, in C order, while `visit` returns true.
  void for_each_gap(FunctionRef<bool(const Region&)> visit) const;

 private:
  std::size_t row_width() const { return 2 * shape_.size(); }
  /// `half` is 0 for the index of the row's unit, and 1 for that of its tile.
  Dims index_in(std::size_t row, std::size_t half) const;
  Region box_of(const ChunkGrid& grid, const Dims& index) const;
  void sort_rows();

  Dims shape_;
  ChunkGrid tiles_;
  ChunkGrid units_;
  bool all_ = false;
  std::uint64_t unit_count_ = 0;
  /// For each tile that is included, the index of its unit and then its own.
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

/// Any thread may call advance().
class Progress {
 public:
  using Listener = std::function<void(std::uint64_t, std::uint64_t)>;

  Progress(const Listener& listener, double total_bytes)
      : listener_(listener), total_(total_bytes) {}

  void advance(double bytes);
  /// Makes up for rounding.
  void finish() { advance(total_); }

 private:
  const Listener& listener_;
  const double total_;
  std::mutex mutex_;
  double done_ = 0;
};

}  // namespace omnizarr
