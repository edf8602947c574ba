// The first step of a read: which chunks it needs, each once, and where their elements go.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "core/pick_walk.hpp"
#include "zarr/engine/demands.hpp"

namespace omnizarr {

class SharedChunks;

/// What a read wants of one chunk or shard: one Demand, or several of a batch.
struct ChunkRead {
  /// Its region is the bounding box of all that is wanted.
  ChunkPiece piece;
  /// The other members of the Demand, if there is only one.
  std::optional<Output> out{};
  Picks picks{};
  std::size_t item = 0;
  /// If there are several, they are the `count` needs of `shared` from `first` on.
  const SharedChunks* shared = nullptr;
  std::size_t first = 0;
  std::size_t count = 1;

  /// Whether all of the piece's region goes to `out`.
  bool is_box() const { return shared == nullptr && picks.empty(); }
  bool is_prefetch() const { return shared == nullptr && !out; }
  /// One of the `count` demands, relative to the chunk.
  Demand operator[](std::size_t number) const;
};

/// Splits a read among the chunks of a grid: the array's, or the inner grid of a shard. The grid
/// and the demands must outlive the plan, and the plan must outlive its ChunkReads.
class ReadPlan {
 public:
  /// `out` has the shape of `region`.
  ReadPlan(const ChunkGrid& grid, const Dims& bounds, const Region& region,
           const std::optional<Output>& out)
      : ReadPlan(grid, bounds, Demand{region, out}, nullptr) {}
  ReadPlan(const ChunkGrid& grid, const Dims& bounds, const Demand& only, ItemErrors* errors)
      : walk_(std::in_place, grid, bounds, only.region, only.picks),
        out_(only.out),
        item_(only.item),
        errors_(errors) {}
  ReadPlan(const ChunkGrid& grid, const Dims& bounds, const Demands& demands);

  std::uint64_t size() const;
  ChunkRead operator[](std::uint64_t position) const;
  /// See Demands::errors().
  ItemErrors* errors() const { return errors_; }

 private:
  /// A single demand is walked, and needs no memory for each chunk.
  std::optional<PickWalk> walk_;
  std::optional<Output> out_;
  std::size_t item_ = 0;
  std::shared_ptr<const SharedChunks> shared_;
  ItemErrors* errors_;
};

/// Calls `run` with plans that share no chunk and together meet `demands`. There is one, unless a
/// list is too long to be sorted at once; see for_each_round.
void for_each_plan(const ChunkGrid& grid, const Dims& bounds, const Demands& demands,
                   FunctionRef<void(const ReadPlan&)> run);

/// Whether one plan can meet `demands`, and if so that plan.
bool has_only_plan(const Demands& demands);
ReadPlan only_plan(const ChunkGrid& grid, const Dims& bounds, const Demands& demands);

}  // namespace omnizarr
