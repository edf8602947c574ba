#include "zarr/ops/diff/values.hpp"

#include <algorithm>

#include "zarr/array/delivery.hpp"
#include "zarr/ops/common/tiles.hpp"
#include "zarr/ops/common/tiling.hpp"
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
  /// How many chunks are under way at once.
  unsigned width;
  unsigned workers;
};

ComparePlan plan_comparison(const DiffSide& a, const DiffSide& b, bool sparse,
                            const DiffOptions& options) {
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
  const unsigned requests = std::max({threads, a.job.scheduler.width(), b.job.scheduler.width()});
  const bool has_latency = a.job.has_latency || b.job.has_latency;
  const auto width = static_cast<unsigned>(
      std::clamp<double>(memory / 2 / scratch, threads, has_latency ? requests : threads));
  const double room = std::max(memory - width * scratch, memory / 4);

  Dims piece = a_read.unit;
  for (std::size_t axis = 0; axis < piece.size(); ++axis)
    piece[axis] = std::min({piece[axis], b_read.unit[axis], shape[axis]});
  const Dims tile =
      choose_tile({shape,
                   piece,
                   piece,
                   {a_read.unit, b_read.unit},
                   sparse,
                   std::min(ample_bytes, room / width) / element_bytes},
                  [&](const Dims& tried) { return volume(tried, shape) * element_bytes <= room; });
  const double affordable = room / (volume(tile, shape) * element_bytes);
  return {tile, threads, width, static_cast<unsigned>(std::clamp<double>(affordable, 1, width))};
}

class Comparison {
 public:
  Comparison(const DiffSide& a, const DiffSide& b, bool sparse, const DiffOptions& options)
      : a_(a),
        b_(b),
        options_(options),
        plan_(plan_comparison(a, b, sparse, options)),
        scheduler_(
            Access::of(options.context).scheduler.narrowed(plan_.threads).widened(plan_.width)),
        comparer_(a.type, b.type, options) {}

  Tiles tiles_of(const Portion& portion) const { return {portion, plan_.tile, plan_.tile}; }

  void compare(const Tiles& tiles, Progress& progress, double bytes) {
    run_workers(scheduler_, plan_.workers, tiles.unit_count(), [&](NextUnit next) {
      const Elements a_memory(a_.type, tiles.largest());
      const Elements b_memory(b_.type, tiles.largest());
      while (const auto unit = next()) {
        compare_tile(tiles.unit(*unit), a_memory.view().data, b_memory.view().data);
        progress.advance(bytes / static_cast<double>(tiles.unit_count()));
      }
    });
  }

  /// Where neither has a chunk, one element stands for all.
  void compare_gaps(const Tiles& tiles) {
    const Dims one(plan_.tile.size(), 1);
    const Elements a_fill(a_.type, one);
    const Elements b_fill(b_.type, one);
    std::byte* const a = a_fill.view().data;
    std::byte* const b = b_fill.view().data;
    std::size_t gaps = 0;
    tiles.for_each_gap([&](const Region& gap) {
      ValueComparison part;
      if (gaps++ == 0) {
        read(a_, Region::box(gap.start, one), a);
        read(b_, Region::box(gap.start, one), b);
        part.elements = count_in_gaps(tiles);
        if (!comparer_.are_equal(a, b, part.largest_error)) part.differing = part.elements;
      }
      const bool differ = gaps > 1 || part.differing != 0;
      for (std::int64_t at = 0;
           differ && at < product(gap.count) && part.first.size() < options_.max_listed; ++at) {
        part.first.push_back(comparer_.describe(gap, at, a, b));
      }
      merge_comparison(std::move(part), result_, options_.max_listed);
      return differ && gaps < options_.max_listed;
    });
  }

  ValueComparison result() && { return std::move(result_); }

 private:
  std::uint64_t count_in_gaps(const Tiles& tiles) const {
    std::uint64_t count = count_elements(a_.state->metadata.shape);
    for (std::uint64_t unit = 0; count != countless && unit < tiles.unit_count(); ++unit)
      count -= count_elements(tiles.unit(unit).count);
    return count;
  }

  void read(const DiffSide& side, const Region& box, std::byte* memory) const {
    Job job = side.job;
    job.scheduler = scheduler_;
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
                              part.elements = static_cast<std::uint64_t>(length);
                              const std::lock_guard lock(mutex_);
                              merge_comparison(std::move(part), result_, options_.max_listed);
                            });
  }

  const DiffSide& a_;
  const DiffSide& b_;
  const DiffOptions& options_;
  const ComparePlan plan_;
  const Scheduler scheduler_;
  const ElementComparer comparer_;
  std::mutex mutex_;
  ValueComparison result_;
};

}  // namespace

DiffSide::DiffSide(const Array& array, const std::stop_token& stop) : DiffSide(array, stop, {}) {
  survey = survey_array(*state, job);
}

DiffSide::DiffSide(const Array& array, const std::stop_token& stop, const StoredValues& known)
    : handle(array),
      state(Access::of(array).state()),
      job(Access::of(array).job(*state, stop)),
      survey(known),
      type(state->metadata.type()) {}

Terrain terrain_of(const DiffSide& a, const DiffSide& b) {
  Terrain terrain{.shape = a.state->metadata.shape,
                  .grain = read_cost(a.state->metadata, a.survey.element_bytes).unit,
                  .read = read_cost(b.state->metadata, b.survey.element_bytes).unit,
                  .elements = a.survey.elements,
                  .element_size = a.survey.element_bytes};
  if (!a.survey.is_sparse() || !b.survey.is_sparse()) return terrain;
  terrain.elements = std::max(a.survey.stored_elements, b.survey.stored_elements);
  terrain.stored = [&a, &b](BoxVisitor visit) {
    for (const DiffSide* side : {&a, &b}) for_each_stored_box(*side->state, side->job, visit);
  };
  return terrain;
}

ValueComparison compare_share(Crew& crew, const DiffSide& a, const DiffSide& b,
                              const Division& division, const DiffOptions& options,
                              Progress& progress) {
  if (a.survey.elements == 0) return {};
  Comparison comparison(a, b, division.is_sparse(), options);
  const Portion whole = division.whole();
  const bool is_one_cell = division.cell() == whole.box.count;
  division.for_each_portion([&](const Portion& portion, double weight) {
    if (!crew.claim(weight)) return;
    // Tiles depend on a process's memory, so between processes the gaps go by cells.
    const Tiles tiles = comparison.tiles_of(is_one_cell ? portion : portion.with_whole_cells());
    comparison.compare(tiles, progress, weight);
    if (is_one_cell) comparison.compare_gaps(tiles);
  });
  if (!is_one_cell && division.is_sparse() && crew.claim(0))
    comparison.compare_gaps({whole, whole.cell, whole.cell});
  return std::move(comparison).result();
}

namespace {

ValueComparison compare_copy(DiffSide a, const DiffSide& b, const ConvertOptions& converting,
                             Progress& progress, double bytes, const Portion* portion) {
  if (a.survey.elements == 0) return {};
  a.type = b.type;
  a.cast = converting.cast;
  const DiffOptions options{
      .max_listed = 1, .memory_bytes = converting.memory_bytes, .context = converting.context};
  const Portion wanted = portion == nullptr ? Division(terrain_of(a, b), 0, 1).whole()
                         : portion->cell == portion->box.count ? *portion
                                                               : portion->with_whole_cells();
  Comparison comparison(a, b, wanted.stored != nullptr, options);
  const Tiles tiles = comparison.tiles_of(wanted);
  comparison.compare(tiles, progress, bytes);
  if (portion == nullptr) comparison.compare_gaps(tiles);
  return std::move(comparison).result();
}

void require_same(const ValueComparison& result, const Array& output) {
  if (result.differing == 0) return;
  const ElementDifference& first = result.first.front();
  throw Error(Errc::corrupt_data,
              fmt::format("verification failed: {} elements differ from the source; the first, at "
                          "{}, is {}, expected {}",
                          result.differing, to_string(first.index), first.b, first.a),
              output.path());
}

}  // namespace

void verify_copy(const Array& source, const Array& output, const ConvertOptions& options,
                 Progress& progress, double bytes) {
  require_same(compare_copy({source, options.stop}, {output, options.stop}, options, progress,
                            bytes, nullptr),
               output);
}

void verify_portion(const Array& source, const StoredValues& survey, const Array& output,
                    const Portion& portion, const ConvertOptions& options, Progress& progress,
                    double bytes) {
  // The output is not listed, since other processes are writing it.
  require_same(compare_copy({source, options.stop, survey}, {output, options.stop, survey}, options,
                            progress, bytes, &portion),
               output);
}

}  // namespace omnizarr
