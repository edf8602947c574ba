#include "zarr/engine/read_plan.hpp"

#include <algorithm>
#include <span>

namespace omnizarr {
namespace {

std::optional<Output> output_of(const PickedPiece& piece, std::optional<Output> whole) {
  if (whole) whole->view = piece.part_of(whole->view);
  return whole;
}

/// Grows `box`, whose steps are 1, until it holds `region`.
void enclose(Region& box, const Region& region) {
  for (std::size_t axis = 0; axis < box.start.size(); ++axis) {
    const std::int64_t last = region.start[axis] + (region.count[axis] - 1) * region.step[axis];
    const std::int64_t end = std::max(box.start[axis] + box.count[axis], last + 1);
    box.start[axis] = std::min(box.start[axis], region.start[axis]);
    box.count[axis] = end - box.start[axis];
  }
}

}  // namespace

/// The chunks that several demands touch, each with the demands that need it.
class SharedChunks {
 public:
  SharedChunks(const ChunkGrid& grid, const Dims& bounds, const Demands& demands)
      : grid_(grid), bounds_(bounds), demands_(demands), walks_(demands.size()) {
    for (std::size_t number = 0; number < demands.size(); ++number) {
      const Demand demand = demands[number];
      PickWalk walk(grid, bounds, demand.region, demand.picks);
      for (std::uint64_t position = 0; position < walk.size(); ++position) {
        const PickedPiece piece = walk[position];
        needs_.push_back({indices_.size(), number, position});
        indices_.insert(indices_.end(), piece.box.index.begin(), piece.box.index.end());
      }
      if (!demand.picks.empty()) walks_[number] = std::make_unique<PickWalk>(std::move(walk));
    }
    std::stable_sort(needs_.begin(), needs_.end(),
                     [&](const Need& one, const Need& other) { return precedes(one, other); });
    for (std::size_t i = 0; i < needs_.size(); ++i) {
      if (i == 0 || precedes(needs_[i - 1], needs_[i])) starts_.push_back(i);
    }
    starts_.push_back(needs_.size());
  }

  std::uint64_t size() const { return starts_.size() - 1; }

  ChunkRead operator[](std::uint64_t position) const {
    const std::size_t first = starts_[position];
    const std::size_t count = starts_[position + 1] - first;
    if (count == 1) return alone(first);
    ChunkPiece joint = alone(first).piece;
    joint.region = Region::box(joint.region.start, Dims(bounds_.size(), 1));
    for (std::size_t i = 0; i < count; ++i) enclose(joint.region, alone(first + i).piece.region);
    return {joint, std::nullopt, {}, 0, this, first, count};
  }

  /// What one need wants of its chunk.
  ChunkRead alone(std::size_t number) const {
    const Need& need = needs_[number];
    const Demand demand = demands_[need.demand];
    Dims index(bounds_.size(), 0);
    std::copy_n(index_of(need).begin(), index.size(), index.begin());
    PickedPiece piece = walks_[need.demand]
                            ? (*walks_[need.demand])[need.position]
                            : PickedPiece{piece_of(grid_, bounds_, demand.region, index), {}};
    return {piece.box, output_of(piece, demand.out), std::move(piece.picks), demand.item};
  }

 private:
  /// One demand's need of one chunk.
  struct Need {
    std::size_t index;  ///< Where the chunk's index starts in indices_.
    std::size_t demand;
    std::uint64_t position;  ///< The chunk's position in the demand's PickWalk.
  };

  std::span<const std::int64_t> index_of(const Need& need) const {
    return std::span(indices_).subspan(need.index, bounds_.size());
  }
  bool precedes(const Need& one, const Need& other) const {
    const auto left = index_of(one);
    const auto right = index_of(other);
    return std::lexicographical_compare(left.begin(), left.end(), right.begin(), right.end());
  }

  const ChunkGrid& grid_;
  const Dims bounds_;
  const Demands& demands_;
  /// Null for a demand without picks, whose pieces follow from the chunks' indices alone.
  std::vector<std::unique_ptr<const PickWalk>> walks_;
  std::vector<Need> needs_;
  std::vector<std::int64_t> indices_;
  /// Where each chunk's needs start, and where the last end.
  std::vector<std::size_t> starts_;
};

Demand ChunkRead::operator[](std::size_t number) const {
  if (shared != nullptr) return shared->alone(first + number)[0];
  return {piece.region, out, picks, item};
}

ReadPlan::ReadPlan(const ChunkGrid& grid, const Dims& bounds, const Demands& demands)
    : shared_(std::make_shared<const SharedChunks>(grid, bounds, demands)),
      errors_(demands.errors()) {}

std::uint64_t ReadPlan::size() const { return walk_ ? walk_->size() : shared_->size(); }

ChunkRead ReadPlan::operator[](std::uint64_t position) const {
  if (!walk_) return (*shared_)[position];
  PickedPiece piece = (*walk_)[position];
  return {piece.box, output_of(piece, out_), std::move(piece.picks), item_};
}

bool has_only_plan(const Demands& demands) {
  const auto is_short = [](const PickList& list) { return list.count <= most_sorted_entries; };
  return demands.size() != 1 || std::ranges::all_of(demands[0].picks, is_short);
}

ReadPlan only_plan(const ChunkGrid& grid, const Dims& bounds, const Demands& demands) {
  if (demands.size() != 1) return {grid, bounds, demands};
  return {grid, bounds, demands[0], demands.errors()};
}

void for_each_plan(const ChunkGrid& grid, const Dims& bounds, const Demands& demands,
                   FunctionRef<void(const ReadPlan&)> run) {
  if (demands.size() != 1) return run(ReadPlan(grid, bounds, demands));
  const Demand only = demands[0];
  for_each_round(grid, only.region, only.picks, [&](const Region& region, const Picks& picks) {
    run(ReadPlan(grid, bounds, Demand{region, only.out, picks, only.item}, demands.errors()));
  });
}

}  // namespace omnizarr
