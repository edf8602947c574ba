// The first step of a read: which chunks it needs, each once, and where their elements go.
#pragma once

#include <optional>

#include "core/chunk_grid.hpp"
#include "zarr/engine/delivery.hpp"

namespace omnizarr {

/// What a read wants of one chunk or shard.
struct ChunkRead {
  ChunkPiece piece;
  /// It has the piece's shape. A prefetch has no output.
  std::optional<Output> out{};

  /// The same read, as the sharding codec sees it after a transpose.
  ChunkRead permuted(const Dims& order) const {
    ChunkRead result{piece.permuted(order), out};
    if (out) result.out->view = out->view.permuted(order);
    return result;
  }
};

/// Splits a read among the chunks of a grid: the array's, or the inner grid of a shard.
class ReadPlan {
 public:
  /// `grid` must outlive the plan. `out` has the shape of `region`.
  ReadPlan(const ChunkGrid& grid, const Dims& bounds, const Region& region,
           const std::optional<Output>& out)
      : walk_(grid, bounds, region), out_(out) {}

  std::uint64_t size() const { return walk_.size(); }
  ChunkRead operator[](std::uint64_t position) const {
    ChunkRead read{walk_[position], out_};
    if (out_) read.out->view = out_->view.box(read.piece.offset, read.piece.region.count);
    return read;
  }

 private:
  ChunkWalk walk_;
  std::optional<Output> out_;
};

}  // namespace omnizarr
