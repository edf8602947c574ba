#include "zarr/engine/plain_reader.hpp"

#include "codecs/streaming.hpp"
#include "core/gather.hpp"

namespace omnizarr {
namespace {

constexpr std::int64_t scratch_bytes = std::int64_t{256} << 10;
/// Reading across a wider gap between rows costs more than another call.
constexpr std::int64_t largest_row_gap = std::int64_t{16} << 10;
/// A request to a store with latency costs about as much as transferring this many bytes.
constexpr std::int64_t request_cost = std::int64_t{64} << 10;
constexpr std::uint64_t smallest_streamed = std::uint64_t{128} << 10;
/// A single large chunk is shared among threads in pieces of this size.
constexpr std::int64_t direct_bytes = std::int64_t{8} << 20;

/// Cuts the selected elements of a chunk into slabs that each span at most `limit` stored bytes: a
/// single position along the leading axes, a few along the next, and all along the rest.
class Slabs {
 public:
  Slabs(const Dims& count, const Dims& strides, std::int64_t element, std::int64_t limit,
        std::int64_t largest_gap)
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

/// Where the selected elements lie in the serialized chunk.
struct Layout {
  Layout(const Dims& order, const ChunkPiece& piece, std::size_t element_size)
      : element(static_cast<std::int64_t>(element_size)),
        region(piece.region.permuted(order)),
        strides(packed_strides(permuted(piece.shape, order), element_size)),
        first(dot(region.start, strides)),
        // A transposing copy needs a good many rows at once to fill whole cache lines.
        slab_bytes(order == identity_permutation(order.size()) ? scratch_bytes : direct_bytes) {
    for (std::size_t axis = 0; axis < strides.size(); ++axis) {
      if (region.count[axis] > 1) strides[axis] *= region.step[axis];
    }
  }

  std::uint64_t offset_of(const Region& slab) const {
    return static_cast<std::uint64_t>(first + dot(slab.start, strides));
  }
  /// The bytes from the first of `count` elements to the end of the last.
  std::size_t span_of(const Dims& count) const {
    return static_cast<std::size_t>(dot(count, strides) - dot(Dims(count.size(), 1), strides) +
                                    element);
  }

  Slabs slabs(std::int64_t limit) const {
    return {region.count, strides, element, limit, largest_row_gap};
  }
  /// The slabs that are each worth a request to a store with latency.
  Slabs requests() const { return {region.count, strides, element, direct_bytes, request_cost}; }

  /// What it costs to read the elements of an uncompressed chunk, as a number of bytes.
  double cost(bool has_latency) const {
    const Slabs calls = has_latency ? requests() : slabs(slab_bytes);
    return static_cast<double>(calls.size()) *
           static_cast<double>(span_of(calls[0].count) +
                               (has_latency ? request_cost : largest_row_gap));
  }

  std::int64_t element;
  Region region;
  Dims strides;
  std::int64_t first;
  std::int64_t slab_bytes;
};

bool is_uncompressed(const CodecChain& codecs) {
  return codecs.permutation() && codecs.plain_swap_width() && !codecs.has_bytes_codecs();
}

bool is_worth_streaming(const CodecChain& codecs, const Blob& blob, std::uint64_t size) {
  return size > smallest_streamed && codecs.can_stream() && blob.size() <= 2 * size;
}

/// Calls `read` with a stream of the chunk's serialized bytes. Returns false if the chunk is
/// to be decoded whole instead.
bool read_streamed(const CodecChain& codecs, const Blob& blob, const Dims& shape,
                   const ChunkContext& chunk, const Job& job,
                   FunctionRef<void(ForwardReader&)> read) {
  const DataType& type = codecs.elements().type;
  const Bytes encoded = blob.read(0, blob.size());
  const ComputeSlot slot;
  try {
    const std::unique_ptr<ForwardReader> reader =
        codecs.open_stream(encoded, static_cast<std::uint64_t>(product(shape, type.size())), chunk);
    if (!reader) return false;
    read(*reader);
    reader->finish();
    job.count_decoded(shape, type);
    return true;
  } catch (const Error& error) {
    // Decoding the chunk whole then names the fault, or finds the quirk that explains it.
    if (error.code() != Errc::corrupt_data) throw;
    return false;
  }
}

}  // namespace

std::optional<FirstRead> first_range_of(const CodecChain& codecs, const ChunkPiece& piece) {
  if (!is_uncompressed(codecs) || product(piece.region.count) == 0) return std::nullopt;
  const std::size_t element = codecs.elements().type.size();
  const Layout layout(*codecs.permutation(), piece, element);
  const Slabs requests = layout.requests();
  const Region first = requests[0];
  const std::uint64_t length = layout.span_of(first.count);
  // The first request is made in any case. The ranges must save a quarter of the chunk.
  const auto affordable =
      static_cast<std::uint64_t>(product(piece.shape, element) / 4 * 3 + request_cost);
  if (requests.size() > affordable / (length + request_cost)) return std::nullopt;
  return FirstRead{FirstRead::Part::head, length, layout.offset_of(first)};
}

std::optional<FirstRead> first_range_of(const CodecChain& codecs, const ChunkRead& wanted) {
  const std::vector<ChunkRead> boxes = separate_boxes(codecs, wanted, true);
  return first_range_of(codecs, boxes.empty() ? wanted.piece : boxes.front().piece);
}

std::vector<ChunkRead> separate_boxes(const CodecChain& codecs, const ChunkRead& wanted,
                                      bool has_latency) {
  if (wanted.is_box() || !is_uncompressed(codecs)) return {};
  const Dims& order = *codecs.permutation();
  const std::size_t element = codecs.elements().type.size();
  double budget = std::min(Layout(order, wanted.piece, element).cost(has_latency),
                           0.75 * static_cast<double>(product(wanted.piece.shape, element)));
  ChunkPiece piece = wanted.piece;
  for (std::size_t i = 0; i < wanted.count; ++i) {
    const Demand demand = wanted[i];
    piece.region = demand.region;
    double entries = 1;
    for (const PickList& list : demand.picks) {
      entries *= static_cast<double>(list.count);
      for (const PickedAxis& picked : list.axes) piece.region.count[picked.axis] = 1;
    }
    budget -= entries * Layout(order, piece, element).cost(has_latency);
    if (budget <= 0) return {};
  }
  std::vector<ChunkRead> boxes;
  for (std::size_t i = 0; i < wanted.count; ++i) {
    const Demand demand = wanted[i];
    for_each_picked_box(demand.picks, demand.out->view, [&](const Dims& start, const View& place) {
      piece.region = {demand.region.start, demand.region.step, place.shape};
      for (std::size_t axis = 0; axis < start.size(); ++axis)
        piece.region.start[axis] += start[axis];
      boxes.push_back({piece, demand.out, {}, demand.item});
      boxes.back().out->view = place;
    });
  }
  return boxes;
}

std::vector<ByteRange> partial_ranges(const CodecChain& codecs, const ChunkRead& wanted) {
  std::vector<ChunkRead> boxes = separate_boxes(codecs, wanted, true);
  if (boxes.empty()) boxes.push_back({wanted.piece});
  std::vector<ByteRange> ranges;
  for (const ChunkRead& box : boxes) {
    if (!first_range_of(codecs, box.piece)) return {};
    const Layout layout(*codecs.permutation(), box.piece, codecs.elements().type.size());
    const Slabs slabs = layout.requests();
    for (std::uint64_t position = 0; position < slabs.size(); ++position) {
      const Region slab = slabs[position];
      ranges.push_back({layout.offset_of(slab), layout.span_of(slab.count)});
    }
  }
  return ranges;
}

bool with_plain_piece(const CodecChain& codecs, const Blob& blob, const ChunkPiece& piece,
                      const ChunkContext& chunk, const Job& job,
                      FunctionRef<void(const Block&)> use) {
  const std::optional<Dims>& order = codecs.permutation();
  const std::optional<std::size_t> swap_width = codecs.plain_swap_width();
  if (!order || !swap_width) return false;
  const DataType& type = codecs.elements().type;
  const auto size = static_cast<std::uint64_t>(product(piece.shape, type.size()));
  const Layout layout(*order, piece, type.size());
  const auto first = static_cast<std::uint64_t>(layout.first);
  const std::size_t span = layout.span_of(layout.region.count);
  const auto use_span = [&](const std::byte* stored) {
    const ConstView serialized{stored, layout.region.count, layout.strides};
    use({serialized.permuted(inverse_permutation(*order)), *swap_width});
  };
  if (codecs.has_bytes_codecs()) {
    // The stream pays off only if it can end early.
    return first + span < size / 8 * 7 && is_worth_streaming(codecs, blob, size) &&
           read_streamed(codecs, blob, piece.shape, chunk, job,
                         [&](ForwardReader& reader) { use_span(reader.read(first, span).data()); });
  }
  if (blob.size() != size || (job.has_latency && !first_range_of(codecs, piece))) return false;
  if (!job.has_latency && static_cast<double>(span) <= 2 * layout.cost(false)) {
    use_span(blob.read(first, span).data());
    return true;
  }
  const Elements elements(type, piece.region.count);
  if (!read_plain_chunk(codecs, blob, piece, {elements.view(), type}, chunk, job)) return false;
  use(elements.block());
  return true;
}

bool read_plain_chunk(const CodecChain& codecs, const Blob& blob, const ChunkPiece& piece,
                      const Output& out, const ChunkContext& chunk, const Job& job) {
  const std::optional<Dims>& order = codecs.permutation();
  const std::optional<std::size_t> swap_width = codecs.plain_swap_width();
  if (!order || !swap_width) return false;
  const DataType& type = codecs.elements().type;
  const auto size = static_cast<std::uint64_t>(product(piece.shape, type.size()));
  const bool is_raw = !codecs.has_bytes_codecs();
  if (job.has_latency && !first_range_of(codecs, piece)) return false;
  if (is_raw ? blob.size() != size : !is_worth_streaming(codecs, blob, size)) return false;
  const Layout layout(*order, piece, type.size());
  const View destination = out.view.permuted(*order);
  const Dims& count = layout.region.count;
  const bool direct = *swap_width == 0 && out.type == type && destination.is_packed(type.size()) &&
                      ConstView{nullptr, count, layout.strides}.is_packed(type.size());
  const Slabs slabs = job.has_latency
                          ? layout.requests()
                          : layout.slabs(direct && is_raw ? direct_bytes : layout.slab_bytes);
  const auto scatter = [&](const Region& slab, const std::byte* stored) {
    deliver({{stored, slab.count, layout.strides}, *swap_width}, type,
            {destination.box(slab.start, slab.count), out.type, out.cast, nullptr, out.field});
  };

  if (is_raw) {
    job.scheduler.parallel_for(slabs.size(), [&](std::uint64_t position) {
      const Region slab = slabs[position];
      if (!direct)
        return scatter(slab, blob.read(layout.offset_of(slab), layout.span_of(slab.count)).data());
      blob.read_into(layout.offset_of(slab),
                     {destination.box(slab.start, slab.count).data, layout.span_of(slab.count)});
    });
    return true;
  }
  // A stream costs a copy, which pays off if much of the chunk is skipped, or if the chunk would
  // not fit the CPU cache.
  const bool is_partial = layout.span_of(count) < size / 8 * 7;
  if (!is_partial && (direct || size <= 8 * static_cast<std::uint64_t>(layout.slab_bytes)))
    return false;
  return read_streamed(codecs, blob, piece.shape, chunk, job, [&](ForwardReader& reader) {
    for (std::uint64_t position = 0; position < slabs.size(); ++position) {
      const Region slab = slabs[position];
      scatter(slab, reader.read(layout.offset_of(slab), layout.span_of(slab.count)).data());
    }
  });
}

}  // namespace omnizarr
