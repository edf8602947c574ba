// Chunk grids, and the pieces into which a grid cuts a region.
#pragma once

#include <vector>

#include "core/view.hpp"

namespace omnizarr {

/// The chunk lengths along one axis, stored as runs of equal lengths.
class GridAxis {
 public:
  struct Run {
    std::int64_t start;  ///< The first element of the run.
    std::int64_t first;  ///< The index of the run's first chunk.
    std::int64_t length;
  };

  /// Returns an unbounded axis whose chunks all have one length.
  static GridAxis regular(std::int64_t length);
  /// Adds `count` chunks. Both numbers are positive.
  void add(std::int64_t length, std::int64_t count);

  const std::vector<Run>& runs() const { return runs_; }
  /// The number of elements that the chunks cover, which is 2^63 - 1 for an unbounded axis.
  std::int64_t extent() const { return extent_; }
  std::int64_t chunk_of(std::int64_t position) const;
  std::int64_t start_of(std::int64_t chunk) const;
  std::int64_t length_of(std::int64_t chunk) const { return run_of(chunk).length; }

 private:
  const Run& run_of(std::int64_t chunk) const;

  std::vector<Run> runs_;
  std::int64_t extent_ = 0;
  std::int64_t chunks_ = 0;
};

struct ChunkGrid {
  std::vector<GridAxis> axes;

  static ChunkGrid regular(const Dims& chunk_shape);

  /// Whether all chunks have one shape.
  bool is_regular() const;
  Dims origin_of(const Dims& index) const;
  Dims shape_of(const Dims& index) const;
  /// The shape of the part of a chunk that lies within `bounds`. A length may be 0.
  Dims cut_of(const Dims& index, const Dims& bounds) const;
  /// The greatest length along each axis.
  Dims largest_chunk() const;
  /// How many chunks along each axis hold elements of an array of `shape`.
  Dims chunk_counts(const Dims& shape) const;
};

/// What a region selects of one chunk.
struct ChunkPiece {
  Dims index;     ///< The chunk's position in the grid.
  Dims shape;     ///< The shape of the whole chunk.
  Dims cut;       ///< The shape of the part of the chunk that lies within the array.
  Region region;  ///< The selected elements, relative to the chunk.
  Dims offset;    ///< The position of the piece's first element within the selection.

  /// Returns a piece that covers a whole chunk which is not part of a grid.
  static ChunkPiece whole(const Dims& shape) {
    return {{}, shape, shape, Region::whole(shape), {}};
  }
  /// Whether the piece holds all of the chunk's elements that lie within the array.
  bool covers_chunk() const { return region.count == cut; }
  /// Returns the piece as the array-to-bytes codec sees it after a transpose.
  ChunkPiece permuted(const Dims& order) const;
};

/// What `region` selects of the chunk at `index`, which it must touch.
ChunkPiece piece_of(const ChunkGrid& grid, const Dims& bounds, const Region& region,
                    const Dims& index);

/// The chunks that a region touches, in C order. Chunks that a long step passes over cost nothing.
class ChunkWalk {
 public:
  /// `grid` must outlive the walk, and `region` must lie within `bounds`.
  ChunkWalk(const ChunkGrid& grid, const Dims& bounds, const Region& region);

  std::uint64_t size() const { return size_; }
  ChunkPiece operator[](std::uint64_t position) const;

 private:
  std::int64_t chunk_at(std::size_t axis, std::int64_t position) const;

  const ChunkGrid& grid_;
  Dims bounds_;
  Region region_;
  Dims counts_;
  std::uint64_t size_;
  /// For each axis whose chunks differ in length, the chunks that the region touches.
  std::vector<std::vector<std::int64_t>> listed_;
};

}  // namespace omnizarr
