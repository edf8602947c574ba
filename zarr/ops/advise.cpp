// Chunk and shard shapes for a way of reading. Every way becomes a list of regions, and a layout's
// cost is the elements that it decodes for them.
#include "omnizarr/advise.hpp"

#include <cmath>
#include <map>

#include "core/selection.hpp"
#include "zarr/cache/read_tracker.hpp"
#include "zarr/handles/handles.hpp"
#include "zarr/metadata/chunk_choice.hpp"

namespace omnizarr {
namespace {

using PatternKind = AccessPattern::Kind;
using Workload = std::vector<Region>;

constexpr std::uint64_t scattered_chunk_bytes = std::uint64_t{64} << 10;
constexpr std::uint64_t largest_shard_bytes = std::uint64_t{1} << 30;
/// The length of a sliding window that is known only by its pattern.
constexpr std::int64_t assumed_window = 16;

/// The summed lengths of the chunks that a region touches along one axis.
double touched_length(const GridAxis& chunks, const Region& region, std::size_t axis) {
  const std::int64_t start = region.start[axis];
  const std::int64_t count = region.count[axis];
  if (chunks.runs().size() == 1) {
    const std::int64_t length = chunks.length_of(0);
    const std::int64_t spanned =
        (start + extent_of(region, axis) - 1) / length - start / length + 1;
    return static_cast<double>(std::min(count, spanned)) * static_cast<double>(length);
  }
  const ChunkGrid line{{chunks}};
  const ChunkWalk walk(line, {chunks.extent()}, {{start}, {region.step[axis]}, {count}});
  double total = 0;
  for (std::uint64_t i = 0; i < walk.size(); ++i) total += static_cast<double>(walk[i].shape[0]);
  return total;
}

double amplification(const ChunkGrid& grid, const Workload& workload) {
  double decoded = 0;
  double selected = 0;
  for (const Region& region : workload) {
    double in_chunks = 1;
    double in_region = 1;
    for (std::size_t axis = 0; axis < grid.axes.size(); ++axis) {
      in_chunks *= touched_length(grid.axes[axis], region, axis);
      in_region *= static_cast<double>(region.count[axis]);
    }
    decoded += in_chunks;
    selected += in_region;
  }
  return workload.empty() ? 1 : decoded / selected;
}

std::uint64_t file_count(const ChunkGrid& grid, const Dims& shape) {
  return static_cast<std::uint64_t>(
      checked_product(grid.chunk_counts(shape)).value_or(std::numeric_limits<std::int64_t>::max()));
}

std::int64_t commonest_extent(const Workload& workload, std::size_t axis) {
  std::map<std::int64_t, std::size_t> counts;
  for (const Region& region : workload) ++counts[extent_of(region, axis)];
  return std::max_element(counts.begin(), counts.end(),
                          [](const auto& a, const auto& b) { return a.second < b.second; })
      ->first;
}

/// The next length below `length` among `extent` doubled or halved any number of times, so that
/// chunks line up with reads of that extent.
std::int64_t shorter_length(std::int64_t length, std::int64_t extent) {
  while (extent <= (length - 1) / 2) extent *= 2;
  while (extent >= length) extent = divide_up(extent, 2);
  return extent;
}

/// Starts from the whole array, and keeps shortening the axis where that saves the most decoding
/// for the size that it takes off. Among equals it is the longest.
Dims fitted_chunks(Dims chunk, std::size_t element_size, std::uint64_t target_bytes,
                   const Workload& workload) {
  constexpr double tolerance = 1e-3;
  Dims extents;
  for (std::size_t axis = 0; axis < chunk.size(); ++axis)
    extents.push_back(commonest_extent(workload, axis));
  while (!fits_in(chunk, element_size, target_bytes)) {
    const double cost = amplification(ChunkGrid::regular(chunk), workload);
    std::optional<std::size_t> best;
    double best_saving = 0;
    for (std::size_t axis = 0; axis < chunk.size(); ++axis) {
      if (chunk[axis] == 1) continue;
      Dims candidate = chunk;
      candidate[axis] = shorter_length(chunk[axis], extents[axis]);
      const double shrinkage =
          static_cast<double>(chunk[axis]) / static_cast<double>(candidate[axis]);
      const double saving =
          std::log(cost / amplification(ChunkGrid::regular(candidate), workload)) /
          std::max(std::log(shrinkage), tolerance);
      if (!best || saving > best_saving + tolerance ||
          (saving > best_saving - tolerance && chunk[axis] > chunk[*best])) {
        best = axis;
        best_saving = saving;
      }
    }
    if (!best) break;
    chunk[*best] = shorter_length(chunk[*best], extents[*best]);
  }
  return chunk;
}

/// Joins chunks along the axis that has the most files, until they are few enough. Nothing if no
/// two chunks are joined.
std::optional<Dims> shards_for(const Dims& shape, const Dims& chunk, std::size_t element_size,
                               std::uint64_t max_files) {
  Dims shard = chunk;
  while (file_count(ChunkGrid::regular(shard), shape) > std::max<std::uint64_t>(max_files, 1) &&
         fits_in(shard, 2 * element_size, largest_shard_bytes)) {
    const Dims counts = ChunkGrid::regular(shard).chunk_counts(shape);
    shard[static_cast<std::size_t>(std::max_element(counts.begin(), counts.end()) -
                                   counts.begin())] *= 2;
  }
  return shard != chunk ? std::optional(shard) : std::nullopt;
}

void require_axis(std::size_t axis, const Dims& shape) {
  if (axis >= shape.size())
    fail(Errc::invalid_argument, "there is no axis {} in the shape {}", axis, to_string(shape));
}

bool states_reading(const AdviceOptions& options) {
  const int ways = (options.pattern.kind != PatternKind::unknown ? 1 : 0) +
                   (options.whole_axes.empty() ? 0 : 1) + (options.selections.empty() ? 0 : 1);
  if (ways > 1)
    fail(Errc::invalid_argument, "give only one of a pattern, axes to keep whole, and selections");
  return ways == 1;
}

/// Frames, or windows of them, at a spread of positions along the pattern's axis.
Workload frames(const AccessPattern& pattern, const Dims& shape) {
  require_axis(pattern.axis, shape);
  const std::int64_t length = shape[pattern.axis];
  Region frame = Region::whole(shape);
  frame.count[pattern.axis] =
      std::min(length, pattern.kind == PatternKind::sliding_window ? assumed_window : 1);
  const std::int64_t positions =
      std::min<std::int64_t>(length - frame.count[pattern.axis], 255) + 1;
  Workload workload;
  for (std::int64_t& start = frame.start[pattern.axis]; start < positions; ++start)
    workload.push_back(frame);
  return workload;
}

/// The reads that the options describe, and the chunks for them.
struct Plan {
  Workload workload;
  Dims chunk;
};

Plan make_plan(const Dims& shape, std::size_t element_size, const AdviceOptions& options) {
  const bool is_stated = states_reading(options);
  const PatternKind kind = options.pattern.kind;
  const bool is_scattered = kind == PatternKind::sparse || kind == PatternKind::random;
  const std::uint64_t target = options.target_bytes != 0 ? options.target_bytes
                               : is_scattered            ? scattered_chunk_bytes
                                                         : default_chunk_bytes;
  AxisSet whole;
  Region line = Region::whole(Dims(shape.size(), 1));
  for (const std::size_t axis : options.whole_axes) {
    require_axis(axis, shape);
    whole.set(axis);
    line.count[axis] = shape[axis];
  }
  Plan plan{{}, balanced_chunks(shape, element_size, target, whole)};
  for (const Selection& selection : options.selections)
    plan.workload.push_back(ResolvedSelection(selection, shape).region());
  if (kind == PatternKind::sequential || kind == PatternKind::sliding_window ||
      kind == PatternKind::sparse) {
    plan.workload = frames(options.pattern, shape);
  }
  const bool is_fitted = !plan.workload.empty();
  if (!is_fitted) {
    plan.workload = {!is_stated                   ? Region::whole(shape)
                     : kind == PatternKind::block ? Region::whole(plan.chunk)
                                                  : line};
  }
  std::erase_if(plan.workload, [&](const Region& region) {
    return checked_product(region.count) == 0 || checked_product(shape) == 0;
  });
  if (is_fitted && !plan.workload.empty())
    plan.chunk = fitted_chunks(shape, element_size, target, plan.workload);
  return plan;
}

ChunkLayout advised_layout(const Plan& plan, const Dims& shape, std::size_t element_size,
                           std::uint64_t max_files) {
  const std::optional<Dims> shard = shards_for(shape, plan.chunk, element_size, max_files);
  return {to_shape(plan.chunk), shard ? to_shape(*shard) : Shape(),
          amplification(ChunkGrid::regular(plan.chunk), plan.workload),
          file_count(ChunkGrid::regular(shard.value_or(plan.chunk)), shape)};
}

}  // namespace

AccessPattern access_pattern(const Array& array) {
  Access::ArrayImpl& handle = Access::of(array);
  return handle.tracker->history().motion(handle.state()->metadata.shape).pattern;
}

std::vector<Selection> recent_selections(const Array& array) {
  const AccessHistory history = Access::of(array).tracker->history();
  std::vector<Selection> selections;
  for (std::size_t age = history.size(); age-- > 0;) {
    const Region region = history.at(age);
    Selection& selection = selections.emplace_back();
    for (std::size_t axis = 0; axis < region.start.size(); ++axis) {
      const std::int64_t start = region.start[axis];
      selection.push_back(range(start, start + extent_of(region, axis), region.step[axis]));
    }
  }
  return selections;
}

Advice advise(const Shape& shape, const DataType& data_type, const AdviceOptions& options) {
  const Dims dims = to_dims(shape);
  const Plan plan = make_plan(dims, data_type.size(), options);
  return {advised_layout(plan, dims, data_type.size(), options.max_files)};
}

Advice advise(const Array& array, const AdviceOptions& options) {
  const auto state = Access::of(array).state();
  const ArrayMetadata& metadata = state->metadata;
  return with_key(array.path(), [&] {
    AdviceOptions completed = options;
    if (!states_reading(options)) completed.selections = recent_selections(array);
    const Plan plan = make_plan(metadata.shape, metadata.type().size(), completed);
    return Advice{advised_layout(plan, metadata.shape, metadata.type().size(), options.max_files),
                  ChunkLayout{array.chunks(), array.shards(),
                              amplification(read_chunk_grid(metadata), plan.workload),
                              file_count(metadata.grid, metadata.shape)}};
  });
}

}  // namespace omnizarr
