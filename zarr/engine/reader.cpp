#include "zarr/engine/reader.hpp"

#include "codecs/sharding.hpp"
#include "core/blob.hpp"
#include "core/text.hpp"
#include "zarr/engine/delivery.hpp"
#include "zarr/engine/plain_reader.hpp"
#include "zarr/engine/range_merging.hpp"

namespace omnizarr {
namespace {

/// Adds up what is read of a blob, to be counted at once.
class CountingBlob final : public Blob {
 public:
  CountingBlob(const Blob* blob, Counters* counters) : blob_(blob), counters_(counters) {}
  CountingBlob(const CountingBlob&) = delete;
  CountingBlob& operator=(const CountingBlob&) = delete;
  ~CountingBlob() override {
    if (counters_ != nullptr && blob_ != nullptr) counters_->bytes_fetched.add(fetched_.value());
  }

  std::uint64_t size() const override { return blob_->size(); }
  std::string version() const override { return blob_->version(); }
  void read_into(std::uint64_t offset, std::span<std::byte> out) const override {
    blob_->read_into(offset, out);
    fetched_.add(out.size());
  }
  Bytes read(std::uint64_t offset, std::uint64_t length) const override {
    Bytes bytes = blob_->read(offset, length);
    fetched_.add(length);
    return bytes;
  }

 private:
  const Blob* blob_;
  Counters* counters_;
  mutable Counter fetched_;
};

Bytes read_whole(const Blob& blob, const CodecChain& codecs, const Dims& shape) {
  // Padding and long headers are allowed for; a file of any size is not.
  if (const SizeBound bound = codecs.encoded_size(shape); blob.size() > bound.compressed().max) {
    require_decoded_size(blob.size(), bound);
  }
  return blob.read(0, blob.size());
}

/// The chunk as one that was cut to the array's bounds, if it is exactly that.
std::optional<Block> decode_cut(const CodecChain& codecs, const Bytes& encoded, const Dims& cut,
                                const ChunkContext& chunk) {
  try {
    return codecs.decode(encoded, cut, chunk);
  } catch (const Error&) {
    return std::nullopt;
  }
}

Block decode_unsharded(const CodecChain& codecs, const Blob& blob, const Dims& shape,
                       const Dims& cut, const ChunkContext& chunk, std::span<std::byte> target) {
  const Bytes encoded = read_whole(blob, codecs, shape);
  const ComputeSlot slot;
  try {
    return codecs.decode(encoded, shape, chunk, target);
  } catch (const Error& error) {
    if (error.code() != Errc::corrupt_data || !error.key().empty()) throw;
    const bool is_edge = cut != shape && checked_product(cut) != 0;
    if (const auto block = is_edge ? decode_cut(codecs, encoded, cut, chunk) : std::nullopt) {
      chunk.tolerate(
          QuirkId::short_edge_chunk,
          fmt::format("the chunk has the shape {}, expected {}", to_string(cut), to_string(shape)));
      const ArraySpec& elements = codecs.elements();
      return block->padded(
          shape, elements.fill.is_usable() ? elements.fill : Fill::unstated(elements.type),
          element_size(elements.type));
    }
    const auto content = encoded.empty() ? std::nullopt : recognize_content(encoded.text());
    if (!content) throw;
    fail(Errc::corrupt_data, "found {} in place of the chunk ({})", *content, error.cause());
  }
}

/// Whether an inner chunk is better read in ranges of its own than whole with its neighbours. A
/// small one saves less that way than the further request costs.
bool is_read_in_part(const CodecChain& codecs, const ChunkPiece& inner) {
  constexpr std::int64_t largest_merged = std::int64_t{128} << 10;
  return first_range_of(codecs, inner) &&
         product(inner.shape, codecs.elements().type.size()) > largest_merged;
}

/// `piece` is of the shard as the sharding codec sees it.
void read_shard(const Sharding& sharding, const std::shared_ptr<const Blob>& shard,
                const ChunkPiece& piece, const Output& out, const ChunkContext& chunk,
                const Job& job) {
  for_each_inner_chunk(
      sharding, sharding.read_index(*shard, piece.shape, chunk), shard, piece, chunk, job,
      [&](const ChunkPiece& inner) { return !is_read_in_part(sharding.inner_codecs(), inner); },
      [&](const ChunkPiece& inner, const std::shared_ptr<const Blob>& blob) {
        read_chunk(sharding.inner_codecs(), blob, inner, out.part_for(inner), chunk, job);
      });
}

/// For a shard behind an array codec that needs all of it at once.
Block decode_sharded(const CodecChain& codecs, const std::shared_ptr<const Blob>& blob,
                     const Dims& shape, const ChunkContext& chunk, const Job& job) {
  const Dims serialized = codecs.serialized_shape(shape);
  const DataType& type = codecs.serialized_elements().type;
  const Elements elements(type, serialized);
  read_shard(*codecs.sharding(), unwrap_shard(codecs, blob, shape, chunk),
             ChunkPiece::whole(serialized), {elements.view(), type}, chunk, job);
  return codecs.decode_array(elements.block(), shape, chunk);
}

/// The output itself, if the chunk's serialized bytes are exactly what belongs there.
std::span<std::byte> direct_target(const CodecChain& codecs, const ChunkPiece& piece,
                                   const Output& out) {
  const std::optional<Dims>& order = codecs.permutation();
  const DataType& type = codecs.elements().type;
  if (!order || codecs.plain_swap_width() != 0 || piece.region.count != piece.shape ||
      out.type != type || !out.view.permuted(*order).is_packed(type.size())) {
    return {};
  }
  return {out.view.data, static_cast<std::size_t>(product(piece.shape, type.size()))};
}

/// Where there are too few layers of chunks to keep the threads apart, they would all fault on the
/// same fresh huge page of the output, and the kernel zero it for each. So each takes its own
/// first.
void touch_shared_pages(const ChunkGrid& grid, const Region& region, const Output& out,
                        const Job& job) {
  constexpr std::int64_t huge_page = std::int64_t{2} << 20;
  const std::int64_t threads = job.scheduler.threads();
  if (threads == 1 || out.type.is_variable_length() || !out.view.is_packed(out.type.size())) return;
  const std::int64_t pages = product(out.view.shape, out.type.size()) / huge_page;
  if (pages < 8 || region.count.size() < 2) return;
  std::size_t axis = 0;
  while (axis + 1 < region.count.size() && region.count[axis] == 1) ++axis;
  const std::int64_t last = region.start[axis] + (region.count[axis] - 1) * region.step[axis];
  if (grid.axes[axis].chunk_of(last) - grid.axes[axis].chunk_of(region.start[axis]) + 1 >= threads)
    return;
  job.scheduler.parallel_for(static_cast<std::uint64_t>(pages), [&](std::uint64_t page) {
    job.check_stop();
    out.view.data[page * huge_page] = std::byte{};
  });
}

}  // namespace

std::shared_ptr<const Blob> unwrap_shard(const CodecChain& codecs, std::shared_ptr<const Blob> blob,
                                         const Dims& shape, const ChunkContext& chunk) {
  if (!codecs.has_bytes_codecs()) return blob;
  return Blob::of(
      codecs.decode_bytes(read_whole(*blob, codecs, shape), codecs.serialized_size(shape), chunk));
}

Block decode_chunk(const CodecChain& codecs, const std::shared_ptr<const Blob>& blob,
                   const Dims& shape, const Dims& cut, const ChunkContext& chunk, const Job& job,
                   std::span<std::byte> target) {
  if (codecs.sharding() != nullptr) return decode_sharded(codecs, blob, shape, chunk, job);
  job.count_decoded(shape, codecs.elements().type);
  return decode_unsharded(codecs, *blob, shape, cut, chunk, target);
}

void for_each_inner_chunk(
    const Sharding& sharding, const ShardIndex& index, const std::shared_ptr<const Blob>& shard,
    const ChunkPiece& piece, const ChunkContext& chunk, const Job& job,
    FunctionRef<bool(const ChunkPiece&)> will_read,
    FunctionRef<void(const ChunkPiece&, const std::shared_ptr<const Blob>&)> visit) {
  const Dims counts = sharding.inner_counts(piece.shape);
  const ChunkWalk walk(sharding.inner_grid(), piece.cut, piece.region);
  const auto range_of = [&](const ChunkPiece& inner) {
    return in_inner_chunk(inner.index,
                          [&] { return index.find(ravel(inner.index, counts), chunk); });
  };
  const auto visit_with = [&](const ChunkPiece& inner, const std::shared_ptr<const Blob>& blob) {
    job.check_stop();
    in_inner_chunk(inner.index, [&] { visit(inner, blob); });
  };
  const auto visit_unfetched = [&](std::uint64_t position) {
    const ChunkPiece inner = walk[position];
    const std::optional<ByteRange> range = range_of(inner);
    visit_with(inner, range ? slice_of(shard, range->offset, range->length) : nullptr);
  };
  if (!job.has_latency || walk.size() == 1)
    return job.scheduler.parallel_for(walk.size(), visit_unfetched);

  std::vector<WantedRange> wanted;
  std::vector<std::uint64_t> others;
  for (std::uint64_t position = 0; position < walk.size(); ++position) {
    const ChunkPiece inner = walk[position];
    const std::optional<ByteRange> range = range_of(inner);
    if (!range) {
      visit_with(inner, nullptr);
    } else if (will_read(inner)) {
      wanted.push_back({*range, position});
    } else {
      others.push_back(position);
    }
  }
  read_merged(shard, std::move(wanted), job.scheduler,
              [&](std::uint64_t position, const std::shared_ptr<const Blob>& blob) {
                visit_with(walk[position], blob);
              });
  job.scheduler.parallel_for(others.size(), [&](std::uint64_t i) { visit_unfetched(others[i]); });
}

ChunkGrid read_chunk_grid(const ArrayMetadata& array) {
  const bool has_inner_chunks = array.codecs->sharding() != nullptr && array.codecs->permutation();
  return has_inner_chunks ? ChunkGrid::regular(array.read_chunk_shape()) : array.grid;
}

FirstRead first_read(const CodecChain& codecs, const ChunkPiece& piece) {
  if (codecs.has_bytes_codecs()) return {};
  if (codecs.sharding() == nullptr) return first_range_of(codecs, piece).value_or(FirstRead());
  return codecs.sharding()->index_read(codecs.serialized_shape(piece.shape));
}

void read_chunk(const CodecChain& codecs, const std::shared_ptr<const Blob>& blob,
                const ChunkPiece& piece, const Output& out, const ChunkContext& chunk,
                const Job& job) {
  const ArraySpec& elements = codecs.elements();
  if (!blob)
    return deliver({ConstView::repeated(elements.fill.element(), out.view.shape)}, elements.type,
                   out);

  if (const std::optional<Dims>& order = codecs.permutation();
      order && codecs.sharding() != nullptr) {
    return read_shard(*codecs.sharding(), unwrap_shard(codecs, blob, piece.shape, chunk),
                      piece.permuted(*order),
                      {out.view.permuted(*order), out.type, out.cast, out.string_sink}, chunk, job);
  }
  if (read_plain_chunk(codecs, *blob, piece, out, chunk, job)) return;
  const std::span<std::byte> target = direct_target(codecs, piece, out);
  Block block = decode_chunk(codecs, blob, piece.shape, piece.cut, chunk, job, target);
  if (block.view.data == target.data()) return;
  // A codec may have returned a part of the target, which must not be copied onto itself.
  if (!target.empty() && !block.owner)
    block = Block::packed(owned(block.to_packed(out.type.size())), piece.shape, out.type.size());
  block.view = block.view.select(piece.region);
  deliver(block, elements.type, out);
}

bool read_stored_chunk(const ArrayMetadata& array, const ChunkSource& chunks,
                       const ChunkPiece& piece, const Output& out, const Job& job) {
  constexpr int most_attempts = 8;
  for (int attempt = 1;; ++attempt) {
    job.check_stop();
    const StoredChunk stored = chunks.open(
        piece.index, job.has_latency ? first_read(*array.codecs, piece) : FirstRead(), job.quirks);
    const CountingBlob counting(stored.blob.get(), job.counters);
    try {
      read_chunk(stored.codecs != nullptr ? *stored.codecs : *array.codecs,
                 stored.blob ? borrowed(counting) : nullptr, piece, out,
                 {&job.quirks, stored.place}, job);
      return stored.blob != nullptr;
    } catch (const Error& error) {
      if (error.code() != Errc::conflict || attempt == most_attempts)
        throw at_key(error, stored.place);
    }
  }
}

void read_region(const ArrayMetadata& array, const ChunkSource& chunks, const Region& region,
                 const Output& out, const Job& job) {
  const ChunkWalk walk(array.grid, array.shape, region);
  touch_shared_pages(array.grid, region, out, job);
  job.scheduler.parallel_for(walk.size(), [&](std::uint64_t position) {
    const ChunkPiece piece = walk[position];
    read_stored_chunk(array, chunks, piece, out.part_for(piece), job);
  });
}

}  // namespace omnizarr
