#include "tools/cli/string_tiles.hpp"

#include <algorithm>
#include <mutex>
#include <vector>

#include "zarr/engine/reader.hpp"
#include "zarr/ops/common/string_sizes.hpp"
#include "zarr/ops/common/survey.hpp"

namespace omnizarr::cli {
namespace {

class StringReader {
 public:
  using Visitor = FunctionRef<void(std::span<const std::string>)>;

  StringReader(const Array& array, const ResolvedSelection& selected, Visitor visit)
      : state_(Access::of(array).state()),
        job_(Access::of(array).job(*state_)),
        grid_(read_chunk_grid(state_->metadata)),
        selected_(selected),
        visit_(visit) {}

  void read(const Tile& tile) {
    const ResolvedSelection part(tile.selection, state_->metadata.shape);
    // A chunk is decoded whole, so a part of one is no cheaper to hold than the rest of it.
    const bool is_divisible = ChunkWalk(grid_, state_->metadata.shape, part.region()).size() > 1;
    const bool may_fit = volume(tile.count) * bytes_per_string_ <= budget();
    if ((!is_divisible || may_fit) && try_read(part, is_divisible)) return;
    std::size_t axis = 0;
    while (tile.count[axis] == 1) ++axis;
    Dims offset = tile.offset;
    Dims count = tile.count;
    count[axis] = first_half(part, axis);
    read(tile_at(selected_, offset, count));
    offset[axis] += count[axis];
    count[axis] = tile.count[axis] - count[axis];
    read(tile_at(selected_, offset, count));
  }

 private:
  struct TooLarge {};

  /// Every thread needs a chunk to work on.
  double budget() const {
    return std::max<double>(tile_bytes, largest_piece_ * job_.scheduler.threads());
  }

  /// How many of the positions along `axis` go first. The cut is between chunks if it can be.
  std::int64_t first_half(const ResolvedSelection& part, std::size_t axis) const {
    const Region& region = part.region();
    const GridAxis& chunks = grid_.axes[axis];
    const std::int64_t start = region.start[axis];
    const std::int64_t first = chunks.chunk_of(start);
    const std::int64_t last = chunks.chunk_of(start + (region.count[axis] - 1) * region.step[axis]);
    if (first == last) return region.count[axis] / 2;
    const std::int64_t cut = chunks.start_of(first + (last - first + 1) / 2);
    const std::int64_t below = divide_up(cut - start, region.step[axis]);
    return part.is_reversed(axis) ? region.count[axis] - below : below;
  }

  /// Returns false, having visited nothing, if it `may_abandon` a part that exceeds the budget.
  bool try_read(const ResolvedSelection& part, bool may_abandon) {
    const DataType& type = state_->metadata.type();
    std::vector<std::string> strings(static_cast<std::size_t>(product(part.region().count)));
    std::mutex mutex;
    double bytes = 0;
    double count = 0;
    const StringSink keep = [&](const Block& block, const View& place) {
      const auto piece = static_cast<double>(text_bytes(block));
      {
        const std::lock_guard lock(mutex);
        bytes += piece;
        count += volume(place.shape);
        bytes_per_string_ = bytes / count;
        largest_piece_ = std::max(largest_piece_, piece);
        if (may_abandon && bytes > budget()) throw TooLarge();
      }
      deliver(block, type, {place, type});
    };
    try {
      read_region(
          state_->metadata, *state_->chunks, part.region(),
          {part.align(strings.data(), part.shape(), {}, type.size()), type, Cast::none, &keep},
          job_);
    } catch (const TooLarge&) {
      return false;
    }
    visit_(strings);
    return true;
  }

  const std::shared_ptr<const ArrayState> state_;
  const Job job_;
  const ChunkGrid grid_;
  const ResolvedSelection& selected_;
  Visitor visit_;
  /// The mean of the last attempt, which predicts the next.
  double bytes_per_string_ = 0;
  /// The most text that one chunk has given.
  double largest_piece_ = 0;
};

}  // namespace

void for_each_string_run(const Array& array, const ResolvedSelection& selected,
                         FunctionRef<void(std::span<const std::string>)> visit) {
  StringReader reader(array, selected, visit);
  for_each_sequential_tile(array, selected, [&](const Tile& tile) {
    with_key(array.path(), [&] { reader.read(tile); });
  });
}

}  // namespace omnizarr::cli
