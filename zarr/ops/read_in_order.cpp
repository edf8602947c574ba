// Reading elements in order and in bounded memory. The size of strings is known only once they are
// decoded, so a tile of strings that turns out too large is abandoned and split.
#include <algorithm>
#include <mutex>
#include <vector>

#include "omnizarr/tiles.hpp"
#include "zarr/engine/reader.hpp"
#include "zarr/ops/common/string_sizes.hpp"
#include "zarr/ops/common/survey.hpp"

namespace omnizarr {
namespace {

class StringReader {
 public:
  using Visitor = FunctionRef<void(const ConstArrayView&)>;

  StringReader(const Array& array, Visitor visit)
      : state_(Access::of(array).state()),
        job_(Access::of(array).job(*state_)),
        grid_(read_chunk_grid(state_->metadata)),
        visit_(visit) {}

  void read(const Selection& tile) {
    const ResolvedSelection part(tile, state_->metadata.shape, Lists::allowed);
    const Dims whole = part.counts();
    // A chunk is decoded whole, so splitting a tile that lies within one saves no memory.
    // A list, however, may repeat the strings of one chunk any number of times.
    const bool is_divisible =
        part.picks().empty() ? ChunkWalk(grid_, state_->metadata.shape, part.region()).size() > 1
                             : volume(whole) > 1;
    const bool may_fit = volume(whole) * bytes_per_string_ <= budget();
    if ((!is_divisible || may_fit) && try_read(part, is_divisible)) return;
    const auto axis = static_cast<std::size_t>(
        *std::find_if(part.result_axes().begin(), part.result_axes().end(),
                      [&](std::int64_t candidate) { return whole[candidate] > 1; }));
    Dims offset(whole.size(), 0);
    Dims count = whole;
    count[axis] = first_half(part, axis);
    read(part.part(offset, count));
    offset[axis] += count[axis];
    count[axis] = whole[axis] - count[axis];
    read(part.part(offset, count));
  }

 private:
  struct TooLarge {};

  /// The most text that a run may hold. Every thread needs a chunk to work on.
  double budget() const {
    return std::max<double>(static_cast<double>(TileOptions().target_bytes),
                            largest_piece_ * job_.scheduler.threads());
  }

  /// The length of the first half of a split along `axis`, which is between chunks if possible.
  std::int64_t first_half(const ResolvedSelection& part, std::size_t axis) const {
    if (part.is_listed(axis)) return part.counts()[axis] / 2;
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

  /// Reads and visits `part`. If `may_abandon` is set and the text exceeds the budget, it visits
  /// nothing and returns false.
  bool try_read(const ResolvedSelection& part, bool may_abandon) {
    const DataType& type = state_->metadata.type();
    std::vector<std::string> strings(static_cast<std::size_t>(product(part.counts())));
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
      with_key(state_->node->location().shown, [&] {
        const Output out{part.align(strings.data(), part.shape(), {}, type.size()), type,
                         Cast::none, &keep};
        read_demands(state_->metadata, *state_->chunks, Demands({part.region(), out, part.picks()}),
                     job_);
      });
    } catch (const TooLarge&) {
      return false;
    }
    visit_({strings.data(), type, {strings.size()}});
    return true;
  }

  const std::shared_ptr<const ArrayState> state_;
  const Job job_;
  const ChunkGrid grid_;
  Visitor visit_;
  /// The mean length of the strings in the last attempt, which predicts the next attempt.
  double bytes_per_string_ = 0;
  /// The most text that one chunk has given.
  double largest_piece_ = 0;
};

}  // namespace

void read_in_order(const Array& array, const Selection& selection,
                   const std::function<void(const ConstArrayView&)>& visit) {
  const DataType type = array.data_type();
  StringReader strings(array, visit);
  const auto read_tile = [&](const Tile& tile) {
    if (type.is_variable_length()) return strings.read(tile.selection);
    const std::uint64_t count = element_count(tile.shape);
    const Buffer run(count * type.size());
    array.read_into(tile.selection, {run.data(), type, tile.shape});
    visit({run.data(), type, {count}});
  };
  for_each_tile(array, selection, read_tile, {.unit = TileUnit::element});
}

}  // namespace omnizarr
