#include "tools/cli/tiles.hpp"

#include <limits>

#include "core/buffer_pool.hpp"
#include "core/chunk_grid.hpp"
#include "zarr/handles/handles.hpp"

namespace omnizarr::cli {
namespace {

constexpr std::int64_t longest = std::numeric_limits<std::int64_t>::max();

/// The largest multiple of `unit` in which `region` selects at most `budget` elements.
Dims grow(Dims unit, const Region& region, std::int64_t budget, bool fortran_order) {
  Dims selected;
  for (std::size_t axis = 0; axis < unit.size(); ++axis) {
    selected.push_back(std::min(region.count[axis], divide_up(unit[axis], region.step[axis])));
  }
  for (std::size_t i = 0; i < unit.size(); ++i) {
    const std::size_t axis = fortran_order ? i : unit.size() - 1 - i;
    const std::int64_t factor =
        std::max<std::int64_t>(1, budget / checked_product(selected).value_or(longest));
    if (selected[axis] * factor >= region.count[axis]) {
      unit[axis] = longest;
      selected[axis] = region.count[axis];
    } else {
      const std::int64_t wanted = selected[axis] * factor * region.step[axis];
      unit[axis] *= std::max<std::int64_t>(1, wanted / unit[axis]);
      break;
    }
  }
  return unit;
}

std::int64_t tile_elements(const Array& array) {
  return std::max<std::int64_t>(1,
                                tile_bytes / static_cast<std::int64_t>(array.data_type().size()));
}

}  // namespace

Tile tile_at(const ResolvedSelection& selected, const Dims& offset, const Dims& count) {
  const Region& region = selected.region();
  Tile tile{offset, count, {}};
  for (std::size_t axis = 0; axis < count.size(); ++axis) {
    const std::int64_t step = region.step[axis];
    const bool reversed = selected.is_reversed(axis);
    const std::int64_t skipped =
        reversed ? region.count[axis] - offset[axis] - count[axis] : offset[axis];
    const std::int64_t low = region.start[axis] + skipped * step;
    const std::int64_t high = low + (count[axis] - 1) * step;
    tile.selection.push_back(
        reversed ? range(high, low > 0 ? std::optional(low - 1) : std::nullopt, -step)
                 : range(low, high + 1, step));
  }
  return tile;
}

void for_each_chunk_tile(const Array& array, const ResolvedSelection& selected, const Shape& unit,
                         bool fortran_order, TileVisitor visit) {
  const Region& region = selected.region();
  if (checked_product(region.count) == 0) return;
  // Every thread needs a chunk to work on.
  const std::int64_t threads = Access::of(Access::of(array).options.context).scheduler.threads();
  const std::int64_t for_threads =
      checked_product(to_dims(array.chunks()), static_cast<std::uint64_t>(threads)).value_or(0);
  const ChunkGrid tiles = ChunkGrid::regular(
      grow(to_dims(unit), region, std::max(tile_elements(array), for_threads), fortran_order));
  const ChunkWalk walk(tiles, to_dims(array.shape()), region);
  const BufferReuse reuse;
  for (std::uint64_t position = 0; position < walk.size(); ++position) {
    ChunkPiece piece = walk[position];
    for (std::size_t axis = 0; axis < region.count.size(); ++axis) {
      if (selected.is_reversed(axis))
        piece.offset[axis] = region.count[axis] - piece.offset[axis] - piece.region.count[axis];
    }
    visit(tile_at(selected, piece.offset, piece.region.count));
  }
}

void for_each_sequential_tile(const Array& array, const ResolvedSelection& selected,
                              TileVisitor visit) {
  const Dims& count = selected.region().count;
  if (checked_product(count) == 0) return;
  const Region result = Region::whole(count);
  const ChunkGrid tiles =
      ChunkGrid::regular(grow(Dims(count.size(), 1), result, tile_elements(array), false));
  const ChunkWalk walk(tiles, count, result);
  for (std::uint64_t position = 0; position < walk.size(); ++position) {
    const ChunkPiece piece = walk[position];
    visit(tile_at(selected, piece.offset, piece.region.count));
  }
}

}  // namespace omnizarr::cli
