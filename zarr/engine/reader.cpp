#include "zarr/engine/reader.hpp"

#include "core/blob.hpp"
#include "core/text.hpp"
#include "zarr/engine/fetch.hpp"
#include "zarr/engine/plain_reader.hpp"
#include "zarr/engine/range_merging.hpp"
#include "zarr/engine/read_cache.hpp"
#include "zarr/engine/read_plan.hpp"

namespace omnizarr {
namespace {

Bytes read_whole(const EncodedChunk& encoded) {
  const Blob& blob = *encoded.blob;
  // The bound leaves room for padding and long headers, but keeps a huge file out of memory.
  const SizeBound bound = encoded.codecs.encoded_size(encoded.shape);
  if (blob.size() > bound.compressed().max) require_decoded_size(blob.size(), bound);
  return blob.read(0, blob.size());
}

/// Decodes an edge chunk that was stored without its overhang. Returns nothing if it is not one.
std::optional<Block> decode_cut(const CodecChain& codecs, const Bytes& encoded, const Dims& cut,
                                const ChunkContext& chunk) {
  try {
    return codecs.decode(encoded, cut, chunk);
  } catch (const Error&) {
    return std::nullopt;
  }
}

Block decode_unsharded(const EncodedChunk& stored, const ChunkContext& chunk,
                       std::span<std::byte> target) {
  const auto& [codecs, blob, shape, cut] = stored;
  const Bytes encoded = read_whole(stored);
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

/// Whether an inner chunk is better read in ranges of its own than whole with its neighbours. For
/// a small chunk, the extra request costs more than it saves.
bool is_read_in_part(const CodecChain& codecs, const ChunkPiece& inner) {
  constexpr std::int64_t largest_merged = std::int64_t{128} << 10;
  return first_range_of(codecs, inner) &&
         product(inner.shape, codecs.elements().type.size()) > largest_merged;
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

/// One attempt to read one stored chunk or shard.
struct ChunkReader {
  const ChunkContext& chunk;
  const Job& job;
  ProgressShare* progress = nullptr;
  /// Null if the stored chunk is read without the cache. A read with no output always has it.
  const CachedParts* cached = nullptr;
  /// If not null, it counts the chunks that the cache does not supply.
  Counter* misses = nullptr;

  void read(const CodecChain& codecs, const BlobPtr& blob, const ChunkRead& wanted,
            const PartPath& path) const {
    const EncodedChunk encoded{codecs, blob, wanted.piece.shape, wanted.piece.cut};
    if (blob && has_separate_inner_chunks(codecs)) {
      read_shard(encoded, wanted.permuted(*codecs.permutation()), path);
    } else if (wanted.out) {
      deliver_piece(encoded, wanted.piece, *wanted.out, path);
      if (progress != nullptr) progress->add(wanted.piece.region.count);
    } else if (blob) {
      cached->preload(path, encoded);
    }
  }

  /// `wanted` refers to the shard as the sharding codec sees it.
  void read_shard(const EncodedChunk& encoded, const ChunkRead& wanted,
                  const PartPath& path) const {
    const auto kept = cached != nullptr ? cached->get(path, encoded) : nullptr;
    const OpenShard shard = kept ? *kept->shard : open_shard(encoded, chunk);
    const BlobPtr& data = shard.data(encoded.blob);
    const Sharding& sharding = *encoded.codecs.sharding();
    const CodecChain& codecs = sharding.inner_codecs();
    const Dims counts = sharding.inner_counts(wanted.piece.shape);
    const ReadPlan plan(sharding.inner_grid(), wanted.piece.cut, wanted.piece.region, wanted.out);

    const auto range_of = [&](const ChunkRead& inner) {
      const Dims& index = inner.piece.index;
      return in_inner_chunk(index, [&] { return shard.index.find(ravel(index, counts), chunk); });
    };
    const auto path_of = [&](const ChunkRead& inner) {
      PartPath longer = path;
      if (cached != nullptr) longer.push_back(ravel(inner.piece.index, counts));
      return longer;
    };
    const auto read_inner = [&](const ChunkRead& inner, const BlobPtr& blob) {
      job.check_stop();
      in_inner_chunk(inner.piece.index, [&] { read(codecs, blob, inner, path_of(inner)); });
    };
    const auto read_alone = [&](std::uint64_t position) {
      const ChunkRead inner = plan[position];
      const std::optional<ByteRange> range = range_of(inner);
      read_inner(inner, range ? slice_of(data, range->offset, range->length) : nullptr);
    };
    if (!job.has_latency || plan.size() == 1)
      return job.scheduler.parallel_for(plan.size(), read_alone);

    // From a slow store, the inner chunks whose bytes are all needed are fetched together.
    std::vector<WantedRange> together;
    std::vector<std::uint64_t> alone;
    for (std::uint64_t position = 0; position < plan.size(); ++position) {
      const ChunkRead inner = plan[position];
      if (const std::optional<ByteRange> range = range_of(inner); !range) {
        read_inner(inner, nullptr);
      } else if (cached != nullptr ? cached->has(path_of(inner))
                                   : is_read_in_part(codecs, inner.piece)) {
        alone.push_back(position);
      } else {
        together.push_back({*range, position});
      }
    }
    read_merged(data, std::move(together), job, [&](std::uint64_t position, const BlobPtr& blob) {
      read_inner(plan[position], blob);
    });
    job.scheduler.parallel_for(alone.size(), [&](std::uint64_t i) { read_alone(alone[i]); });
  }

  void deliver_piece(const EncodedChunk& encoded, const ChunkPiece& piece, const Output& out,
                     const PartPath& path) const {
    const ArraySpec& elements = encoded.codecs.elements();
    const auto deliver_from = [&](const Block& whole) {
      // A StringSink copies the text of a block that has an owner, and only borrows a fill value.
      deliver({whole.view.select(piece.region), whole.swap_width, whole.owner}, elements.type, out);
    };
    if (!encoded.blob)
      return deliver_from({ConstView::repeated(elements.fill.element(), piece.shape)});
    if (const auto kept = cached != nullptr ? cached->get(path, encoded) : nullptr)
      return deliver_from(kept->block);

    if (misses != nullptr) misses->add();
    if (read_plain_chunk(encoded.codecs, *encoded.blob, piece, out, chunk, job)) return;
    const std::span<std::byte> target = direct_target(encoded.codecs, piece, out);
    Block block = decode_chunk(encoded, chunk, job, target);
    if (block.view.data == target.data()) return;
    // A codec may have returned a part of the target, which must not be copied onto itself.
    if (!target.empty() && !block.owner)
      block = Block::packed(owned(block.to_packed(out.type.size())), piece.shape, out.type.size());
    deliver_from(block);
  }
};

/// If there are too few layers of chunks to keep the threads apart, they would all fault on the
/// same fresh huge page of the output, and the kernel would zero it for each of them. So the
/// threads first share out the pages and touch them.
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

FirstRead PlannedChunk::first_read() const {
  return omnizarr::first_read(*array_.codecs, wanted_.piece);
}

void PlannedChunk::read(const BlobPtr& blob, std::string_view place, const CodecChain* codecs,
                        const CachedParts* cached) {
  const ChunkContext chunk{&job_.quirks, place};
  const ChunkReader reader{chunk, job_, &progress_, cached, misses_};
  progress_.start_attempt();
  with_key(place,
           [&] { reader.read(codecs != nullptr ? *codecs : *array_.codecs, blob, wanted_, {}); });
}

bool PlannedChunk::absorb(const Error&) { return false; }

void read_region(const ArrayMetadata& array, const ChunkSource& chunks, const Region& region,
                 const Output& out, const Job& job, const ReadCache* cache) {
  const ReadPlan plan(array.grid, array.shape, region, out);
  if (job.progress != nullptr) job.progress->start(region.count, array.type().size());
  touch_shared_pages(array.grid, region, out, job);
  run_plan(array, chunks, plan, job, cache);
  if (job.progress != nullptr) job.progress->finish();
}

void read_chunk(const CodecChain& codecs, const BlobPtr& blob, const ChunkPiece& piece,
                const Output& out, const ChunkContext& chunk, const Job& job) {
  ChunkReader{chunk, job}.read(codecs, blob, {piece, out}, {});
}

Block decode_chunk(const EncodedChunk& encoded, const ChunkContext& chunk, const Job& job,
                   std::span<std::byte> target) {
  const CodecChain& codecs = encoded.codecs;
  if (codecs.sharding() == nullptr) {
    job.count_decoded(encoded.shape, codecs.elements().type);
    return decode_unsharded(encoded, chunk, target);
  }
  const DataType& type = codecs.serialized_elements().type;
  const Elements elements(type, codecs.serialized_shape(encoded.shape));
  const ChunkRead whole{ChunkPiece::whole(elements.view().shape), Output{elements.view(), type}};
  ChunkReader{chunk, job}.read_shard(encoded, whole, {});
  return codecs.decode_array(elements.block(), encoded.shape, chunk);
}

OpenShard open_shard(const EncodedChunk& encoded, const ChunkContext& chunk) {
  const auto& [codecs, blob, shape, cut] = encoded;
  BlobPtr unwrapped;
  if (codecs.has_bytes_codecs())
    unwrapped =
        Blob::of(codecs.decode_bytes(read_whole(encoded), codecs.serialized_size(shape), chunk));
  return {codecs.sharding()->read_index(unwrapped ? *unwrapped : *blob,
                                        codecs.serialized_shape(shape), chunk),
          unwrapped};
}

ChunkGrid read_chunk_grid(const ArrayMetadata& array) {
  return has_separate_inner_chunks(*array.codecs) ? ChunkGrid::regular(array.read_chunk_shape())
                                                  : array.grid;
}

FirstRead first_read(const CodecChain& codecs, const ChunkPiece& piece) {
  if (codecs.has_bytes_codecs()) return {};
  if (codecs.sharding() == nullptr) return first_range_of(codecs, piece).value_or(FirstRead());
  return codecs.sharding()->index_read(codecs.serialized_shape(piece.shape));
}

}  // namespace omnizarr
