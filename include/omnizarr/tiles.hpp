#pragma once

#include <cstdint>
#include <functional>

#include "omnizarr/array.hpp"
#include "omnizarr/export.hpp"

namespace omnizarr {

/// A box of the elements that a selection selects.
struct Tile {
  /// The tile's elements in the array. Pass it to Array::read() or Array::write().
  Selection selection{};
  /// The shape of the result of reading `selection`.
  Shape shape{};
  /// The position of the tile's first element in the result of reading the whole selection.
  Shape offset{};
};

/// The boundaries at which a selection may be cut into tiles. Later releases may add units.
enum class TileUnit {
  /// No two tiles share a chunk, so reading them all decodes each chunk once. On a rectilinear
  /// grid, tiles are cut at multiples of Array::chunks() and may share chunks.
  chunk,
  /// Works like `chunk`, but with the shards of a sharded array, so that each is written once.
  shard,
  /// Tiles may cut through chunks, and their elements follow one another in the C order of the
  /// result.
  element,
};

struct TileOptions {
  TileUnit unit = TileUnit::chunk;
  /// The size of a tile's elements in memory, not counting the text of strings. A tile is larger if
  /// that is needed to hold one unit, or a chunk for each thread of the array's Context.
  std::uint64_t target_bytes = std::uint64_t{8} << 20;
  /// Make tiles long along the first axes instead of the last, which suits a file in Fortran order.
  /// TileUnit::element ignores this member.
  bool fortran_order = false;
};

/// Cuts `selection` into tiles, and calls `visit` with each in turn on the calling thread. Every
/// selected element is in exactly one tile, and no tile is empty. The function itself reads
/// nothing. Lists, masks and coordinates are cut by their entries, in the order given, so their
/// tiles may share chunks whatever the unit.
OMNIZARR_EXPORT void for_each_tile(const Array& array, const Selection& selection,
                                   const std::function<void(const Tile&)>& visit,
                                   const TileOptions& options = {});

/// Reads the selected elements in the C order of the result, and passes them to `visit` in runs of
/// a few mebibytes, on the calling thread. A run is a contiguous view with one axis and the array's
/// data type, and is valid only during the call. The text of strings counts towards the size of a
/// run, which is larger only if the chunks are. A chunk that several runs share is decoded for
/// each.
OMNIZARR_EXPORT void read_in_order(const Array& array, const Selection& selection,
                                   const std::function<void(const ConstArrayView& run)>& visit);

/// Decodes the whole array in bounded memory and keeps nothing, so that it throws any error, and
/// records any quirk, that a read would. If the store can list its keys, the running time of a
/// sparse array depends only on the chunks that are present.
OMNIZARR_EXPORT void read_and_discard(const Array& array);

}  // namespace omnizarr
