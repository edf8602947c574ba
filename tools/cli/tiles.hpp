// Cutting a selection into boxes of a few mebibytes, so that memory does not grow with the array.
#pragma once

#include "core/function_ref.hpp"
#include "core/selection.hpp"
#include "omnizarr/array.hpp"

namespace omnizarr::cli {

inline constexpr std::int64_t tile_bytes = std::int64_t{8} << 20;

/// A box of the selected elements, with an entry for every axis of the array.
struct Tile {
  Dims offset;  ///< Of its first element among those selected.
  Dims count;
  Selection selection;  ///< The same elements, in the array.
};

/// The tile of `count` elements from `offset` among those selected.
Tile tile_at(const ResolvedSelection& selected, const Dims& offset, const Dims& count);

using TileVisitor = FunctionRef<void(const Tile&)>;

/// Tiles of whole chunks of `unit`, so that each is visited once. They are as long as possible
/// along the last axes, or along the first ones if `fortran_order`.
void for_each_chunk_tile(const Array& array, const ResolvedSelection& selected, const Shape& unit,
                         bool fortran_order, TileVisitor visit);

/// Tiles that follow one another in the C order of the result. A chunk may be part of several.
void for_each_sequential_tile(const Array& array, const ResolvedSelection& selected,
                              TileVisitor visit);

}  // namespace omnizarr::cli
