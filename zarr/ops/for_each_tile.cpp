// Cutting a selection into tiles, so that memory does not grow with the array.
#include <limits>

#include "core/buffer_pool.hpp"
#include "core/chunk_grid.hpp"
#include "core/selection.hpp"
#include "omnizarr/tiles.hpp"
#include "zarr/handles/handles.hpp"

namespace omnizarr {
namespace {

constexpr std::int64_t whole_axis = std::numeric_limits<std::int64_t>::max();

/// The largest multiple of `unit` in which `region` selects at most `budget` elements.
Dims grown_tile(Dims unit, const Region& region, std::int64_t budget, bool fortran_order) {
  Dims selected;
  for (std::size_t axis = 0; axis < unit.size(); ++axis) {
    selected.push_back(std::min(region.count[axis], divide_up(unit[axis], region.step[axis])));
  }
  for (std::size_t i = 0; i < unit.size(); ++i) {
    const std::size_t axis = fortran_order ? i : unit.size() - 1 - i;
    const std::int64_t factor =
        std::max<std::int64_t>(1, budget / checked_product(selected).value_or(whole_axis));
    if (selected[axis] * factor >= region.count[axis]) {
      unit[axis] = whole_axis;
      selected[axis] = region.count[axis];
    } else {
      const std::int64_t wanted = selected[axis] * factor * region.step[axis];
      unit[axis] *= std::max<std::int64_t>(1, wanted / unit[axis]);
      break;
    }
  }
  return unit;
}

/// The tile of `count` elements from `offset`, both with an entry for every axis of the array.
Tile tile_at(const ResolvedSelection& selected, const Dims& offset, const Dims& count) {
  Tile tile{selected.part(offset, count)};
  for (const std::int64_t axis : selected.result_axes()) {
    tile.shape.push_back(static_cast<std::uint64_t>(count[axis]));
    tile.offset.push_back(static_cast<std::uint64_t>(offset[axis]));
  }
  return tile;
}

/// Visits tiles of whole chunks or shards, in the order of the array.
void visit_aligned_tiles(const Array& array, const ResolvedSelection& selected, std::int64_t budget,
                         const TileOptions& options, FunctionRef<void(const Tile&)> visit) {
  // A listed axis is cut as if its entries were the positions of an axis.
  Region region{selected.region().start, selected.region().step, selected.counts()};
  Dims bounds = to_dims(array.shape());
  for (std::size_t axis = 0; axis < bounds.size(); ++axis) {
    if (!selected.is_listed(axis)) continue;
    region.start[axis] = 0;
    bounds[axis] = region.count[axis];
  }
  const bool by_shards = options.unit == TileUnit::shard && !array.shards().empty();
  // Every thread needs a chunk to work on.
  const unsigned threads = Access::of(Access::of(array).options.context).scheduler.threads();
  budget = std::max(budget, checked_product(to_dims(array.chunks()), threads).value_or(0));
  const ChunkGrid tiles = ChunkGrid::regular(grown_tile(
      to_dims(by_shards ? array.shards() : array.chunks()), region, budget, options.fortran_order));
  const ChunkWalk walk(tiles, bounds, region);
  for (std::uint64_t position = 0; position < walk.size(); ++position) {
    ChunkPiece piece = walk[position];
    for (std::size_t axis = 0; axis < region.count.size(); ++axis) {
      if (selected.is_reversed(axis))
        piece.offset[axis] = region.count[axis] - piece.offset[axis] - piece.region.count[axis];
    }
    visit(tile_at(selected, piece.offset, piece.region.count));
  }
}

/// Visits tiles that follow one another in the C order of the result.
void visit_consecutive_tiles(const ResolvedSelection& selected, std::int64_t budget,
                             FunctionRef<void(const Tile&)> visit) {
  const Dims count = to_dims(selected.shape());
  const Region result = Region::whole(count);
  const ChunkGrid tiles =
      ChunkGrid::regular(grown_tile(Dims(count.size(), 1), result, budget, false));
  const ChunkWalk walk(tiles, count, result);
  for (std::uint64_t position = 0; position < walk.size(); ++position) {
    const ChunkPiece piece = walk[position];
    Dims offset(selected.region().count.size(), 0);
    Dims lengths(offset.size(), 1);
    for (std::size_t i = 0; i < count.size(); ++i) {
      offset[selected.result_axes()[i]] = piece.offset[i];
      lengths[selected.result_axes()[i]] = piece.region.count[i];
    }
    visit(tile_at(selected, offset, lengths));
  }
}

}  // namespace

void for_each_tile(const Array& array, const Selection& selection,
                   const std::function<void(const Tile&)>& visit, const TileOptions& options) {
  const ResolvedSelection selected = with_key(array.path(), [&] {
    return ResolvedSelection(selection, to_dims(array.shape()), Lists::allowed);
  });
  if (checked_product(selected.counts()) == 0) return;
  const auto budget = static_cast<std::int64_t>(
      std::clamp<std::uint64_t>(options.target_bytes / array.data_type().size(), 1, whole_axis));
  const BufferReuse reuse;
  if (options.unit == TileUnit::element) return visit_consecutive_tiles(selected, budget, visit);
  visit_aligned_tiles(array, selected, budget, options, visit);
}

}  // namespace omnizarr
