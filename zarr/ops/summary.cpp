// Reading an array tile by tile, while the threads tally each tile.
#include "omnizarr/summary.hpp"

#include <algorithm>
#include <memory>
#include <mutex>
#include <utility>

#include "core/stop.hpp"
#include "omnizarr/tiles.hpp"
#include "zarr/ops/common/crew.hpp"
#include "zarr/ops/common/sparse_boxes.hpp"
#include "zarr/ops/summary/meaning.hpp"

namespace omnizarr {
namespace {

/// Lends each thread a Tally of its own. Any thread may call add().
class TallyPool {
 public:
  TallyPool(ElementMeaning meaning, std::uint32_t max_bins)
      : meaning_(std::move(meaning)), max_bins_(max_bins) {}

  void add(std::span<const std::byte> elements) {
    const ComputeSlot slot;
    std::unique_ptr<Tally> tally = take();
    tally->add(elements);
    const std::lock_guard lock(mutex_);
    idle_.push_back(std::move(tally));
  }

  std::unique_ptr<Tally> merged() {
    std::unique_ptr<Tally> total = take();
    for (const std::unique_ptr<Tally>& tally : idle_) total->merge(*tally);
    return total;
  }

 private:
  std::unique_ptr<Tally> take() {
    const std::lock_guard lock(mutex_);
    if (idle_.empty()) return make_tally(meaning_, max_bins_);
    std::unique_ptr<Tally> tally = std::move(idle_.back());
    idle_.pop_back();
    return tally;
  }

  const ElementMeaning meaning_;
  const std::uint32_t max_bins_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Tally>> idle_;
};

void tally_selection(const Array& array, const Selection& selection, const Job& job,
                     TallyPool& tallies, Progress& progress) {
  constexpr std::size_t slice_bytes = 256 << 10;
  const DataType type = array.data_type();
  const Scheduler& cores = Access::of(Access::of(array).options.context).scheduler;
  TileOptions tiling;
  // Only the chunks of one tile are in flight at once.
  if (job.has_latency) tiling.target_bytes = 64 << 20;
  const auto tally_tile = [&](const Tile& tile) {
    const Buffer elements(element_count(tile.shape) * type.size());
    array.read_into(tile.selection, {elements.data(), type, tile.shape}, {.stop = job.stop});
    cores.parallel_for((elements.size() + slice_bytes - 1) / slice_bytes, [&](std::uint64_t i) {
      const std::span<const std::byte> rest = elements.span().subspan(i * slice_bytes);
      tallies.add(rest.first(std::min(rest.size(), slice_bytes)));
    });
    progress.advance(static_cast<double>(elements.size()));
  };
  for_each_tile(array, selection, tally_tile, tiling);
}

ValueSummary summary_of(const Array& array, const Selection& selection,
                        const SummaryOptions& options) {
  const auto state = Access::of(array).state();
  const DataType& type = state->metadata.type();
  if (number_format(type) == nullptr || type.kind() == Kind::complex)
    fail(Errc::unsupported, "found {}, expected booleans, real numbers or times", type.name());
  if (options.max_bins < 2 || options.max_bins > 65536)
    fail(Errc::invalid_argument, "max_bins: found {}, expected 2 to 65536", options.max_bins);
  const ResolvedSelection selected(selection, state->metadata.shape, Lists::allowed);
  const auto count = static_cast<std::uint64_t>(product(selected.counts()));
  const bool is_whole = selected.picks().empty() && selected.counts() == state->metadata.shape;

  const Job job = Access::of(array).job(*state, options.stop);
  job.check_stop();
  const auto boxes = is_whole ? SparseBoxes::of(*state, job) : std::nullopt;
  std::uint64_t to_read = boxes ? 0 : count;
  for (std::size_t i = 0; boxes && i < boxes->size(); ++i)
    to_read += static_cast<std::uint64_t>(product((*boxes)[i].count));

  TallyPool tallies(element_meaning(array), options.max_bins);
  Progress progress(options.progress,
                    static_cast<double>(to_read) * static_cast<double>(type.size()));
  if (boxes) {
    job.scheduler.parallel_for(boxes->size(), [&](std::uint64_t i) {
      tally_selection(array, selection_of((*boxes)[i]), job, tallies, progress);
    });
  } else {
    tally_selection(array, selection, job, tallies, progress);
  }
  const std::unique_ptr<Tally> total = tallies.merged();
  if (to_read < count) total->add_repeated(state->metadata.fill().element(), count - to_read);
  return total->finish();
}

}  // namespace

ValueSummary summarize(const Array& array, const Selection& selection,
                       const SummaryOptions& options) {
  const StopScope stop(options.stop);
  return with_key(array.path(), [&] { return summary_of(array, selection, options); });
}

}  // namespace omnizarr
