// Grouping the entries of lists and points by chunk, for reads and writes.
#pragma once

#include <vector>

#include "core/chunk_grid.hpp"
#include "core/picks.hpp"

namespace omnizarr {

/// What a selection takes of one chunk.
struct PickedPiece {
  /// Along the axes of `picks`, its region is their bounding box and its offset is 0. So
  /// box.covers_chunk() does not mean that every element is selected, unless `picks` is empty.
  ChunkPiece box;
  Picks picks;

  /// The part of the selection's `values` that belongs to this piece. The axes of `picks` stay
  /// whole, since entries keep their numbers.
  template <class Byte>
  BasicView<Byte> part_of(const BasicView<Byte>& values) const {
    BasicView<Byte> part = values.box(box.offset, box.region.count);
    for (const PickList& list : picks) {
      for (const PickedAxis& picked : list.axes)
        part.shape[picked.axis] = values.shape[picked.axis];
    }
    return part;
  }
};

/// The chunks that a selection touches, each once. Without picks, it is a ChunkWalk. Time and
/// memory depend on the number of entries, and not on the size of the grid.
class PickWalk {
 public:
  /// `grid` must outlive the walk, and the walk must outlive its pieces.
  PickWalk(const ChunkGrid& grid, const Dims& bounds, const Region& region, const Picks& picks);

  std::uint64_t size() const { return size_; }
  /// Within a piece, the entries of each list ascend.
  PickedPiece operator[](std::uint64_t position) const;

 private:
  struct Groups {
    PickList list;
    /// The entries, sorted by chunk. It is empty if the list lies within one chunk.
    std::vector<std::uint64_t> sorted{};
    /// Where each chunk's entries start in `sorted`, and where the last end.
    std::vector<std::uint64_t> starts{};

    std::uint64_t size() const { return sorted.empty() ? 1 : starts.size() - 1; }
  };

  const ChunkGrid& grid_;
  Dims bounds_;
  Dims start_;
  /// The walk along the axes that have no list.
  ChunkWalk boxes_;
  std::vector<Groups> groups_;
  std::uint64_t size_;
};

/// A PickWalk of this many entries needs 12 to 18 MiB while it is made.
inline constexpr std::uint64_t most_sorted_entries = std::uint64_t{3} << 18;

/// Cuts a selection into rounds that share no chunk, so that a PickWalk of each needs little
/// memory: each list of a round has at most `limit` entries, or lies within one chunk. The rounds
/// have the same values as the whole selection. Most selections are one round.
///
/// Each round scans the list, so a round may take a 64th of it if that is more than `limit`.
void for_each_round(const ChunkGrid& grid, const Region& region, const Picks& picks,
                    FunctionRef<void(const Region&, const Picks&)> visit,
                    std::uint64_t limit = most_sorted_entries);

/// An upper bound on the size of the selection's PickWalk, which needs no sorting.
std::uint64_t most_chunks(const ChunkGrid& grid, const Dims& bounds, const Region& region,
                          const Picks& picks);

}  // namespace omnizarr
