#include "zarr/array/plain_reader.hpp"

#include "zarr/array/delivery.hpp"

namespace omnizarr {
namespace {

constexpr std::int64_t scratch_bytes = std::int64_t{256} << 10;
/// Reading across a wider gap between rows costs more than another call.
constexpr std::int64_t largest_gap = std::int64_t{16} << 10;
/// A single large chunk is shared among threads in pieces of this size.
constexpr std::int64_t direct_bytes = std::int64_t{8} << 20;

/// Cuts the selected elements of a chunk into slabs that each span at most `limit` stored bytes: a
/// single position along the leading axes, a few along the next, and all along the rest.
class Slabs {
 public:
  Slabs(const Dims& count, const Dims& strides, std::int64_t element, std::int64_t limit)
      : count_(count), slab_(count), slabs_(count.size(), 1) {
    std::int64_t span = element;
    bool full = false;
    for (std::size_t axis = count.size(); axis-- > 0;) {
      const std::int64_t fitting = full || span > limit || strides[axis] - span > largest_gap
                                       ? 1
                                       : 1 + (limit - span) / strides[axis];
      slab_[axis] = std::min(count[axis], fitting);
      slabs_[axis] = divide_up(count[axis], slab_[axis]);
      span += (slab_[axis] - 1) * strides[axis];
      full = full || slab_[axis] < count[axis];
    }
  }

  std::uint64_t size() const { return static_cast<std::uint64_t>(product(slabs_)); }

  Region operator[](std::uint64_t position) const {
    Region slab = Region::box(unravel(static_cast<std::int64_t>(position), slabs_), slab_);
    for (std::size_t axis = 0; axis < count_.size(); ++axis) {
      slab.start[axis] *= slab_[axis];
      slab.count[axis] = std::min(slab_[axis], count_[axis] - slab.start[axis]);
    }
    return slab;
  }

 private:
  Dims count_;
  Dims slab_;
  Dims slabs_;
};

std::int64_t dot(const Dims& left, const Dims& right) {
  std::int64_t sum = 0;
  for (std::size_t axis = 0; axis < left.size(); ++axis) sum += left[axis] * right[axis];
  return sum;
}

}  // namespace

bool read_plain_chunk(const CodecChain& codecs, const Blob& blob, const ChunkPiece& piece,
                      const Output& out, const Job& job) {
  const std::optional<Dims>& order = codecs.permutation();
  const std::optional<std::size_t> swap_width = codecs.plain_swap_width();
  const DataType& type = codecs.elements().type;
  if (!order || !swap_width || codecs.has_bytes_codecs() || job.has_latency ||
      blob.size() != static_cast<std::uint64_t>(product(piece.shape, type.size()))) {
    return false;
  }
  const auto element = static_cast<std::int64_t>(type.size());
  const Region region = piece.region.permuted(*order);
  const View destination = out.view.permuted(*order);
  Dims strides = packed_strides(permuted(piece.shape, *order), type.size());
  const std::int64_t first = dot(region.start, strides);
  for (std::size_t axis = 0; axis < strides.size(); ++axis) {
    if (region.count[axis] > 1) strides[axis] *= region.step[axis];
  }
  const bool direct = *swap_width == 0 && out.type == type && destination.is_packed(type.size()) &&
                      ConstView{nullptr, region.count, strides}.is_packed(type.size());
  // A transposing copy needs a good many rows at once to fill whole cache lines.
  const bool transposes = *order != identity_permutation(order->size());
  const Slabs slabs(region.count, strides, element,
                    direct || transposes ? direct_bytes : scratch_bytes);

  job.scheduler.parallel_for(slabs.size(), [&](std::uint64_t position) {
    const Region slab = slabs[position];
    const View to = destination.box(slab.start, slab.count);
    const auto offset = static_cast<std::uint64_t>(first + dot(slab.start, strides));
    const auto length = static_cast<std::size_t>(dot(slab.count, strides) -
                                                 dot(Dims(strides.size(), 1), strides) + element);
    if (direct) return blob.read_into(offset, {to.data, length});
    const Bytes stored = blob.read(offset, length);
    deliver({{stored.data(), slab.count, strides}, *swap_width}, type, {to, out.type, out.cast});
  });
  return true;
}

}  // namespace omnizarr
