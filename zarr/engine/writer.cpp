#include "zarr/engine/writer.hpp"

#include <algorithm>
#include <atomic>
#include <memory>
#include <optional>
#include <vector>

#include "core/blob.hpp"
#include "core/copy.hpp"
#include "core/gather.hpp"
#include "core/pick_walk.hpp"
#include "core/request_loop.hpp"
#include "zarr/engine/chunk_write.hpp"
#include "zarr/engine/reader.hpp"

namespace omnizarr {
namespace {

/// A change to one chunk or shard.
struct Update {
  ChunkPiece piece;
  ConstView values;
  /// The stored chunk. Null if it is absent, or if the update overwrites all of it.
  BlobPtr old;
  Dims old_cut;
  /// If not null, it counts the inner chunks of a shard as they are encoded.
  ProgressShare* progress = nullptr;
  /// If there are any, `piece` is their bounding box, and `values` is as PickedPiece::part_of
  /// returns it.
  Picks picks{};
  /// Whether every element of `piece` is known to get a value.
  bool fills_piece = true;

  bool covers_chunk() const { return fills_piece && piece.covers_chunk(); }
};

/// Whether a list has every position of its bounding box. Its count cannot tell, since positions
/// may repeat.
bool has_every_position(const PickList& list) {
  Dims extents;
  for (const PickedAxis& picked : list.axes) extents.push_back(picked.extent);
  const std::optional<std::int64_t> positions = checked_product(extents);
  if (!positions || list.count < static_cast<std::uint64_t>(*positions)) return false;
  std::vector<bool> is_seen(static_cast<std::size_t>(*positions));
  std::int64_t distinct = 0;
  list.for_each_block([&](std::span<const std::uint64_t> entries) {
    for (const std::uint64_t entry : entries) {
      std::int64_t position = 0;
      for (const PickedAxis& picked : list.axes)
        position = position * picked.extent + picked.at(entry);
      if (!is_seen[static_cast<std::size_t>(position)]) ++distinct;
      is_seen[static_cast<std::size_t>(position)] = true;
    }
  });
  return distinct == *positions;
}

/// The update of one piece of a walk, with no old chunk yet. `values` are those of the whole walk.
Update update_of(PickedPiece piece, const ConstView& values) {
  const ConstView part = piece.part_of(values);
  // Only a box that covers its chunk gains anything from being known to be full.
  const bool fills_piece =
      piece.picks.empty() ||
      (piece.box.covers_chunk() && std::ranges::all_of(piece.picks, has_every_position));
  return {piece.box, part, nullptr, {}, nullptr, std::move(piece.picks), fills_piece};
}

/// The chunk's new encoded form, or no parts if it is to be absent.
Parts encode_update(const CodecChain& codecs, const Update& update, const ChunkContext& chunk,
                    const WriteJob& job);

bool is_all_fill(const ConstView& values, const ArraySpec& elements) {
  if (!elements.fill.is_stated()) return false;
  if (!elements.type.is_variable_length())
    return all_equal(values, elements.fill.element(), elements.type.size());
  return all_rows(values, [&](const Row& row) {
    for (std::int64_t i = 0; i < row.count; ++i) {
      if (load_le<std::string_view>(row.from + i * row.from_stride) != elements.fill.bytes())
        return false;
    }
    return true;
  });
}

/// The whole chunk after the update.
Block merge(const CodecChain& codecs, const Update& update, const ChunkContext& chunk,
            const WriteJob& job) {
  const ChunkPiece& piece = update.piece;
  if (update.picks.empty() && piece.region.count == piece.shape) return {update.values};
  const ArraySpec& elements = codecs.elements();
  const std::size_t size = element_size(elements.type);
  Buffer memory(static_cast<std::size_t>(product(piece.shape, size)));
  const View whole = View::packed(memory.data(), piece.shape, size);
  Block old;
  if (update.old) {
    old = decode_chunk({codecs, update.old, piece.shape, update.old_cut}, chunk, job);
  } else {
    // What lies beyond the array's bounds is never read, so any value will do there.
    const Fill fill = update.covers_chunk() && !elements.fill.is_usable()
                          ? Fill::unstated(elements.type)
                          : elements.fill;
    old = {ConstView::repeated(fill.element(), piece.shape), 0, std::make_shared<const Fill>(fill)};
  }
  copy_elements(old.view, whole, size, old.swap_width);
  scatter_elements(update.values, update.picks, whole.select(piece.region), size);
  // Variable-length elements still refer to the old chunk.
  return {whole.as_const(), 0,
          both(Bytes(std::move(memory)).owner(),
               elements.type.is_variable_length() ? old.owner : nullptr)};
}

/// A shard holds its parts until it is put, so they must not pin buffers sized for the worst case.
void compact(Parts& parts, std::uint64_t decoded_size) {
  if (parts.size() == 1 && parts[0].size() < decoded_size / 4 * 3)
    parts[0] = Bytes::copy_of(parts[0].span());
}

/// Adds the inner chunks of `shard` that were not `touched`, reading each run of neighbours at
/// once.
void keep_untouched(const Blob& shard, const ShardIndex& index, const std::vector<char>& touched,
                    const Dims& counts, const ChunkContext& chunk,
                    std::vector<Parts>& inner_chunks) {
  std::vector<std::pair<std::size_t, ByteRange>> run;
  const auto read_run = [&] {
    if (run.empty()) return;
    const std::uint64_t start = run.front().second.offset;
    const Bytes bytes =
        shard.read(start, run.back().second.offset + run.back().second.length - start);
    for (const auto& [position, range] : run)
      inner_chunks[position] = {bytes.slice(range.offset - start, range.length)};
    run.clear();
  };
  for (std::size_t position = 0; position < touched.size(); ++position) {
    if (touched[position] != 0) continue;
    const auto number = static_cast<std::int64_t>(position);
    const auto range =
        in_inner_chunk(unravel(number, counts), [&] { return index.find(number, chunk); });
    if (!range) continue;
    if (!run.empty() && run.back().second.offset + run.back().second.length != range->offset)
      read_run();
    run.emplace_back(position, *range);
  }
  read_run();
}

/// `update` refers to the shard as the sharding codec sees it. `index` is that of the old shard,
/// or null if there is none.
Parts encode_shard(const Sharding& sharding, const Update& update, const ShardIndex* index,
                   const ChunkContext& chunk, const WriteJob& job) {
  const Dims& shape = update.piece.shape;
  const Dims counts = sharding.inner_counts(shape);
  const CodecChain& codecs = sharding.inner_codecs();
  std::vector<Parts> inner_chunks(static_cast<std::size_t>(product(counts)));
  std::vector<char> touched(inner_chunks.size());

  const PickWalk walk(sharding.inner_grid(), update.piece.cut, update.piece.region, update.picks);
  job.scheduler.parallel_for(walk.size(), [&](std::uint64_t item) {
    job.check_stop();
    Update inner = update_of(walk[item], update.values);
    const ChunkPiece& piece = inner.piece;
    inner.old_cut = sharding.inner_grid().cut_of(piece.index, update.old_cut);
    inner.progress = update.progress;
    const std::int64_t position = ravel(piece.index, counts);
    Parts& parts = inner_chunks[static_cast<std::size_t>(position)];
    in_inner_chunk(piece.index, [&] {
      const auto range =
          index != nullptr && !inner.covers_chunk() ? index->find(position, chunk) : std::nullopt;
      if (range) inner.old = slice_of(update.old, range->offset, range->length);
      parts = encode_update(codecs, inner, chunk, job);
    });
    compact(parts,
            static_cast<std::uint64_t>(product(piece.shape, element_size(codecs.elements().type))));
    touched[static_cast<std::size_t>(position)] = 1;
    if (update.progress != nullptr && !has_separate_inner_chunks(codecs))
      update.progress->add(selected_counts(piece.region, inner.picks));
  });
  if (index != nullptr) keep_untouched(*update.old, *index, touched, counts, chunk, inner_chunks);

  const bool is_empty = std::all_of(inner_chunks.begin(), inner_chunks.end(),
                                    [](const Parts& parts) { return parts.empty(); });
  return is_empty ? Parts() : sharding.assemble(std::move(inner_chunks), shape, chunk);
}

Parts encode_update(const CodecChain& codecs, const Update& update, const ChunkContext& chunk,
                    const WriteJob& job) {
  const Sharding* sharding = codecs.sharding();
  Parts shard;
  if (has_separate_inner_chunks(codecs)) {
    const Dims& order = *codecs.permutation();
    std::optional<OpenShard> old;
    if (update.old)
      old = open_shard({codecs, update.old, update.piece.shape, update.old_cut}, chunk);
    shard = encode_shard(*sharding,
                         {update.piece.permuted(order), update.values.permuted(order),
                          old ? old->data(update.old) : nullptr, permuted(update.old_cut, order),
                          update.progress, permuted(update.picks, order), update.fills_piece},
                         old ? &old->index : nullptr, chunk, job);
  } else {
    // Along a list, the values include those for other chunks, so only the merged chunk can tell.
    const bool is_box = update.picks.empty();
    const bool may_omit =
        !job.store_fill_chunks && (!is_box || is_all_fill(update.values, codecs.elements()));
    if (may_omit && is_box && !update.old) return {};
    const Block whole = merge(codecs, update, chunk, job);
    if (may_omit && is_all_fill(whole.view, codecs.elements())) return {};
    if (sharding == nullptr) {
      const ComputeSlot slot;
      return {codecs.encode(whole, chunk)};
    }
    const Block encoded = codecs.encode_array(whole, chunk);
    const Dims& shape = encoded.view.shape;
    const std::size_t size = element_size(codecs.serialized_elements().type);
    const Bytes packed = encoded.to_packed(size);
    shard = encode_shard(
        *sharding,
        {ChunkPiece::whole(shape), ConstView::packed(packed.data(), shape, size), nullptr, shape},
        nullptr, chunk, job);
    for (Bytes& part : shard) part = owned(part);
  }
  if (shard.empty() || !codecs.has_bytes_codecs()) return shard;
  return {codecs.encode_bytes(join(shard), chunk)};
}

/// The size of the largest stored chunk when decoded, or nothing beyond 2^63 - 1.
std::optional<std::int64_t> stored_chunk_bytes(const ArrayMetadata& array) {
  Dims shape = array.grid.largest_chunk();
  for (std::size_t axis = 0; axis < shape.size(); ++axis)
    shape[axis] = std::min(shape[axis], array.shape[axis]);
  return checked_product(shape, element_size(array.type()));
}

/// How many shards the job's budget allows at once.
std::uint64_t affordable_shards(const ArrayMetadata& array, const WriteJob& job) {
  const auto shard_bytes = stored_chunk_bytes(array);
  const std::uint64_t affordable =
      shard_bytes > 0 ? job.shard_memory_bytes / static_cast<std::uint64_t>(*shard_bytes) : 0;
  // With two, one shard is encoded while the other is put.
  return std::max<std::uint64_t>(affordable, 2);
}

/// How many of `count` chunks to keep in flight without a thread each, or 0 if a loop is better.
std::uint64_t window_of_writes(const ArrayMetadata& array, const KeyedChunks& chunks,
                               std::uint64_t count, const WriteJob& job) {
  // A larger value may take several requests, both to read and to put.
  constexpr std::int64_t largest_in_flight = std::int64_t{16} << 20;
  if (!job.has_latency || !chunks.location().store->is_asynchronous() ||
      !RequestLoop::may_replace(job.scheduler) ||
      stored_chunk_bytes(array).value_or(largest_in_flight + 1) > largest_in_flight) {
    return 0;
  }
  std::uint64_t window = std::min<std::uint64_t>(count, job.scheduler.width());
  if (array.codecs->sharding() != nullptr) window = std::min(window, affordable_shards(array, job));
  return window > job.scheduler.threads() ? window : 0;
}

/// Calls `write` for `count` chunks in parallel, with no more shards at once than the job's budget
/// allows. No thread waits for memory: those without a shard help with the loops over inner chunks.
void for_each_written_chunk(const ArrayMetadata& array, std::uint64_t count, const WriteJob& job,
                            FunctionRef<void(std::uint64_t)> write) {
  if (count <= 2 || array.codecs->sharding() == nullptr)
    return job.scheduler.parallel_for(count, write);
  const std::uint64_t at_once = affordable_shards(array, job);
  if (at_once >= std::min<std::uint64_t>(count, job.scheduler.width()))
    return job.scheduler.widening_at_most_to(at_once).parallel_for(count, write);
  std::atomic<std::uint64_t> next = 0;
  job.scheduler.parallel_for(at_once, [&](std::uint64_t /*lane*/) {
    try {
      for (std::uint64_t item = next++; item < count; item = next++) write(item);
    } catch (...) {
      next = count;
      throw;
    }
  });
}

/// Stores an Update, whose old chunk and progress it sets.
class UpdateWrite final : public ChunkWrite {
 public:
  using ValuesFor = FunctionRef<ConstView(const StoredChunk&)>;

  /// Without `values_for`, the update has its values already.
  UpdateWrite(const CodecChain& codecs, const KeyedChunks& chunks, Update update, bool needs_old,
              const WriteJob& job, std::optional<ValuesFor> values_for = std::nullopt)
      : ChunkWrite(chunks, update.piece.index, needs_old,
                   job.keeps_overhang && update.piece.cut != update.piece.shape &&
                       codecs.elements().fill.is_usable(),
                   job),
        codecs_(codecs),
        values_for_(values_for),
        progress_(job.progress),
        update_(std::move(update)) {
    update_.progress = &progress_;
  }

 private:
  Parts encode(const StoredChunk& old) override {
    if (values_for_) update_.values = (*values_for_)(old);
    update_.old = update_.covers_chunk() ? nullptr : old.blob;
    Parts parts = encode_for(old, job_);
    // Where erasing the chunk could lose another writer's change, its fill values are stored.
    if (parts.empty() && old.blob && !chunks_.erases_atomically(update_.piece.index))
      parts = encode_for(old, {job_, true});
    update_.old = nullptr;
    return parts;
  }

  Parts encode_for(const StoredChunk& old, const WriteJob& writing) {
    const auto encode_once = [&](const Update& change) {
      progress_.start_attempt();
      return encode_update(codecs_, change, {&job_.quirks, place_}, writing);
    };
    if (keeps_overhang_ && old.blob) {
      Update uncut = update_;
      uncut.piece.cut = uncut.piece.shape;
      uncut.old = old.blob;
      try {
        return encode_once(uncut);
      } catch (const Error& error) {
        // A damaged chunk can still be repaired by writing all its elements.
        if (error.code() != Errc::corrupt_data) throw;
      }
    }
    return encode_once(update_);
  }

  void finish() override {
    if (job_.progress != nullptr)
      progress_.reach(product(selected_counts(update_.piece.region, update_.picks)));
  }

  const CodecChain& codecs_;
  const std::optional<ValuesFor> values_for_;
  ProgressShare progress_;
  Update update_;
};

/// Stores the `count` updates that `update_at` returns.
void store_updates(const ArrayMetadata& array, const KeyedChunks& chunks, std::uint64_t count,
                   FunctionRef<Update(std::uint64_t)> update_at, const WriteJob& job) {
  const std::uint64_t window = window_of_writes(array, chunks, count, job);
  if (window == 0) {
    return for_each_written_chunk(array, count, job, [&](std::uint64_t position) {
      Update update = update_at(position);
      const bool needs_old = !update.covers_chunk();
      UpdateWrite(*array.codecs, chunks, std::move(update), needs_old, job).store();
    });
  }
  WriteJob computing = job;
  computing.scheduler = job.scheduler.narrowed(job.scheduler.threads());
  const std::vector<ChunkWrite::Pointer> contended = ChunkWrite::store_in_flight(
      count, window, job.scheduler, [&](std::uint64_t position) -> ChunkWrite::Pointer {
        Update update = update_at(position);
        const bool needs_old = !update.covers_chunk();
        return std::make_shared<UpdateWrite>(*array.codecs, chunks, std::move(update), needs_old,
                                             computing);
      });
  for_each_written_chunk(array, contended.size(), job,
                         [&](std::uint64_t number) { contended[number]->store(); });
}

}  // namespace

void update_chunk(const CodecChain& codecs, const KeyedChunks& chunks, const ChunkPiece& piece,
                  const Dims& stored_cut, bool needs_old,
                  FunctionRef<ConstView(const StoredChunk&)> values_for, const WriteJob& job) {
  UpdateWrite(codecs, chunks, {piece, {}, nullptr, stored_cut}, needs_old, job, values_for).store();
}

Parts encode_chunk(const CodecChain& codecs, const ChunkPiece& piece, const ConstView& values,
                   const ChunkContext& chunk, const WriteJob& job) {
  return encode_update(codecs, {piece, values, nullptr, piece.cut}, chunk, job);
}

void write_chunk(const CodecChain& codecs, const KeyedChunks& chunks, const ChunkPiece& piece,
                 const Dims& stored_cut, const ConstView& values, const WriteJob& job) {
  update_chunk(
      codecs, chunks, piece, stored_cut, !piece.covers_chunk(),
      [&](const StoredChunk&) { return values; }, job);
}

void write_region(const ArrayMetadata& array, const KeyedChunks& chunks, const Dims& stored_shape,
                  const Region& region, const Picks& picks, const ConstView& values,
                  const WriteJob& job) {
  if (job.progress != nullptr)
    job.progress->start(selected_counts(region, picks), array.type().size());
  for_each_round(array.grid, region, picks, [&](const Region& round, const Picks& round_picks) {
    const PickWalk walk(array.grid, array.shape, round, round_picks);
    const auto update_at = [&](std::uint64_t position) {
      Update update = update_of(walk[position], values);
      update.old_cut = array.grid.cut_of(update.piece.index, stored_shape);
      return update;
    };
    store_updates(array, chunks, walk.size(), update_at, job);
  });
  if (job.progress != nullptr) job.progress->finish();
}

}  // namespace omnizarr
