#include "zarr/engine/reader.hpp"

#include <atomic>

#include "core/blob.hpp"
#include "core/text.hpp"
#include "zarr/engine/composed_source.hpp"
#include "zarr/engine/fetch.hpp"
#include "zarr/engine/pipeline.hpp"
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
bool is_read_in_part(const CodecChain& codecs, const ChunkRead& inner) {
  constexpr std::int64_t largest_merged = std::int64_t{128} << 10;
  return product(inner.piece.shape, codecs.elements().type.size()) > largest_merged &&
         first_range_of(codecs, inner);
}

/// The ranges that the reader will ask for in a chunk of `size` bytes, which it decodes as a whole.
/// A cache keeps whole chunks.
std::vector<ByteRange> ranges_to_read(const CodecChain& codecs, const ChunkRead& wanted,
                                      std::uint64_t size, bool is_for_cache) {
  const SizeBound bound = codecs.encoded_size(wanted.piece.shape);
  if (size > bound.compressed().max) return {};
  std::vector<ByteRange> ranges;
  if (!is_for_cache && size == bound.max) ranges = partial_ranges(codecs, wanted);
  if (ranges.empty()) ranges.push_back({0, size});
  return ranges;
}

/// The plan for the inner chunks of a shard, with all that it refers to.
struct ShardPlan {
  ShardPlan(const Sharding& sharding, const Dims& shape, const Dims& cut, Demands wanted)
      : codecs(sharding.inner_codecs()),
        counts(sharding.inner_counts(shape)),
        bounds(cut),
        demands(std::move(wanted)),
        plan(only_plan(sharding.inner_grid(), bounds, demands)) {}

  const CodecChain& codecs;
  const Dims counts;
  const Dims bounds;
  const Demands demands;
  const ReadPlan plan;
};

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
  /// Null unless this is a batch, in which a failure ends only the requests that it concerns.
  ChunkFailures* failures = nullptr;
  /// Within a shard, the reader of that shard and the index of the inner chunk.
  const ChunkReader* outer = nullptr;
  const Dims* inner_index = nullptr;
  /// If not null, it receives the reads of a shard's inner chunks; see PlannedChunk::start().
  std::vector<LaterRead>* later = nullptr;

  void read(const CodecChain& codecs, const BlobPtr& blob, const ChunkRead& wanted,
            const PartPath& path) const {
    const EncodedChunk encoded{codecs, blob, wanted.piece.shape, wanted.piece.cut};
    if (blob && has_separate_inner_chunks(codecs)) {
      const Dims& order = *codecs.permutation();
      Demands demands;
      for (std::size_t i = 0; i < wanted.count; ++i) demands.add(wanted[i].permuted(order));
      read_shard(encoded, permuted(encoded.shape, order), permuted(encoded.cut, order), demands,
                 path);
    } else if (!wanted.is_prefetch()) {
      deliver_wanted(encoded, wanted, path);
      for (std::size_t i = 0; progress != nullptr && i < wanted.count; ++i) {
        const Demand demand = wanted[i];
        progress->add(selected_counts(demand.region, demand.picks));
      }
    } else if (blob) {
      cached->preload(path, encoded);
    }
  }

  /// Notes that a request of a batch has failed. If the error must end the attempt, it rethrows it
  /// instead, so the caller is a catch block.
  void fail_item(std::size_t item, Error error) const {
    if (failures == nullptr || ChunkFailures::ends_attempt(error)) throw;
    for (const ChunkReader* level = this; level->outer != nullptr; level = level->outer)
      error = in_step(error, "inner chunk " + to_string(*level->inner_index));
    failures->add(item, at_key(error, chunk.key));
  }

  /// Runs `action` for an inner chunk. In a batch, an error fails the requests that need the chunk.
  void for_inner_chunk(const ChunkRead& inner, FunctionRef<void()> action) const {
    try {
      in_inner_chunk(inner.piece.index, action);
    } catch (const Error& error) {
      for (std::size_t i = 0; i < inner.count; ++i) fail_item(inner[i].item, error);
    }
  }

  /// `shape`, `cut` and `demands` refer to the shard as the sharding codec sees it.
  void read_shard(const EncodedChunk& encoded, const Dims& shape, const Dims& cut,
                  const Demands& demands, const PartPath& path) const {
    const auto kept = cached != nullptr ? cached->get(path, encoded) : nullptr;
    const OpenShard shard = kept ? *kept->shard : open_shard(encoded, chunk);
    const Sharding& sharding = *encoded.codecs.sharding();
    if (later != nullptr && !shard.unwrapped)
      return read_later(std::make_shared<ShardPlan>(sharding, shape, cut, demands), shard.index);
    for_each_plan(sharding.inner_grid(), cut, demands, [&](const ReadPlan& plan) {
      read_inner_chunks(sharding.inner_codecs(), shard.index, shard.data(encoded.blob),
                        sharding.inner_counts(shape), plan, path);
    });
  }

  /// Plans the requests of read_inner_chunks() for an outermost shard, and leaves them to `later`.
  void read_later(const std::shared_ptr<const ShardPlan>& shard, const ShardIndex& index) const {
    const auto add = [&](std::vector<ByteRange> ranges, std::vector<WantedRange> members) {
      later->push_back(
          {std::move(ranges), [*this, shard, inner = std::move(members)](const BlobPtr& data) {
             job.scheduler.parallel_for(inner.size(), [&](std::uint64_t i) {
               read_planned(*shard, inner[i].tag,
                            slice_of(data, inner[i].range.offset, inner[i].range.length));
             });
           }});
    };
    std::vector<WantedRange> together;
    for (std::uint64_t position = 0; position < shard->plan.size(); ++position) {
      job.check_stop();
      const ChunkRead inner = shard->plan[position];
      const std::int64_t number = ravel(inner.piece.index, shard->counts);
      std::optional<ByteRange> range;
      bool is_absent = false;
      for_inner_chunk(inner, [&] {
        range = index.find(number, chunk);
        is_absent = !range;
      });
      if (is_absent) read_planned(*shard, position, nullptr);
      if (!range) continue;
      if (inner.is_prefetch() && !cached->reserve({number})) continue;
      std::vector<ByteRange> ranges;
      if (inner.is_prefetch() || cached == nullptr || !cached->has({number}))
        ranges = ranges_to_read(shard->codecs, inner, range->length, cached != nullptr);
      if (!ranges.empty() && shard->plan.size() > 1 &&
          (cached != nullptr || !is_read_in_part(shard->codecs, inner))) {
        together.push_back({*range, position});
        continue;
      }
      for (ByteRange& part : ranges) part.offset += range->offset;
      add(std::move(ranges), {{*range, position}});
    }
    for (MergedRange& merged : merge_ranges(std::move(together), true))
      add({merged.range}, std::move(merged.members));
  }

  void read_planned(const ShardPlan& shard, std::uint64_t position, const BlobPtr& blob) const {
    job.check_stop();
    const ChunkRead inner = shard.plan[position];
    const Dims& index = inner.piece.index;
    const ChunkReader deeper{chunk, job, progress, cached, misses, failures, this, &index};
    for_inner_chunk(inner,
                    [&] { deeper.read(shard.codecs, blob, inner, {ravel(index, shard.counts)}); });
  }

  void read_inner_chunks(const CodecChain& codecs, const ShardIndex& index, const BlobPtr& data,
                         const Dims& counts, const ReadPlan& plan, const PartPath& path) const {
    const auto range_of = [&](const ChunkRead& inner) {
      return index.find(ravel(inner.piece.index, counts), chunk);
    };
    const auto path_of = [&](const ChunkRead& inner) {
      PartPath longer = path;
      if (cached != nullptr) longer.push_back(ravel(inner.piece.index, counts));
      return longer;
    };
    const auto read_inner = [&](const ChunkRead& inner, const BlobPtr& blob) {
      const ChunkReader deeper{chunk,  job,      progress, cached,
                               misses, failures, this,     &inner.piece.index};
      deeper.read(codecs, blob, inner, path_of(inner));
    };
    const auto read_alone = [&](std::uint64_t position) {
      job.check_stop();
      const ChunkRead inner = plan[position];
      for_inner_chunk(inner, [&] {
        const std::optional<ByteRange> range = range_of(inner);
        read_inner(inner, range ? slice_of(data, range->offset, range->length) : nullptr);
      });
    };
    if (!job.has_latency || plan.size() == 1)
      return job.scheduler.parallel_for(plan.size(), read_alone);

    // From a slow store, the inner chunks whose bytes are all needed are fetched together.
    std::vector<WantedRange> together;
    std::vector<std::uint64_t> alone;
    for (std::uint64_t position = 0; position < plan.size(); ++position) {
      job.check_stop();
      const ChunkRead inner = plan[position];
      for_inner_chunk(inner, [&] {
        if (const std::optional<ByteRange> range = range_of(inner); !range) {
          read_inner(inner, nullptr);
        } else if (cached != nullptr ? cached->has(path_of(inner))
                                     : is_read_in_part(codecs, inner)) {
          alone.push_back(position);
        } else {
          together.push_back({*range, position});
        }
      });
    }
    read_merged(data, std::move(together), job, [&](std::uint64_t position, const BlobPtr& blob) {
      job.check_stop();
      const ChunkRead inner = plan[position];
      for_inner_chunk(inner, [&] { read_inner(inner, blob); });
    });
    job.scheduler.parallel_for(alone.size(), [&](std::uint64_t i) { read_alone(alone[i]); });
  }

  /// Gives each demand its elements from `box`, which holds the region of wanted.piece. A
  /// StringSink copies the text of a block that has an owner, and only borrows a fill value.
  void deliver_box(const Block& box, const DataType& type, const ChunkRead& wanted) const {
    if (wanted.shared == nullptr) return deliver(box, type, wanted.picks, *wanted.out);
    for (std::size_t i = 0; i < wanted.count; ++i) {
      Demand demand = wanted[i];
      for (std::size_t axis = 0; axis < box.view.shape.size(); ++axis)
        demand.region.start[axis] -= wanted.piece.region.start[axis];
      try {
        deliver({box.view.select(demand.region), box.swap_width, box.owner}, type, demand.picks,
                *demand.out);
      } catch (const Error& error) {
        fail_item(demand.item, error);
      }
    }
  }

  /// Reads the separate_boxes() of a chunk. Returns false if it is to be read another way.
  bool read_separately(const EncodedChunk& encoded, const ChunkRead& wanted) const {
    const std::vector<ChunkRead> boxes = separate_boxes(encoded.codecs, wanted, job.has_latency);
    std::atomic<bool> are_read = !boxes.empty();
    job.scheduler.parallel_for(boxes.size(), [&](std::uint64_t i) {
      const ChunkRead& box = boxes[i];
      try {
        if (!read_plain_chunk(encoded.codecs, *encoded.blob, box.piece, *box.out, chunk, job))
          are_read = false;
      } catch (const Error& error) {
        fail_item(box.item, error);
      }
    });
    return are_read;
  }

  void deliver_wanted(const EncodedChunk& encoded, const ChunkRead& wanted,
                      const PartPath& path) const {
    const ArraySpec& elements = encoded.codecs.elements();
    const ChunkPiece& piece = wanted.piece;
    const auto use_box = [&](const Block& box) { deliver_box(box, elements.type, wanted); };
    const auto deliver_from = [&](const Block& whole) {
      use_box({whole.view.select(piece.region), whole.swap_width, whole.owner});
    };
    if (!encoded.blob)
      return deliver_from({ConstView::repeated(elements.fill.element(), piece.shape)});
    if (const auto kept = cached != nullptr ? cached->get(path, encoded) : nullptr)
      return deliver_from(kept->block);

    if (misses != nullptr) misses->add();
    if (!wanted.is_box()) {
      if (!read_separately(encoded, wanted) &&
          !with_plain_piece(encoded.codecs, *encoded.blob, piece, chunk, job, use_box)) {
        deliver_from(decode_chunk(encoded, chunk, job));
      }
      return;
    }
    const Output& out = *wanted.out;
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

bool PlannedChunk::is_needed() const {
  if (errors_ == nullptr || !errors_->has_any()) return true;
  for (std::size_t i = 0; i < wanted_.count; ++i) {
    if (!errors_->has_failed(wanted_[i].item)) return true;
  }
  return false;
}

FirstRead PlannedChunk::first_read() const {
  const CodecChain& codecs = *array_.codecs;
  if (codecs.sharding() != nullptr) return omnizarr::first_read(codecs, wanted_.piece);
  return first_range_of(codecs, wanted_).value_or(FirstRead());
}

std::vector<ByteRange> PlannedChunk::first_ranges(const StoredChunk& stored,
                                                  const CachedParts* cached) const {
  if (!stored.blob || (cached != nullptr && cached->has({}))) return {};
  const CodecChain& codecs = stored.codecs != nullptr ? *stored.codecs : *array_.codecs;
  const std::uint64_t size = stored.blob->size();
  if (!has_separate_inner_chunks(codecs) || codecs.has_bytes_codecs())
    return ranges_to_read(codecs, wanted_, size, cached != nullptr);
  const FirstRead index = omnizarr::first_read(codecs, wanted_.piece);
  if (index.length > size) return {};
  return {{index.part == FirstRead::Part::tail ? size - index.length : 0, index.length}};
}

void PlannedChunk::start(const BlobPtr& blob, std::string_view place, const CodecChain* codecs,
                         const CachedParts* cached, std::vector<LaterRead>* later) {
  chunk_ = {&job_.quirks, place};
  ChunkReader reader{chunk_, job_,    job_.progress != nullptr ? &progress_ : nullptr,
                     cached, misses_, errors_ != nullptr ? &failures_ : nullptr};
  reader.later = later;
  progress_.start_attempt();
  failures_.clear();
  is_complete_ = false;
  with_key(place,
           [&] { reader.read(codecs != nullptr ? *codecs : *array_.codecs, blob, wanted_, {}); });
}

void PlannedChunk::finish() {
  is_complete_ = true;
  failures_.throw_any();
}

bool PlannedChunk::absorb(const Error& error) {
  if (errors_ == nullptr || error.code() == Errc::cancelled) return false;
  failures_.report_to(*errors_);
  for (std::size_t i = 0; !is_complete_ && i < wanted_.count; ++i)
    errors_->record(wanted_[i].item, error);
  return true;
}

void read_demands(const ArrayMetadata& array, const ChunkSource& chunks, const Demands& demands,
                  const Job& job, const ReadCache* cache) {
  if (job.progress != nullptr) job.progress->start({demands.elements()}, array.type().size());
  if (Pipeline::is_worth_waiting_for(chunks, job) && Pipeline::can_read(array, demands, job)) {
    Pipeline pipeline(job.stop);
    pipeline.add(array, chunks, demands, job, cache);
    pipeline.run();
  } else {
    if (demands.size() == 1) {
      const Demand only = demands[0];
      if (only.picks.empty()) touch_shared_pages(array.grid, only.region, *only.out, job);
    }
    for_each_plan(array.grid, array.shape, demands,
                  [&](const ReadPlan& plan) { run_plan(array, chunks, plan, job, cache); });
  }
  if (job.progress != nullptr) job.progress->finish();
}

void read_region(const ArrayMetadata& array, const ChunkSource& chunks, const Region& region,
                 const Output& out, const Job& job) {
  if (const auto* composed = ComposedSource::of(chunks)) return composed->read(region, out, job);
  read_demands(array, chunks, Demands({region, out}), job);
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
  const Dims& shape = elements.view().shape;
  const Demands whole({Region::whole(shape), Output{elements.view(), type}});
  ChunkReader{chunk, job}.read_shard(encoded, shape, shape, whole, {});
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
