// Decoding a whole array only to learn whether it can be read.
#include "omnizarr/tiles.hpp"
#include "zarr/engine/reader.hpp"
#include "zarr/ops/common/survey.hpp"

namespace omnizarr {
namespace {

class ArrayChecker {
 public:
  explicit ArrayChecker(const Array& array)
      : array_(array), state_(Access::of(array).state()), job_(Access::of(array).job(*state_)) {}

  void check() const {
    if (!is_worth_listing() || !is_sparse()) return check_box(Region::whole(metadata().shape));
    // The absent chunks all read as the fill value, and this throws if it is not usable.
    metadata().fill().element();
    std::vector<Shape> boxes;
    for_each_stored_box(*state_, job_, [&](const Region& box) {
      boxes.push_back(to_shape(box.start));
      boxes.push_back(to_shape(box.count));
    });
    job_.scheduler.parallel_for(boxes.size() / 2, [&](std::uint64_t i) {
      check_box(Region::box(to_dims(boxes[2 * i]), to_dims(boxes[2 * i + 1])));
    });
  }

 private:
  const ArrayMetadata& metadata() const { return state_->metadata; }

  bool is_worth_listing() const {
    constexpr double few_chunks = 256;
    constexpr double few_bytes = 64 << 20;
    const Dims& shape = metadata().shape;
    return volume(read_chunk_grid(metadata()).chunk_counts(shape)) > few_chunks ||
           volume(shape) * static_cast<double>(metadata().type().size()) > few_bytes;
  }

  bool is_sparse() const {
    try {
      return survey_array(*state_, job_).is_sparse();
    } catch (const Error& error) {
      // A bucket may allow reading and not listing.
      if (error.detail() == ErrorDetail::access_denied) return false;
      throw;
    }
  }

  void check_box(const Region& box) const {
    for_each_tile(array_, selection_of(box), [&](const Tile& tile) { check_tile(tile); });
  }

  void check_tile(const Tile& tile) const {
    const Region region = ResolvedSelection(tile.selection, metadata().shape).region();
    const StringSink discard = [](const Block& /*strings*/, const View& /*place*/) {};
    const Elements elements(metadata().type(), region.count);
    read_region(metadata(), *state_->chunks, region,
                {elements.view(), metadata().type(), Cast::none, &discard}, job_);
  }

  const Array& array_;
  const std::shared_ptr<const ArrayState> state_;
  const Job job_;
};

}  // namespace

void read_and_discard(const Array& array) {
  with_key(array.path(), [&] { ArrayChecker(array).check(); });
}

}  // namespace omnizarr
