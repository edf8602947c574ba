#include "zarr/ops/common/string_sizes.hpp"

#include <algorithm>
#include <bit>
#include <mutex>

#include "core/bytes.hpp"
#include "core/copy.hpp"
#include "zarr/engine/reader.hpp"
#include "zarr/ops/common/survey.hpp"

namespace omnizarr {
namespace {

template <class Visitor>
void for_each_length(const Block& strings, const Visitor& visit) {
  for_each_row(strings.view, View::repeated(nullptr, strings.view.shape), [&](const Row& row) {
    for (std::int64_t i = 0; i < row.count; ++i)
      visit(load_le<std::string_view>(row.from + i * row.from_stride).size());
  });
}

/// The array with codecs that refuse to decode a chunk of more than `most_bytes`, or nothing if any
/// chunk of it would be larger.
std::optional<ArrayMetadata> with_chunk_limit(const Node& node, ContextOptions context,
                                              std::uint64_t most_bytes) {
  context.max_chunk_bytes = std::min(context.max_chunk_bytes, most_bytes);
  QuirkLog ignored(false, false);
  try {
    return node.array_metadata({context}, ignored);
  } catch (const Error& error) {
    if (error.code() != Errc::limit_exceeded) throw;
    return std::nullopt;
  }
}

/// A thread keeps its decompressor's state and some freed memory after it has measured, when the
/// caller's own work needs `memory_bytes`.
Scheduler affordable_threads(const Scheduler& scheduler, std::uint64_t memory_bytes) {
  constexpr std::uint64_t bytes_per_thread = 16 << 20;
  const auto width = static_cast<unsigned>(
      std::clamp<std::uint64_t>(memory_bytes / bytes_per_thread, 1, scheduler.width()));
  return scheduler.narrowed(width).widened(width);
}

struct MeasuredChunk {
  SizeHistogram strings;
  SizeHistogram inner_chunks;
};

MeasuredChunk measure_chunk(const ArrayMetadata& array, const ChunkSource& chunks,
                            const Dims& index, const Job& job) {
  MeasuredChunk measured;
  std::mutex mutex;
  const StringSink measure = [&](const Block& block, const View& /*place*/) {
    if (is_fill(block)) return;
    SizeHistogram strings;
    for_each_length(block, [&](std::uint64_t length) { strings.add(length); });
    const std::lock_guard lock(mutex);
    measured.strings.add(strings);
    measured.inner_chunks.add(static_cast<std::uint64_t>(strings.total()));
  };
  const Dims cut = array.grid.cut_of(index, array.shape);
  read_region(array, chunks, Region::box(array.grid.origin_of(index), cut),
              {View::repeated(nullptr, cut), array.type(), Cast::none, &measure}, job);
  return measured;
}

/// Visits the indices of the chunks that may be present, some thousands at a time.
void for_each_index_batch(const ArrayState& array, const Job& job,
                          FunctionRef<void(const std::vector<Shape>&)> visit) {
  constexpr std::size_t batch_size = 4096;
  const Dims counts = array.metadata.grid.chunk_counts(array.metadata.shape);
  std::vector<Shape> batch;
  const auto add = [&](const Dims& index, std::uint64_t /*size*/) {
    if (!std::equal(index.begin(), index.end(), counts.begin(), std::less<>())) return;
    batch.push_back(to_shape(index));
    if (batch.size() == batch_size) visit(std::exchange(batch, {}));
  };
  if (can_list_chunks(array)) {
    array.chunks->list(add, job.quirks);
  } else {
    for (std::int64_t at = 0, end = product(counts); at < end; ++at) add(unravel(at, counts), 0);
  }
  visit(batch);
}

}  // namespace

void SizeHistogram::add(std::uint64_t size) {
  Bin& bin = bins_[static_cast<std::size_t>(std::bit_width(size))];
  bin = {bin.count + 1, bin.sum + size, std::max(bin.largest, size)};
}

void SizeHistogram::add(const SizeHistogram& other) {
  for (std::size_t i = 0; i < bins_.size(); ++i) {
    const Bin& added = other.bins_[i];
    bins_[i] = {bins_[i].count + added.count, bins_[i].sum + added.sum,
                std::max(bins_[i].largest, added.largest)};
  }
}

double SizeHistogram::total() const {
  std::uint64_t sum = 0;
  for (const Bin& bin : bins_) sum += bin.sum;
  return static_cast<double>(sum);
}

double SizeHistogram::sum_of_largest(double count) const {
  double sum = 0;
  for (auto bin = bins_.rbegin(); bin != bins_.rend() && count > 0; ++bin) {
    sum += std::min(static_cast<double>(bin->sum), count * static_cast<double>(bin->largest));
    count -= static_cast<double>(bin->count);
  }
  return sum;
}

StringSizes::StringSizes(const Array& handle, const std::stop_token& stop,
                         std::uint64_t memory_bytes) {
  const auto array = Access::of(handle).state();
  grid_ = read_chunk_grid(array->metadata);
  array_shape_ = array->metadata.shape;
  // The caller reads these chunks again, and their quirks are counted then.
  QuirkLog ignored(false, false);
  const Job usual = Access::of(handle).job(*array, stop);
  const Job job{affordable_threads(usual.scheduler, memory_bytes), ignored, stop,
                usual.has_latency};
  const Job alone{Scheduler(), ignored, stop, usual.has_latency};
  // Each chunk under way is held encoded, decoded, and perhaps once more between two codecs.
  const std::optional<ArrayMetadata> limited =
      with_chunk_limit(*array->node, Access::of(Access::of(handle).options.context).options,
                       memory_bytes / 3 / job.scheduler.width());
  std::mutex mutex;
  const auto add = [&](const MeasuredChunk& chunk) {
    const std::lock_guard lock(mutex);
    strings_.add(chunk.strings);
    chunks_.add(chunk.inner_chunks);
  };
  for_each_index_batch(*array, job, [&](const std::vector<Shape>& batch) {
    std::vector<char> is_measured(batch.size(), 0);
    job.scheduler.parallel_for(limited ? batch.size() : 0, [&](std::uint64_t i) {
      try {
        add(measure_chunk(*limited, *array->chunks, to_dims(batch[i]), job));
        is_measured[i] = 1;
      } catch (const Error& error) {
        if (error.code() == Errc::io || error.code() == Errc::cancelled) throw;
      }
    });
    // The others are too large to be decoded side by side, or else are damaged and throw now.
    for (std::size_t i = 0; i < batch.size(); ++i) {
      if (is_measured[i] == 0)
        add(measure_chunk(array->metadata, *array->chunks, to_dims(batch[i]), alone));
    }
  });
}

double StringSizes::most_in(const Dims& shape) const {
  const double by_strings = strings_.sum_of_largest(volume(shape, array_shape_));
  if (!grid_.is_regular()) return by_strings;
  const Dims chunk = grid_.largest_chunk();
  Dims touched = shape;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const std::int64_t length = std::min(shape[axis], array_shape_[axis]);
    const bool may_straddle =
        length < array_shape_[axis] && length % chunk[axis] != 0 && chunk[axis] % length != 0;
    touched[axis] = divide_up(length, chunk[axis]) + (may_straddle ? 1 : 0);
  }
  return std::min(by_strings, chunks_.sum_of_largest(volume(touched)));
}

std::uint64_t text_bytes(const Block& strings) {
  std::uint64_t sum = 0;
  for_each_length(strings, [&](std::uint64_t length) { sum += length; });
  return sum;
}

}  // namespace omnizarr
