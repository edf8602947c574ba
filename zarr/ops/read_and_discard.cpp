// Decoding a whole array only to learn whether it can be read.
#include "omnizarr/tiles.hpp"
#include "zarr/engine/reader.hpp"
#include "zarr/ops/common/sparse_boxes.hpp"

namespace omnizarr {
namespace {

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
    const std::optional<SparseBoxes> boxes = SparseBoxes::of(*state, job);
    if (!boxes) return decode_box(array, *state, Region::whole(state->metadata.shape), job);

    // The absent chunks all read as the fill value, and this throws if it is not usable.
    state->metadata.fill().element();
    job.scheduler.parallel_for(
        boxes->size(), [&](std::uint64_t i) { decode_box(array, *state, (*boxes)[i], job); });
  });
}

}  // namespace omnizarr
