#include "zarr/foreign/hdf5/string_slabs.hpp"

#include <algorithm>
#include <numeric>
#include <vector>

#include "core/blob.hpp"
#include "core/bytes.hpp"

namespace omnizarr::hdf5 {
namespace {

/// Returns the lengths of all strings in order or, if there are many, those of evenly spaced runs.
/// In the file, a string is a 32-bit length followed by the ID of an object in the global heap.
std::vector<std::uint64_t> sampled_lengths(const Dataset& dataset) {
  constexpr std::uint64_t most_runs = 16;
  constexpr std::uint64_t run_bytes = 256 << 10;
  const std::uint64_t stored = H5Dget_storage_size(*dataset.handle);
  const TextSource source = dataset.element.texts.front().source;
  const bool has_lengths = source == TextSource::string || source == TextSource::byte_sequence;
  if (dataset.layout != H5D_CONTIGUOUS || stored == 0 || !has_lengths) return {};
  const std::uint64_t count = product(dataset.extent);
  const std::uint64_t strings_each = product(dataset.element.shape);
  if (count == 0 || strings_each == 0) return {};
  const std::uint64_t element_bytes = stored / count;
  const std::uint64_t reference_bytes = element_bytes / strings_each;
  if (reference_bytes < sizeof(std::uint32_t) || element_bytes > run_bytes) return {};

  const auto references = slice_of(dataset.content, H5Dget_offset(*dataset.handle), stored);
  const std::uint64_t run = run_bytes / element_bytes;
  const std::uint64_t spacing = std::max(run, count / most_runs + 1);
  std::vector<std::uint64_t> lengths;
  for (std::uint64_t first = 0; first < count; first += spacing) {
    const Bytes bytes =
        references->read(first * element_bytes, std::min(run, count - first) * element_bytes);
    for (std::size_t at = 0; at < bytes.size(); at += element_bytes) {
      std::uint64_t& length = lengths.emplace_back();
      for (std::uint64_t i = 0; i < strings_each; ++i)
        length += load_le<std::uint32_t>(bytes.data() + at + i * reference_bytes);
    }
  }
  return lengths;
}

/// The largest sum of `count` consecutive lengths.
std::uint64_t heaviest_run(const std::vector<std::uint64_t>& lengths, std::size_t count) {
  std::uint64_t sum = 0;
  std::uint64_t heaviest = 0;
  for (std::size_t i = 0; i < lengths.size(); ++i) {
    sum += lengths[i];
    if (i >= count) sum -= lengths[i - count];
    heaviest = std::max(heaviest, sum);
  }
  return heaviest;
}

}  // namespace

std::int64_t strings_per_slab(const Dataset& dataset, std::int64_t text_bytes) {
  constexpr std::int64_t typical_string = 128;
  std::int64_t count = text_bytes / typical_string;
  const std::vector<std::uint64_t> lengths = sampled_lengths(dataset);
  if (lengths.empty()) return count;
  // No slab can be smaller than the longest string, so its length is added to the budget.
  const std::uint64_t most_text = text_bytes + *std::ranges::max_element(lengths);
  // A few long strings must not cut all the others into tiny chunks.
  constexpr std::uint64_t least_mean_bytes = 16 << 10;
  const std::uint64_t mean =
      sizeof(std::string_view) +
      std::accumulate(lengths.begin(), lengths.end(), std::uint64_t{0}) / lengths.size();
  while (count / 2 * mean >= least_mean_bytes && heaviest_run(lengths, count) > most_text)
    count /= 2;
  return count;
}

}  // namespace omnizarr::hdf5
