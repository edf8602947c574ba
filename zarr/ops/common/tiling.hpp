// Choosing the tile by which to go through an array in bounded memory.
#pragma once

#include <vector>

#include "core/dims.hpp"
#include "core/function_ref.hpp"

namespace omnizarr {

/// The least common multiple, or nothing beyond 2^63 - 1.
std::optional<std::int64_t> common_multiple(std::int64_t a, std::int64_t b);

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

}  // namespace omnizarr
