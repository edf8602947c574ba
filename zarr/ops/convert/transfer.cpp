#include "zarr/ops/convert/transfer.hpp"

#include <atomic>

#include "core/os/temporary_file.hpp"
#include "zarr/engine/writer.hpp"
#include "zarr/ops/common/tile_fetcher.hpp"
#include "zarr/ops/common/tile_memory.hpp"
#include "zarr/ops/common/tiles.hpp"
#include "zarr/ops/convert/sink.hpp"
#include "zarr/ops/convert/transplant.hpp"
#include "zarr/store/staging_folder.hpp"

namespace omnizarr {
namespace {

struct Input {
  const ArrayMetadata& array;
  const ChunkSource& chunks;
  /// What is added to a position in the output to get that in the input.
  Dims shift;
};

/// One pass under way.
class Sweep {
 public:
  Sweep(const Input& input, const ChunkSink& sink, const Pass& pass, const Portion& portion,
        const Transfer& transfer, const ConvertOptions& options)
      : input_(input),
        sink_(sink),
        pass_(pass),
        transfer_(transfer),
        source_(Access::of(transfer.source).state()),
        type_(sink.array().type()),
        cast_(options.cast),
        resumes_(options.resume),
        bytes_(portion.elements * transfer.plan.element_bytes),
        job_{Access::of(transfer.source).job(*source_, options.stop)},
        tiles_(portion, pass.tile, sink.grid().stored),
        fetcher_(sources_to_fetch(), tiles_.unit_count() != 0 ? tiles_.unit(0).count : pass.tile,
                 Access::of(options.context).scheduler.narrowed(pass.threads).widened(pass.width),
                 pass.workers, spare_bytes() * 3 / 4) {
    job_.scheduler = fetcher_.scheduler();
    if (job_.scheduler.width() == pass.threads) {
      job_.scheduler = job_.scheduler.widening_within(
          pass.width == pass.threads ? pass.bytes_for_chunks : spare_bytes() / 4, pass.chunk_bytes);
    }
    job_.has_latency = input.chunks.concurrent_requests() != 0;
    if (!copies()) return;
    if (const Mosaic* const mosaic = Mosaic::of(*source_)) {
      mosaic_transplanter_.emplace(*mosaic, transfer.plan.piece_transplants, job_);
    } else {
      transplanter_.emplace(fetcher_.in_place_of(*source_), transfer.plan.transplant, job_);
    }
  }

  void run(Progress& progress) {
    const double unit_bytes = bytes_ / static_cast<double>(tiles_.unit_count());
    fetcher_.run(tiles_, job_.scheduler, [&](NextUnit next) {
      std::optional<TileMemory> memory;
      if (!copies()) memory.emplace(type_, tiles_.largest(), pass_.tile_text_bytes);
      while (const auto unit = next()) {
        job_.check_stop();
        const Region box = tiles_.unit(*unit);
        if (resumes_ && sink_.has_all(box, job_)) {
          progress.advance(unit_bytes);
          continue;
        }
        OpenShards shards;
        double share_left = 1;
        tiles_.for_each_tile(*unit, [&](const Region& tile) {
          move_tile(tile, memory, shards);
          const double share = volume(tile.count) / volume(box.count);
          progress.advance(share * unit_bytes);
          share_left -= share;
        });
        for (auto& [index, shard] : shards) shard.finish();
        progress.advance(std::max(share_left, 0.0) * unit_bytes);
      }
    });
  }

  std::uint64_t copied() const { return copied_; }
  std::uint64_t encoded() const { return encoded_; }

 private:
  using OpenShards = std::map<Shape, ShardWriter>;
  /// Gives the encoded piece that has `count` elements within the array, from `offset` in the tile.
  using Producer = FunctionRef<Parts(const Dims& offset, const Dims& count)>;

  bool copies() const { return transfer_.plan.transplant != Transplant::none; }

  static Dims sum(Dims a, const Dims& b) {
    for (std::size_t axis = 0; axis < a.size(); ++axis) a[axis] += b[axis];
    return a;
  }

  bool reads_source() const { return &input_.chunks == source_->chunks.get(); }

  /// A put to a store with latency needs its thread, and a resumed pass skips most units. A
  /// Transplanter keeps dozens of shards open, which must not be in memory whole.
  std::vector<TileFetcher::Source> sources_to_fetch() const {
    if (!reads_source() || resumes_ || sink_.chunks().concurrent_requests() != 0) return {};
    if (copies() && input_.array.codecs->sharding() != nullptr) return {};
    return {{*source_, job_.quirks, input_.shift}};
  }

  /// The memory that is left if only as many workers run as there are threads.
  double spare_bytes() const {
    const double tile_bytes =
        copies() ? 0 : volume(tiles_.largest()) * static_cast<double>(type_.size());
    return pass_.bytes_for_chunks - pass_.threads * pass_.chunk_bytes +
           (pass_.workers - std::min(pass_.workers, pass_.threads)) * tile_bytes;
  }

  View read(const Region& box, TileMemory& memory) const {
    const Region shifted = Region::box(sum(box.start, input_.shift), box.count);
    const Output out = memory.next(box.count, cast_);
    const std::optional<CheckedCast>& checked = transfer_.design.checked_cast;
    const ChunkSource& chunks =
        reads_source() ? *fetcher_.in_place_of(*source_).chunks : input_.chunks;
    // A spill has the source's type, so the pass that writes one casts nothing.
    if (checked && type_ != input_.array.type()) {
      checked->read(input_.array, chunks, shifted, out, job_);
    } else {
      read_region(input_.array, chunks, shifted, out, job_);
    }
    return out.view;
  }

  Parts encode(const View& elements) {
    const Dims& cut = elements.shape;
    const ChunkPiece piece{{}, sink_.grid().piece, cut, Region::whole(cut), {}};
    Parts parts = encode_chunk(*sink_.grid().piece_codecs, piece, elements.as_const(), {}, job_);
    if (!parts.empty()) ++encoded_;
    return parts;
  }

  Parts copy(const Region& box) {
    std::optional<Parts> parts =
        transplanter_ ? transplanter_->take(box.start) : mosaic_transplanter_->take(box);
    if (parts && !parts->empty()) ++copied_;
    if (parts && (!parts->empty() || !transfer_.design.stores_absent_chunks))
      return std::move(*parts);
    TileMemory memory(type_, box.count);
    parts = encode(read(box, memory));
    for (Bytes& part : *parts) part = owned(part);
    return std::move(*parts);
  }

  void move_tile(const Region& tile, std::optional<TileMemory>& memory, OpenShards& shards) {
    if (copies()) {
      return store_tile(tile, shards, [&](const Dims& offset, const Dims& count) {
        return copy(Region::box(sum(tile.start, offset), count));
      });
    }
    const View view = read(tile, *memory);
    store_tile(tile, shards, [&](const Dims& offset, const Dims& count) {
      return encode(view.box(offset, count));
    });
  }

  void store_tile(const Region& tile, OpenShards& shards, Producer produce) {
    const ChunkWalk walk(sink_.array().grid, sink_.array().shape, tile);
    std::mutex mutex;
    job_.scheduler.parallel_for(walk.size(), [&](std::uint64_t position) {
      job_.check_stop();
      const ChunkPiece stored = walk[position];
      if (resumes_ &&
          sink_.has_all(Region::box(sum(tile.start, stored.offset), stored.region.count), job_)) {
        return;
      }
      if (sink_.grid().sharding == nullptr)
        return sink_.put(stored.index, produce(stored.offset, stored.cut));
      if (stored.covers_chunk()) {
        ShardWriter shard(sink_, stored.index);
        add_to_shard(shard, stored, produce);
        return shard.finish();
      }
      std::unique_lock lock(mutex);
      ShardWriter& shard =
          shards.try_emplace(to_shape(stored.index), sink_, stored.index).first->second;
      lock.unlock();
      add_to_shard(shard, stored, produce);
    });
  }

  /// Inner chunks are written in order, so that the same plan always gives the same bytes.
  void add_to_shard(ShardWriter& shard, const ChunkPiece& stored, Producer produce) const {
    const Sharding& sharding = *sink_.grid().sharding;
    const Dims counts = sharding.inner_counts(stored.shape);
    const ChunkWalk walk(sharding.inner_grid(), stored.cut, stored.region);
    for (std::uint64_t first = 0; first < walk.size(); first += pass_.batch) {
      std::vector<ShardWriter::InnerChunk> batch(std::min(pass_.batch, walk.size() - first));
      job_.scheduler.parallel_for(batch.size(), [&](std::uint64_t item) {
        job_.check_stop();
        const ChunkPiece inner = walk[first + item];
        batch[item] = {ravel(inner.index, counts),
                       produce(sum(stored.offset, inner.offset), inner.cut)};
      });
      shard.add(batch);
    }
  }

  const Input input_;
  const ChunkSink& sink_;
  const Pass& pass_;
  const Transfer& transfer_;
  const std::shared_ptr<const ArrayState> source_;
  const DataType& type_;
  const Cast cast_;
  const bool resumes_;
  const double bytes_;
  WriteJob job_;
  Tiles tiles_;
  const TileFetcher fetcher_;
  std::optional<Transplanter> transplanter_;
  std::optional<MosaicTransplanter> mosaic_transplanter_;
  std::atomic<std::uint64_t> copied_ = 0;
  std::atomic<std::uint64_t> encoded_ = 0;
};

/// A temporary array that holds one portion of the source, from its own origin on.
class Spill {
 public:
  Spill(const Transfer& transfer, const Portion& portion, const ConvertOptions& options)
      : array_(*transfer.plan.spill), folder_(transfer.spill_folder) {
    array_.shape = portion.box.count;
    if (!transfer.owns_spill_folder) {
      folder_ = temporary_path_for(folder_ + "/spill");
      own_folder_.emplace(folder_, folder_);
    }
    // A run that resumes with other memory may spill in other chunks.
    location_ = {directory_store(folder_ + "/" + to_string(array_.grid.largest_chunk())), "",
                 folder_};
    sink_.emplace(array_, location_, options.durable && transfer.owns_spill_folder, true);
  }

  const ChunkSink& sink() const { return *sink_; }
  bool is_complete() const { return location_.store->get("complete").has_value(); }
  void mark_complete() const { location_.store->set("complete", {}); }
  void remove() const { remove_tree(folder_); }

 private:
  ArrayMetadata array_;
  std::string folder_;
  std::optional<LockedFolder> own_folder_;
  Location location_;
  std::optional<ChunkSink> sink_;
};

}  // namespace

void run_transfer(const Transfer& transfer, const Portion& portion, const ConvertOptions& options,
                  Progress& progress, ConvertedArray& result) {
  if (portion.elements == 0) return;
  const TransferPlan& plan = transfer.plan;
  const auto source = Access::of(transfer.source).state();
  const ChunkSink sink(transfer.output, transfer.location, options.durable, transfer.writes_files,
                       plan.shard_bytes, transfer.replaces_chunks);
  const auto write_output = [&](const Input& input) {
    Sweep sweep(input, sink, plan.pass, portion, transfer, options);
    sweep.run(progress);
    result.chunks_copied += sweep.copied();
    result.chunks_encoded += sweep.encoded();
  };
  const Region& box = portion.box;
  if (!plan.spill)
    return write_output({source->metadata, *source->chunks, Dims(box.start.size(), 0)});

  const double bytes = portion.elements * plan.element_bytes;
  if (options.resume && !portion.stored &&
      sink.has_all(box, Access::of(transfer.source).job(*source, options.stop))) {
    return progress.advance(2 * bytes);
  }
  const Spill spill(transfer, portion, options);
  if (spill.is_complete()) {
    progress.advance(bytes);
  } else {
    // Only a dense portion starts anywhere but at the origin.
    const Portion shifted{Region::whole(box.count), box.count, portion.stored, portion.elements};
    Sweep({source->metadata, *source->chunks, box.start}, spill.sink(), plan.spill_pass, shifted,
          transfer, options)
        .run(progress);
    spill.mark_complete();
  }
  Dims back = box.start;
  for (std::int64_t& offset : back) offset = -offset;
  write_output({spill.sink().array(), spill.sink().chunks(), back});
  spill.remove();
}

}  // namespace omnizarr
