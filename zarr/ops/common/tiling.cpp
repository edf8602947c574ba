#include "zarr/ops/common/tiling.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <numeric>

#include "zarr/ops/common/survey.hpp"

namespace omnizarr {
namespace {

using Lengths = std::vector<std::int64_t>;

/// The least common multiple, or nothing beyond 2^63 - 1.
std::optional<std::int64_t> common_multiple(std::int64_t a, std::int64_t b) {
  return checked_product({a / std::gcd(a, b), b});
}

/// The lengths that are worth trying for a tile along one axis, in ascending order.
Lengths candidate_lengths(const TileRequest& request, std::size_t axis) {
  const std::int64_t piece = request.piece[axis];
  const std::int64_t stored = request.stored[axis];
  Lengths lengths;
  for (std::int64_t factor = 1, pieces = stored / piece; factor <= pieces / factor; ++factor) {
    if (pieces % factor == 0) lengths.insert(lengths.end(), {factor * piece, stored / factor});
  }
  const auto add_at_least = [&](std::optional<std::int64_t> length) {
    if (length) length = checked_product({divide_up(*length, stored), stored});
    if (length) lengths.push_back(*length);
  };
  std::int64_t reach = request.sparse ? piece : request.shape[axis];
  std::optional<std::int64_t> aligned = stored;
  for (const Dims& chunk : request.chunks) {
    add_at_least(chunk[axis]);
    if (aligned) aligned = common_multiple(*aligned, chunk[axis]);
    reach = std::min(std::max(reach, chunk[axis]), request.shape[axis]);
  }
  add_at_least(reach);
  add_at_least(aligned);
  constexpr std::int64_t most_multiples = std::int64_t{1} << 40;
  for (std::int64_t times = 2; times <= std::min(reach / stored, most_multiples);
       times += 1 + times / 8) {
    add_at_least(times * stored);
    if (aligned) add_at_least(checked_product({times, *aligned}));
  }
  std::sort(lengths.begin(), lengths.end());
  lengths.erase(std::unique(lengths.begin(), lengths.end()), lengths.end());
  const auto enough = std::lower_bound(lengths.begin(), lengths.end(), reach);
  if (enough != lengths.end()) lengths.erase(enough + 1, lengths.end());
  return lengths;
}

class TileSearch {
 public:
  TileSearch(const TileRequest& request, FunctionRef<bool(const Dims&)> fits)
      : request_(request), fits_(fits), tile_(request.piece) {
    for (std::size_t axis = 0; axis < tile_.size(); ++axis)
      lengths_.push_back(candidate_lengths(request, axis));
  }

  const Dims& tile() const { return tile_; }

  /// Lengthens the axis that saves the most reading for its memory. Returns whether there was one.
  bool reduce_rereading() {
    constexpr double worthwhile = 1.03;
    const double present_cost = cost(tile_);
    std::optional<Dims> best;
    double best_yield = 0;
    for (std::size_t axis = 0; axis < tile_.size(); ++axis) {
      for_each_longer(axis, [&](const Dims& longer) {
        const double saving = present_cost / cost(longer);
        const double yield = std::log(saving) / std::log(size(longer) / size(tile_));
        if (saving < worthwhile || yield <= best_yield) return;
        best = longer;
        best_yield = yield;
      });
    }
    if (best) tile_ = *best;
    return best.has_value();
  }

  /// Lengthens a small tile, last axis first, where that adds no reading.
  void enlarge(bool within_stored) {
    for (std::size_t axis = tile_.size(); axis-- > 0;) {
      for_each_longer(axis, [&](const Dims& longer) {
        if (size(longer) <= request_.ample_elements && cost(longer) <= cost(tile_) &&
            (!within_stored || longer[axis] <= request_.stored[axis])) {
          tile_ = longer;
        }
      });
    }
  }

 private:
  double size(const Dims& tile) const { return volume(tile, request_.shape); }

  double cost(const Dims& tile) const {
    double reads = 0;
    for (const Dims& chunk : request_.chunks) reads += reads_per_chunk(request_.shape, tile, chunk);
    return reads;
  }

  void for_each_longer(std::size_t axis, FunctionRef<void(const Dims&)> visit) const {
    Dims longer = tile_;
    for (const std::int64_t length : lengths_[axis]) {
      if (length <= longer[axis] || longer[axis] >= request_.shape[axis]) continue;
      longer[axis] = length;
      if (fits_(longer)) visit(longer);
    }
  }

  const TileRequest& request_;
  FunctionRef<bool(const Dims&)> fits_;
  std::vector<Lengths> lengths_;
  Dims tile_;
};

Dims longer_of(const Dims& a, Dims b) {
  for (std::size_t axis = 0; axis < a.size(); ++axis) b[axis] = std::max(a[axis], b[axis]);
  return b;
}

/// Steps to the next index in C order. Returns false after the last.
bool step_index(Dims& index, const Dims& counts) {
  for (std::size_t axis = index.size(); axis-- > 0;) {
    if (++index[axis] < counts[axis]) return true;
    index[axis] = 0;
  }
  return false;
}

}  // namespace

double reads_per_chunk(const Dims& shape, const Dims& tile, const Dims& chunk) {
  double reads = 1;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 0) return 0;
    // Each boundary between tiles that falls within a chunk makes for one more read of it.
    const std::int64_t last = shape[axis] - 1;
    const auto period = common_multiple(tile[axis], chunk[axis]);
    const std::int64_t within = last / tile[axis] - (period ? last / *period : 0);
    const std::int64_t chunks = divide_up(shape[axis], chunk[axis]);
    reads *= 1 + static_cast<double>(within) / static_cast<double>(chunks);
  }
  return reads;
}

Dims choose_tile(const TileRequest& request, FunctionRef<bool(const Dims&)> fits) {
  if (volume(request.shape) == 0) return request.piece;
  TileSearch search(request, fits);
  while (search.reduce_rereading()) {
  }
  if (!request.sparse) {
    search.enlarge(true);
    search.enlarge(false);
  }
  return search.tile();
}

Tiles::Tiles(const Dims& shape, const Dims& tile, const Dims& stored)
    : shape_(shape),
      tiles_(ChunkGrid::regular(tile)),
      units_(ChunkGrid::regular(longer_of(tile, stored))) {}

void Tiles::include_all() {
  all_ = true;
  unit_count_ =
      volume(shape_) == 0 ? 0 : static_cast<std::uint64_t>(product(units_.chunk_counts(shape_)));
}

void Tiles::include(const Region& box) {
  if (shape_.empty()) return include_all();
  const ChunkWalk walk(tiles_, shape_, box);
  for (std::uint64_t position = 0; position < walk.size(); ++position) {
    const Dims tile = walk[position].index;
    const Dims origin = tiles_.origin_of(tile);
    for (std::size_t axis = 0; axis < shape_.size(); ++axis)
      rows_.push_back(units_.axes[axis].chunk_of(origin[axis]));
    rows_.insert(rows_.end(), tile.begin(), tile.end());
  }
  // Many boxes may touch the same tiles, so the repeats are dropped now and then.
  constexpr std::size_t least_to_sort = 1 << 16;
  if (rows_.size() > 2 * sorted_size_ + least_to_sort) sort_rows();
}

void Tiles::sort_rows() {
  const std::size_t width = row_width();
  std::vector<const std::int64_t*> order;
  order.reserve(rows_.size() / width);
  for (std::size_t at = 0; at < rows_.size(); at += width) order.push_back(&rows_[at]);
  std::sort(order.begin(), order.end(), [width](const std::int64_t* a, const std::int64_t* b) {
    return std::lexicographical_compare(a, a + width, b, b + width);
  });
  std::vector<std::int64_t> sorted;
  const std::int64_t* previous = nullptr;
  for (const std::int64_t* row : order) {
    if (previous == nullptr || !std::equal(row, row + width, previous))
      sorted.insert(sorted.end(), row, row + width);
    previous = row;
  }
  rows_ = std::move(sorted);
  sorted_size_ = rows_.size();
}

void Tiles::seal() {
  if (all_ || rows_.empty()) return;
  sort_rows();
  const std::size_t count = rows_.size() / row_width();
  for (std::size_t row = 0; row < count; ++row) {
    if (row == 0 || index_in(row, 0) != index_in(row - 1, 0)) unit_rows_.push_back(row);
  }
  unit_count_ = unit_rows_.size();
  unit_rows_.push_back(count);
}

Dims Tiles::index_in(std::size_t row, std::size_t half) const {
  Dims index(shape_.size(), 0);
  std::copy_n(&rows_[row * row_width() + half * index.size()], index.size(), index.begin());
  return index;
}

Region Tiles::box_of(const ChunkGrid& grid, const Dims& index) const {
  return Region::box(grid.origin_of(index), grid.cut_of(index, shape_));
}

Dims Tiles::largest() const { return tiles_.cut_of(Dims(shape_.size(), 0), shape_); }

Region Tiles::unit(std::uint64_t position) const {
  return box_of(units_,
                all_ ? unravel(static_cast<std::int64_t>(position), units_.chunk_counts(shape_))
                     : index_in(unit_rows_[position], 0));
}

void Tiles::for_each_tile(std::uint64_t unit_position,
                          FunctionRef<void(const Region&)> visit) const {
  if (all_) {
    const ChunkWalk walk(tiles_, shape_, unit(unit_position));
    for (std::uint64_t position = 0; position < walk.size(); ++position)
      visit(box_of(tiles_, walk[position].index));
    return;
  }
  for (std::size_t row = unit_rows_[unit_position]; row < unit_rows_[unit_position + 1]; ++row)
    visit(box_of(tiles_, index_in(row, 1)));
}

void Tiles::for_each_gap(FunctionRef<bool(const Region&)> visit) const {
  if (all_ || volume(shape_) == 0) return;
  const Dims counts = units_.chunk_counts(shape_);
  Dims index(shape_.size(), 0);
  std::uint64_t included = 0;
  do {
    if (included < unit_count_ && index == index_in(unit_rows_[included], 0)) {
      ++included;
    } else if (!visit(box_of(units_, index))) {
      return;
    }
  } while (step_index(index, counts));
}

void run_workers(const Scheduler& scheduler, unsigned workers, std::uint64_t count,
                 FunctionRef<void(NextUnit)> work) {
  std::atomic<std::uint64_t> taken = 0;
  const auto next = [&]() -> std::optional<std::uint64_t> {
    const std::uint64_t position = taken++;
    return position < count ? std::optional(position) : std::nullopt;
  };
  scheduler.parallel_for(std::min<std::uint64_t>(workers, count), [&](std::uint64_t /*worker*/) {
    try {
      work(next);
    } catch (...) {
      taken = count;
      throw;
    }
  });
}

void Progress::advance(double bytes) {
  if (!listener_) return;
  constexpr double most = 0x1p63;
  const std::lock_guard lock(mutex_);
  done_ = std::min(done_ + bytes, total_);
  listener_(static_cast<std::uint64_t>(std::min(done_, most)),
            static_cast<std::uint64_t>(std::min(total_, most)));
}

}  // namespace omnizarr
