#include "zarr/ops/common/survey.hpp"

#include <algorithm>
#include <mutex>

#include "zarr/engine/composed_source.hpp"
#include "zarr/ops/common/digest.hpp"
#include "zarr/ops/common/string_sizes.hpp"
#include "zarr/store/retries.hpp"

namespace omnizarr {
namespace {

using SizedVisitor = FunctionRef<void(const Region&, std::uint64_t stored_size)>;

void visit_inner_chunks(const ArrayState& array, const Sharding& sharding, const Dims& index,
                        const Job& job, SizedVisitor visit) {
  const ChunkGrid& grid = array.metadata.grid;
  const Dims shape = grid.shape_of(index);
  const StoredChunk shard = array.chunks->open(index, sharding.index_read(shape), job.quirks);
  if (!shard.blob) return;
  with_key(shard.place, [&] {
    const ChunkContext context{&job.quirks, shard.place};
    const ShardIndex entries = sharding.read_index(*shard.blob, shape, context);
    const Dims counts = sharding.inner_counts(shape);
    const Dims cut = grid.cut_of(index, array.metadata.shape);
    const Dims origin = grid.origin_of(index);
    for (std::int64_t position = 0, end = product(counts); position < end; ++position) {
      const auto range = entries.find(position, context);
      if (!range) continue;
      const Dims inner = unravel(position, counts);
      Region box = Region::box(sharding.inner_grid().origin_of(inner),
                               sharding.inner_grid().cut_of(inner, cut));
      if (volume(box.count) == 0) continue;
      for (std::size_t axis = 0; axis < origin.size(); ++axis) box.start[axis] += origin[axis];
      visit(box, range->length);
    }
  });
}

void visit_stored(const ArrayState& array, const Job& job, SizedVisitor visit) {
  if (const auto* composed = ComposedSource::of(*array.chunks))
    return composed->for_each_stored(job, visit);
  const ArrayMetadata& metadata = array.metadata;
  const Dims counts = metadata.grid.chunk_counts(metadata.shape);
  const Sharding* sharding = plain_sharding(*metadata.codecs);
  std::vector<Shape> shards;
  const auto visit_chunk = [&](const Dims& index, std::uint64_t size) {
    job.check_stop();
    if (!std::equal(index.begin(), index.end(), counts.begin(), std::less<>())) return;
    if (sharding != nullptr) return shards.push_back(to_shape(index));
    visit(Region::box(metadata.grid.origin_of(index), metadata.grid.cut_of(index, metadata.shape)),
          size);
  };
  array.chunks->list(visit_chunk, job.quirks);
  std::mutex mutex;
  job.scheduler.parallel_for(shards.size(), [&](std::uint64_t shard) {
    job.check_stop();
    const auto visit_locked = [&](const Region& box, std::uint64_t size) {
      const std::lock_guard lock(mutex);
      visit(box, size);
    };
    reread_on_conflict(
        [&] { visit_inner_chunks(array, *sharding, to_dims(shards[shard]), job, visit_locked); });
  });
}

/// As ArrayMetadata::read_chunk_shape, but a shard that is compressed as a whole is read as a
/// whole.
Dims decoded_unit(const ArrayMetadata& array) {
  return array.codecs->has_bytes_codecs() ? array.grid.largest_chunk() : array.read_chunk_shape();
}

void require_few_keys(const ArrayState& array) {
  constexpr double most_keys = 0x1p32;
  const Dims counts = array.metadata.grid.chunk_counts(array.metadata.shape);
  if (volume(counts) <= most_keys) return;
  throw Error(Errc::limit_exceeded,
              fmt::format("the store cannot list, and a grid of {} chunks is too large to try each "
                          "key",
                          to_string(counts)),
              array.node->location().shown);
}

}  // namespace

const Sharding* plain_sharding(const CodecChain& codecs) {
  return codecs.descriptions().size() == 1 ? codecs.sharding() : nullptr;
}

Dims clipped(Dims shape, const Dims& bounds) {
  for (std::size_t axis = 0; axis < shape.size(); ++axis)
    shape[axis] = std::min(shape[axis], bounds[axis]);
  return shape;
}

double volume(const Dims& shape) { return volume(shape, shape); }

double volume(const Dims& shape, const Dims& bounds) {
  constexpr double huge = 1e200;
  double result = 1;
  for (std::size_t axis = 0; axis < shape.size(); ++axis)
    result = std::min(huge, result * static_cast<double>(std::min(shape[axis], bounds[axis])));
  return result;
}

void for_each_stored_box(const ArrayState& array, const Job& job, BoxVisitor visit) {
  visit_stored(array, job, [&](const Region& box, std::uint64_t /*size*/) { visit(box); });
}

bool can_list_chunks(const ArrayState& array) {
  return array.keyed == nullptr || array.node->chunk_location().store->traits().listable;
}

double Footprint::bytes_in(const Dims& shape) const {
  return volume(shape) * fixed_bytes + text_in(shape);
}

double Footprint::text_in(const Dims& shape) const {
  return strings && volume(shape) != 0 ? strings->most_in(shape) : 0;
}

StoredValues survey_array(const ArrayState& array, const Job& job) {
  const ArrayMetadata& metadata = array.metadata;
  const auto size = static_cast<double>(metadata.type().size());
  StoredValues survey{
      .elements = volume(metadata.shape), .element_bytes = size, .footprint = {size}};
  if (survey.elements == 0) return survey;
  if (!can_list_chunks(array)) {
    require_few_keys(array);
    survey.is_listed = false;
    survey.stored_elements = survey.elements;
    return survey;
  }
  visit_stored(array, job, [&](const Region& box, std::uint64_t stored_size) {
    survey.stored_elements += volume(box.count);
    // The order of the listing must not matter: every process has to find the same.
    survey.digest += digest_of(
        {reinterpret_cast<const char*>(box.start.begin()), box.start.size() * sizeof(std::int64_t)},
        stored_size);
  });
  return survey;
}

StoredValues survey_with_sizes(const Array& array, const std::stop_token& stop,
                               std::uint64_t memory_bytes) {
  const auto state = Access::of(array).state();
  StoredValues survey = survey_array(*state, Access::of(array).job(*state, stop));
  if (!state->metadata.type().is_variable_length() || survey.elements == 0) return survey;
  Footprint& footprint = survey.footprint;
  footprint.strings = std::make_shared<const StringSizes>(array, stop, memory_bytes);
  footprint.fixed_bytes += sizeof(std::string_view);
  if (const Fill& fill = state->metadata.fill(); fill.is_usable() && survey.may_lack_chunks())
    footprint.fixed_bytes += static_cast<double>(fill.bytes().size());
  survey.element_bytes =
      footprint.fixed_bytes + footprint.strings->total() / std::max(survey.stored_elements, 1.0);
  return survey;
}

double coding_bytes(const CodecChain& codecs, const Dims& shape, const Footprint& footprint) {
  if (const Sharding* sharding = codecs.sharding()) {
    return 2 * footprint.bytes_in(shape) +
           coding_bytes(sharding->inner_codecs(), sharding->inner_shape(), footprint);
  }
  // A codec's input and output, and in a longer chain what the first one was given.
  return (codecs.descriptions().size() > 2 ? 3 : 2) * footprint.bytes_in(shape);
}

ReadCost read_cost(const ArrayMetadata& array, const Footprint& footprint) {
  const CodecChain* leaf = array.codecs.get();
  ReadCost cost{decoded_unit(array)};
  if (const Sharding* sharding = leaf->sharding()) {
    const Dims shard = leaf->serialized_shape(array.grid.largest_chunk());
    cost.scratch_bytes = static_cast<double>(sharding->index_read(shard).length);
  }
  while (leaf->sharding() != nullptr && leaf->permutation() && !leaf->has_bytes_codecs())
    leaf = &leaf->sharding()->inner_codecs();
  double coding = coding_bytes(*leaf, cost.unit, footprint);
  const std::size_t rank = array.shape.size();
  if (leaf == array.codecs.get() && leaf->plain_swap_width() && !leaf->has_bytes_codecs() &&
      leaf->permutation() == identity_permutation(rank) && rank != 0) {
    // Of an uncompressed chunk only the rows that are wanted are read, a few at a time.
    constexpr double slab_bytes = 256 << 10;
    double room = slab_bytes / footprint.fixed_bytes;
    for (std::size_t axis = rank; axis-- > 0;) {
      const double length = std::clamp(room, 1.0, static_cast<double>(cost.unit[axis]));
      cost.unit[axis] = static_cast<std::int64_t>(length);
      room /= length;
    }
    coding = std::min(coding, 2 * slab_bytes);
  }
  // Strings decompress to a size that is not known ahead: through a window, into growing buffers.
  constexpr double most_for_growth = 4 << 20;
  cost.state_bytes = std::min(3 * footprint.text_in(cost.unit), most_for_growth);
  cost.scratch_bytes += coding + cost.state_bytes;
  return cost;
}

ReadCost read_cost(const ArrayState& array, const Footprint& footprint) {
  const auto* composed = ComposedSource::of(*array.chunks);
  if (composed == nullptr) return read_cost(array.metadata, footprint);
  const Dims unit = composed->read_unit();
  return {unit, composed->scratch_bytes() + 3 * footprint.text_in(unit)};
}

}  // namespace omnizarr
