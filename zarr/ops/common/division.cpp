#include "zarr/ops/common/division.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "zarr/ops/common/tiling.hpp"

namespace omnizarr {
namespace {

constexpr double portions_per_process = 16;

double cell_count(const Dims& shape, const Dims& cell) {
  return volume(ChunkGrid::regular(cell).chunk_counts(shape));
}

/// The next multiple of `step` below `length` that cuts `extent` into more pieces, or 0.
std::int64_t next_shorter(std::int64_t extent, std::int64_t length, std::int64_t step) {
  if (step >= length) return 0;
  const std::int64_t pieces = divide_up(extent, length);
  const std::int64_t steps = divide_up(divide_up(extent, pieces + 1 + pieces / 32), step);
  return std::min(steps, (length - 1) / step) * step;
}

/// `cell`, shortened along the axis where that adds the least reading for what it takes away.
std::optional<Dims> cheapest_cut(const Terrain& terrain, const Dims& cell) {
  const double reads = reads_per_chunk(terrain.shape, cell, terrain.read);
  std::optional<Dims> best;
  double least_price = 0;
  for (std::size_t axis = 0; axis < cell.size(); ++axis) {
    const std::int64_t grain = terrain.grain[axis];
    for (const std::int64_t step :
         {grain, common_multiple(grain, terrain.read[axis]).value_or(grain)}) {
      Dims cut = cell;
      cut[axis] = next_shorter(terrain.shape[axis], cell[axis], step);
      if (cut[axis] == 0) continue;
      // Only the four basic operations round alike on every machine.
      const double price = (reads_per_chunk(terrain.shape, cut, terrain.read) / reads - 1) *
                           static_cast<double>(cut[axis]) /
                           static_cast<double>(cell[axis] - cut[axis]);
      if (best && price >= least_price) continue;
      best = cut;
      least_price = price;
    }
  }
  return best;
}

/// Smaller cells even the load out, but may have several processes decode the same chunk.
Dims dense_cell(const Terrain& terrain, double processes, double small_enough) {
  constexpr double other_work = 2;  // In reads.
  const auto time_of = [&](const Dims& cell) {
    return (std::ceil(cell_count(terrain.shape, cell) / processes) + 0.5) * volume(cell) *
           (reads_per_chunk(terrain.shape, cell, terrain.read) + other_work);
  };
  Dims best = terrain.shape;
  for (std::optional<Dims> cell = best; cell; cell = cheapest_cut(terrain, *cell)) {
    if (time_of(*cell) < time_of(best)) best = *cell;
    if (volume(*cell) <= small_enough) break;
  }
  return best;
}

/// The least cell that is as long as what is read.
Dims sparse_cell(const Terrain& terrain) {
  Dims cell = terrain.shape;
  for (std::size_t axis = 0; axis < cell.size(); ++axis) {
    const std::int64_t grain = terrain.grain[axis];
    const auto length = checked_product({divide_up(terrain.read[axis], grain), grain});
    cell[axis] = std::min(cell[axis], length.value_or(cell[axis]));
  }
  return cell;
}

struct OccupiedCell {
  /// The start and then the count of each box.
  std::vector<std::int64_t> boxes;
  double elements = 0;

  void for_each_box(std::size_t rank, BoxVisitor visit) const {
    Region box = Region::whole(Dims(rank, 0));
    for (std::size_t at = 0; at < boxes.size(); at += 2 * rank) {
      std::copy_n(&boxes[at], rank, box.start.begin());
      std::copy_n(&boxes[at + rank], rank, box.count.begin());
      visit(box);
    }
  }
};

std::map<Shape, OccupiedCell> occupied_cells(const Terrain& terrain, const Dims& cell_shape) {
  const ChunkGrid grid = ChunkGrid::regular(cell_shape);
  std::map<Shape, OccupiedCell> cells;
  terrain.stored([&](const Region& box) {
    const ChunkWalk walk(grid, terrain.shape, box);
    for (std::uint64_t position = 0; position < walk.size(); ++position) {
      const ChunkPiece piece = walk[position];
      OccupiedCell& cell = cells[to_shape(piece.index)];
      for (std::size_t axis = 0; axis < box.start.size(); ++axis)
        cell.boxes.push_back(box.start[axis] + piece.offset[axis]);
      cell.boxes.insert(cell.boxes.end(), piece.region.count.begin(), piece.region.count.end());
      cell.elements += volume(piece.region.count);
    }
  });
  return cells;
}

}  // namespace

Portion Portion::with_whole_cells() const {
  if (!stored) return *this;
  Portion whole = *this;
  whole.stored = [source = stored, grid = ChunkGrid::regular(cell),
                  shape = box.count](BoxVisitor visit) {
    std::optional<Dims> previous;
    source([&](const Region& touched) {
      const ChunkWalk walk(grid, shape, touched);
      for (std::uint64_t position = 0; position < walk.size(); ++position) {
        const ChunkPiece piece = walk[position];
        if (piece.index != previous) visit(Region::box(grid.origin_of(piece.index), piece.cut));
        previous = piece.index;
      }
    });
  };
  return whole;
}

Division::Division(Terrain terrain, double total_weight, unsigned processes)
    : terrain_(std::move(terrain)), cell_(terrain_.shape) {
  if (terrain_.shape.empty()) terrain_.stored = nullptr;
  if (processes == 1 || volume(terrain_.shape) == 0) return;
  const double load = std::max(total_weight, 1.0) / processes;
  small_enough_ = load / portions_per_process / terrain_.element_size;
  cell_ = is_sparse()
              ? sparse_cell(terrain_)
              : dense_cell(terrain_, std::max(terrain_.weight() / load, 1.0), small_enough_);
}

double Division::reads_per_chunk() const {
  return omnizarr::reads_per_chunk(terrain_.shape, cell_, terrain_.read);
}

Portion Division::whole() const {
  return {Region::whole(terrain_.shape), cell_, terrain_.stored, terrain_.elements};
}

void Division::for_each_portion(FunctionRef<void(const Portion&, double)> visit) const {
  if (volume(terrain_.shape) == 0) return;
  if (cell_ == terrain_.shape) return visit(whole(), terrain_.weight());
  if (is_sparse()) return for_each_sparse_portion(visit);
  const ChunkGrid grid = ChunkGrid::regular(cell_);
  const ChunkWalk walk(grid, terrain_.shape, Region::whole(terrain_.shape));
  for (std::uint64_t position = 0; position < walk.size(); ++position) {
    const ChunkPiece piece = walk[position];
    const Portion portion = Portion::dense(Region::box(piece.offset, piece.cut));
    visit(portion, portion.elements * terrain_.element_size);
  }
}

void Division::for_each_sparse_portion(FunctionRef<void(const Portion&, double)> visit) const {
  const std::map<Shape, OccupiedCell> cells = occupied_cells(terrain_, cell_);
  for (auto first = cells.begin(); first != cells.end();) {
    Portion portion{Region::whole(terrain_.shape), cell_};
    auto end = first;
    while (end != cells.end() && (end == first || portion.elements < small_enough_))
      portion.elements += (end++)->second.elements;
    portion.stored = [&](BoxVisitor visit_box) {
      for (auto cell = first; cell != end; ++cell)
        cell->second.for_each_box(cell_.size(), visit_box);
    };
    visit(portion, portion.elements * terrain_.element_size);
    first = end;
  }
}

}  // namespace omnizarr
