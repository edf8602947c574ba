#include "core/chunk_grid.hpp"

#include <limits>

namespace omnizarr {
namespace {

constexpr std::int64_t endless = std::numeric_limits<std::int64_t>::max();

/// The last run whose `field` is at most `value`.
const GridAxis::Run& find_run(const std::vector<GridAxis::Run>& runs,
                              std::int64_t GridAxis::Run::*field, std::int64_t value) {
  return *(std::partition_point(runs.begin() + 1, runs.end(),
                                [&](const GridAxis::Run& run) { return run.*field <= value; }) -
           1);
}

template <class PerAxis>
Dims per_axis(const ChunkGrid& grid, const PerAxis& value) {
  Dims dims;
  for (const GridAxis& axis : grid.axes) dims.push_back(value(axis, dims.size()));
  return dims;
}

}  // namespace

GridAxis GridAxis::regular(std::int64_t length) {
  GridAxis axis;
  axis.add(length, endless);
  return axis;
}

void GridAxis::add(std::int64_t length, std::int64_t count) {
  if (extent_ == endless) return;
  if (runs_.empty() || runs_.back().length != length) runs_.push_back({extent_, chunks_, length});
  if (count > (endless - extent_) / length) {
    extent_ = endless;
  } else {
    extent_ += length * count;
    chunks_ += count;
  }
}

const GridAxis::Run& GridAxis::run_of(std::int64_t chunk) const {
  return find_run(runs_, &Run::first, chunk);
}

std::int64_t GridAxis::chunk_of(std::int64_t position) const {
  const Run& run = find_run(runs_, &Run::start, position);
  return run.first + (position - run.start) / run.length;
}

std::int64_t GridAxis::start_of(std::int64_t chunk) const {
  const Run& run = run_of(chunk);
  return run.start + (chunk - run.first) * run.length;
}

ChunkGrid ChunkGrid::regular(const Dims& chunk_shape) {
  ChunkGrid grid;
  for (const std::int64_t length : chunk_shape) grid.axes.push_back(GridAxis::regular(length));
  return grid;
}

bool ChunkGrid::is_regular() const {
  return std::all_of(axes.begin(), axes.end(),
                     [](const GridAxis& axis) { return axis.runs().size() <= 1; });
}

Dims ChunkGrid::origin_of(const Dims& index) const {
  return per_axis(*this,
                  [&](const GridAxis& axis, std::size_t i) { return axis.start_of(index[i]); });
}

Dims ChunkGrid::shape_of(const Dims& index) const {
  return per_axis(*this,
                  [&](const GridAxis& axis, std::size_t i) { return axis.length_of(index[i]); });
}

Dims ChunkGrid::cut_of(const Dims& index, const Dims& bounds) const {
  return per_axis(*this, [&](const GridAxis& axis, std::size_t i) {
    return std::clamp<std::int64_t>(bounds[i] - axis.start_of(index[i]), 0,
                                    axis.length_of(index[i]));
  });
}

Dims ChunkGrid::largest_chunk() const {
  return per_axis(*this, [](const GridAxis& axis, std::size_t) {
    std::int64_t largest = 1;
    for (const GridAxis::Run& run : axis.runs()) largest = std::max(largest, run.length);
    return largest;
  });
}

Dims ChunkGrid::chunk_counts(const Dims& shape) const {
  return per_axis(*this, [&](const GridAxis& axis, std::size_t i) {
    return shape[i] == 0 ? 0 : axis.chunk_of(shape[i] - 1) + 1;
  });
}

ChunkPiece ChunkPiece::permuted(const Dims& order) const {
  return {index, omnizarr::permuted(shape, order), omnizarr::permuted(cut, order),
          region.permuted(order), offset};
}

ChunkWalk::ChunkWalk(const ChunkGrid& grid, const Dims& bounds, const Region& region)
    : grid_(grid), bounds_(bounds), region_(region), counts_(bounds.size(), 0), size_(0) {
  if (std::find(region.count.begin(), region.count.end(), 0) != region.count.end()) return;
  for (std::size_t i = 0; i < bounds.size(); ++i) {
    const GridAxis& axis = grid.axes[i];
    const std::int64_t start = region.start[i];
    const std::int64_t step = region.step[i];
    if (axis.runs().size() == 1) {
      const std::int64_t last = start + (region.count[i] - 1) * step;
      counts_[i] = std::min(region.count[i], axis.chunk_of(last) - axis.chunk_of(start) + 1);
      continue;
    }
    listed_.resize(bounds.size());
    for (std::int64_t taken = 0; taken < region.count[i];) {
      const std::int64_t position = start + taken * step;
      const std::int64_t chunk = axis.chunk_of(position);
      listed_[i].push_back(chunk);
      taken += std::min(region.count[i] - taken,
                        divide_up(axis.length_of(chunk) - (position - axis.start_of(chunk)), step));
    }
    counts_[i] = static_cast<std::int64_t>(listed_[i].size());
  }
  size_ = static_cast<std::uint64_t>(product(counts_));
}

std::int64_t ChunkWalk::chunk_at(std::size_t axis, std::int64_t position) const {
  const GridAxis& chunks = grid_.axes[axis];
  if (chunks.runs().size() != 1) return listed_[axis][static_cast<std::size_t>(position)];
  if (counts_[axis] == region_.count[axis]) {
    return chunks.chunk_of(region_.start[axis] + position * region_.step[axis]);
  }
  return chunks.chunk_of(region_.start[axis]) + position;
}

ChunkPiece ChunkWalk::operator[](std::uint64_t position) const {
  Dims index = unravel(static_cast<std::int64_t>(position), counts_);
  for (std::size_t axis = 0; axis < index.size(); ++axis) index[axis] = chunk_at(axis, index[axis]);
  return piece_of(grid_, bounds_, region_, index);
}

ChunkPiece piece_of(const ChunkGrid& grid, const Dims& bounds, const Region& region,
                    const Dims& index) {
  ChunkPiece piece;
  piece.index = index;
  for (std::size_t axis = 0; axis < index.size(); ++axis) {
    const std::int64_t origin = grid.axes[axis].start_of(index[axis]);
    const std::int64_t length = grid.axes[axis].length_of(index[axis]);
    const std::int64_t start = region.start[axis];
    const std::int64_t step = region.step[axis];
    const std::int64_t before = origin > start ? divide_up(origin - start, step) : 0;
    const std::int64_t first = start + before * step - origin;
    piece.shape.push_back(length);
    piece.cut.push_back(std::min(length, bounds[axis] - origin));
    piece.region.start.push_back(first);
    piece.region.step.push_back(step);
    piece.region.count.push_back(
        std::min(region.count[axis] - before, divide_up(length - first, step)));
    piece.offset.push_back(before);
  }
  return piece;
}

}  // namespace omnizarr
