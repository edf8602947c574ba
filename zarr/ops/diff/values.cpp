#include "zarr/ops/diff/values.hpp"

#include <algorithm>

#include "zarr/array/delivery.hpp"
#include "zarr/ops/diff/elements.hpp"

namespace omnizarr {
namespace {

constexpr std::uint64_t countless = std::numeric_limits<std::uint64_t>::max();

std::uint64_t count_elements(const Dims& shape) {
  std::uint64_t count = 1;
  for (const std::int64_t length : shape) {
    if (__builtin_mul_overflow(count, static_cast<std::uint64_t>(length), &count)) return countless;
  }
  return count;
}

struct ComparePlan {
  Dims tile;
  unsigned threads;
  unsigned workers;
  bool sparse;
};

ComparePlan plan_comparison(const DiffSide& a, const DiffSide& b, const DiffOptions& options) {
  constexpr double usable_share = 0.875;
  constexpr double ample_bytes = 4 << 20;
  const Dims& shape = a.state->metadata.shape;
  const ReadCost a_read = read_cost(a.state->metadata, a.survey.element_bytes);
  const ReadCost b_read = read_cost(b.state->metadata, b.survey.element_bytes);
  const double element_bytes = std::max<double>(a.survey.element_bytes, a.type.size()) +
                               std::max<double>(b.survey.element_bytes, b.type.size());
  const double memory = usable_share * static_cast<double>(options.memory_bytes);
  const double scratch = std::max(a_read.scratch_bytes, b_read.scratch_bytes);
  const auto threads =
      static_cast<unsigned>(std::clamp<double>(memory / 2 / scratch, 1, a.job.scheduler.threads()));
  const double room = std::max(memory - threads * scratch, memory / 4);

  Dims piece = a_read.unit;
  for (std::size_t axis = 0; axis < piece.size(); ++axis)
    piece[axis] = std::min({piece[axis], b_read.unit[axis], shape[axis]});
  const bool sparse = a.survey.is_sparse() && b.survey.is_sparse();
  const Dims tile =
      choose_tile({shape,
                   piece,
                   piece,
                   {a_read.unit, b_read.unit},
                   sparse,
                   std::min(ample_bytes, room / threads) / element_bytes},
                  [&](const Dims& tried) { return volume(tried, shape) * element_bytes <= room; });
  const double affordable = room / (volume(tile, shape) * element_bytes);
  return {tile, threads, static_cast<unsigned>(std::clamp<double>(affordable, 1, threads)), sparse};
}

class Comparison {
 public:
  Comparison(const DiffSide& a, const DiffSide& b, const DiffOptions& options)
      : a_(a),
        b_(b),
        options_(options),
        plan_(plan_comparison(a, b, options)),
        scheduler_(plan_.threads, Access::of(options.context).options.executor),
        comparer_(a.type, b.type, options),
        tiles_(a.state->metadata.shape, plan_.tile, plan_.tile),
        result_{.elements = count_elements(a.state->metadata.shape)} {
    if (!plan_.sparse) {
      tiles_.include_all();
      return;
    }
    for (const DiffSide* side : {&a, &b})
      for_each_stored_box(*side->state, side->job, [&](const Region& box) { tiles_.include(box); });
    tiles_.seal();
  }

  ValueComparison run(Progress& progress, double bytes) {
    run_workers(scheduler_, plan_.workers, tiles_.unit_count(), [&](NextUnit next) {
      const Elements a_memory(a_.type, tiles_.largest());
      const Elements b_memory(b_.type, tiles_.largest());
      while (const auto unit = next()) {
        compare_tile(tiles_.unit(*unit), a_memory.view().data, b_memory.view().data);
        progress.advance(bytes / static_cast<double>(tiles_.unit_count()));
      }
    });
    compare_gaps();
    return std::move(result_);
  }

 private:
  void read(const DiffSide& side, const Region& box, std::byte* memory) const {
    Job job = side.job;
    if (plan_.threads < job.scheduler.threads()) job.scheduler = scheduler_;
    with_key(side.state->node->location().shown, [&] {
      read_region(side.state->metadata, *side.state->chunks, box,
                  {View::packed(memory, box.count, side.type.size()), side.type, side.cast}, job);
    });
  }

  void compare_tile(const Region& tile, std::byte* a, std::byte* b) {
    static constexpr std::int64_t share = 1 << 18;
    read(a_, tile, a);
    read(b_, tile, b);
    const std::int64_t count = product(tile.count);
    scheduler_.parallel_for(static_cast<std::uint64_t>(divide_up(count, share)),
                            [&](std::uint64_t item) {
                              const std::int64_t first = static_cast<std::int64_t>(item) * share;
                              const std::int64_t length = std::min(share, count - first);
                              ValueComparison part = comparer_.compare(tile, a, b, first, length);
                              const std::lock_guard lock(mutex_);
                              comparer_.merge(std::move(part), result_);
                              compared_ += static_cast<std::uint64_t>(length);
                            });
  }

  /// Where neither has a chunk, one element stands for all.
  void compare_gaps() {
    const Dims one(plan_.tile.size(), 1);
    const Elements a_fill(a_.type, one);
    const Elements b_fill(b_.type, one);
    std::byte* const a = a_fill.view().data;
    std::byte* const b = b_fill.view().data;
    std::size_t gaps = 0;
    tiles_.for_each_gap([&](const Region& gap) {
      ValueComparison part;
      if (gaps++ == 0) {
        read(a_, Region::box(gap.start, one), a);
        read(b_, Region::box(gap.start, one), b);
        if (comparer_.are_equal(a, b, result_.largest_error)) return false;
        part.differing = result_.elements == countless ? countless : result_.elements - compared_;
      }
      for (std::int64_t at = 0; at < product(gap.count) && part.first.size() < options_.max_listed;
           ++at) {
        part.first.push_back(comparer_.describe(gap, at, a, b));
      }
      comparer_.merge(std::move(part), result_);
      return gaps < options_.max_listed;
    });
  }

  const DiffSide& a_;
  const DiffSide& b_;
  const DiffOptions& options_;
  const ComparePlan plan_;
  const Scheduler scheduler_;
  const ElementComparer comparer_;
  Tiles tiles_;
  std::mutex mutex_;
  ValueComparison result_;
  std::uint64_t compared_ = 0;
};

}  // namespace

DiffSide::DiffSide(const Array& array, const std::stop_token& stop)
    : handle(array),
      state(Access::of(array).state()),
      job(Access::of(array).job(*state, stop)),
      survey(survey_array(*state, job)),
      type(state->metadata.type()) {}

ValueComparison compare_values(const DiffSide& a, const DiffSide& b, const DiffOptions& options,
                               Progress& progress, double bytes) {
  if (a.survey.elements == 0) return {};
  return Comparison(a, b, options).run(progress, bytes);
}

void verify_copy(const Array& source, const Array& output, const ConvertOptions& options,
                 Progress& progress, double bytes) {
  DiffSide a(source, options.stop);
  const DiffSide b(output, options.stop);
  a.type = b.type;
  a.cast = options.cast;
  const ValueComparison result = compare_values(
      a, b, {.max_listed = 1, .memory_bytes = options.memory_bytes, .context = options.context},
      progress, bytes);
  if (result.differing == 0) return;
  const ElementDifference& first = result.first.front();
  throw Error(Errc::corrupt_data,
              fmt::format("verification failed: {} elements differ from the source; the first, at "
                          "{}, is {}, expected {}",
                          result.differing, to_string(first.index), first.b, first.a),
              output.path());
}

}  // namespace omnizarr
