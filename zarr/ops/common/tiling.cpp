#include "zarr/ops/common/tiling.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "zarr/ops/common/survey.hpp"

namespace omnizarr {
namespace {

using Lengths = std::vector<std::int64_t>;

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

}  // namespace

std::optional<std::int64_t> common_multiple(std::int64_t a, std::int64_t b) {
  return checked_product({a / std::gcd(a, b), b});
}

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

}  // namespace omnizarr
