// Decoding a whole array only to learn whether it can be read.
#include "omnizarr/tiles.hpp"
#include "zarr/engine/reader.hpp"
#include "zarr/ops/common/survey.hpp"

namespace omnizarr {
namespace {

bool is_worth_listing(const ArrayMetadata& metadata) {
  constexpr double few_chunks = 256;
  constexpr double few_bytes = 64 << 20;
  return volume(read_chunk_grid(metadata).chunk_counts(metadata.shape)) > few_chunks ||
         volume(metadata.shape) * static_cast<double>(metadata.type().size()) > few_bytes;
}

bool is_known_to_be_sparse(const ArrayState& state, const Job& job) {
  try {
    return survey_array(state, job).is_sparse();
  } catch (const Error& error) {
    // A bucket may allow reading and not listing.
    if (error.detail() == ErrorDetail::access_denied) return false;
    throw;
  }
}

void decode_box(const Array& array, const ArrayState& state, const Region& box, const Job& job) {
  const ArrayMetadata& metadata = state.metadata;
  const StringSink discard = [](const Block& /*strings*/, const View& /*place*/) {};
  for_each_tile(array, selection_of(box), [&](const Tile& tile) {
    const Region region = ResolvedSelection(tile.selection, metadata.shape).region();
    const Elements elements(metadata.type(), region.count);
    read_region(metadata, *state.chunks, region,
                {elements.view(), metadata.type(), Cast::none, &discard}, job);
  });
}

}  // namespace

void read_and_discard(const Array& array) {
  with_key(array.path(), [&] {
    const auto state = Access::of(array).state();
    const Job job = Access::of(array).job(*state);
    if (!is_worth_listing(state->metadata) || !is_known_to_be_sparse(*state, job))
      return decode_box(array, *state, Region::whole(state->metadata.shape), job);

    // The absent chunks all read as the fill value, and this throws if it is not usable.
    state->metadata.fill().element();
    std::vector<Shape> boxes;
    for_each_stored_box(*state, job, [&](const Region& box) {
      boxes.push_back(to_shape(box.start));
      boxes.push_back(to_shape(box.count));
    });
    job.scheduler.parallel_for(boxes.size() / 2, [&](std::uint64_t i) {
      decode_box(array, *state, Region::box(to_dims(boxes[2 * i]), to_dims(boxes[2 * i + 1])), job);
    });
  });
}

}  // namespace omnizarr
