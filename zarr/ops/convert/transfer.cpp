#include "zarr/ops/convert/transfer.hpp"

#include <atomic>

#include "zarr/array/delivery.hpp"
#include "zarr/array/writer.hpp"
#include "zarr/ops/convert/sink.hpp"
#include "zarr/ops/convert/transplant.hpp"

namespace omnizarr {
namespace {

struct Input {
  const ArrayMetadata& array;
  const ChunkSource& chunks;
};

/// One pass under way.
class Sweep {
 public:
  Sweep(const Input& input, const ChunkSink& sink, const Pass& pass, const Transfer& transfer,
        const ConvertOptions& options)
      : input_(input),
        sink_(sink),
        pass_(pass),
        transfer_(transfer),
        source_(Access::of(transfer.source).state()),
        type_(sink.array().type()),
        cast_(options.cast),
        job_{Access::of(transfer.source).job(*source_, options.stop)},
        tiles_(input.array.shape, pass.tile, sink.grid().stored) {
    if (pass.threads < job_.scheduler.threads())
      job_.scheduler = Scheduler(pass.threads, Access::of(options.context).options.executor);
    if (transfer.plan.transplant != Transplant::none)
      transplanter_.emplace(*source_, transfer.plan.transplant, job_);
    if (transfer.plan.sparse) {
      for_each_stored_box(*source_, job_, [&](const Region& box) { tiles_.include(box); });
      tiles_.seal();
    } else {
      tiles_.include_all();
    }
  }

  void run(Progress& progress) {
    const double unit_bytes = transfer_.plan.bytes / static_cast<double>(tiles_.unit_count());
    run_workers(job_.scheduler, pass_.workers, tiles_.unit_count(), [&](NextUnit next) {
      std::optional<Elements> memory;
      if (!transplanter_) memory.emplace(type_, tiles_.largest());
      while (const auto unit = next()) {
        job_.check_stop();
        const Region box = tiles_.unit(*unit);
        if (transfer_.resumes && sink_.has_all(box)) {
          progress.advance(unit_bytes);
          continue;
        }
        OpenShards shards;
        double share_left = 1;
        tiles_.for_each_tile(*unit, [&](const Region& tile) {
          move_tile(tile, memory ? memory->view().data : nullptr, shards);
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

  static Dims sum(Dims a, const Dims& b) {
    for (std::size_t axis = 0; axis < a.size(); ++axis) a[axis] += b[axis];
    return a;
  }

  void read(const Region& box, const View& to) const {
    read_region(input_.array, input_.chunks, box, {to, type_, cast_}, job_);
  }

  Parts encode(const View& elements) {
    const Dims& cut = elements.shape;
    const Block block = accept(elements.as_const(), type_, type_, Cast::none);
    const ChunkPiece piece{{}, sink_.grid().piece, cut, Region::whole(cut), {}};
    Parts parts = encode_chunk(*sink_.grid().piece_codecs, piece, block.view, {}, job_);
    if (!parts.empty()) ++encoded_;
    return parts;
  }

  Parts copy(const Region& box) {
    std::optional<Parts> parts = transplanter_->take(box.start);
    if (parts && !parts->empty()) ++copied_;
    if (parts && (!parts->empty() || !transfer_.stores_absent_chunks)) return std::move(*parts);
    const Elements elements(type_, box.count);
    read(box, elements.view());
    parts = encode(elements.view());
    for (Bytes& part : *parts) part = owned(part);
    return std::move(*parts);
  }

  void move_tile(const Region& tile, std::byte* memory, OpenShards& shards) {
    if (transplanter_) {
      return store_tile(tile, shards, [&](const Dims& offset, const Dims& count) {
        return copy(Region::box(sum(tile.start, offset), count));
      });
    }
    const View view = View::packed(memory, tile.count, type_.size());
    read(tile, view);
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
      if (transfer_.resumes &&
          sink_.has_all(Region::box(sum(tile.start, stored.offset), stored.region.count))) {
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
  WriteJob job_;
  Tiles tiles_;
  std::optional<Transplanter> transplanter_;
  std::atomic<std::uint64_t> copied_ = 0;
  std::atomic<std::uint64_t> encoded_ = 0;
};

}  // namespace

void run_transfer(const Transfer& transfer, const ConvertOptions& options, Progress& progress,
                  ConvertedArray& result) {
  const TransferPlan& plan = transfer.plan;
  if (plan.bytes == 0) return;
  const auto state = Access::of(transfer.source).state();
  const Input source{state->metadata, *state->chunks};
  const ChunkSink sink(transfer.output, transfer.folder, options.durable);
  const auto write_output = [&](const Input& input) {
    Sweep sweep(input, sink, plan.pass, transfer, options);
    sweep.run(progress);
    result.chunks_copied = sweep.copied();
    result.chunks_encoded = sweep.encoded();
  };
  if (plan.spill) {
    // A run that resumes with other memory may spill in other chunks.
    const std::string folder =
        transfer.spill_folder + "/" + to_string(plan.spill->grid.largest_chunk());
    const ChunkSink spill(*plan.spill, folder, options.durable);
    const std::shared_ptr<Store> store = directory_store(folder);
    if (store->get("complete")) {
      progress.advance(plan.bytes);
    } else {
      Sweep(source, spill, plan.spill_pass, transfer, options).run(progress);
      store->set("complete", {});
    }
    write_output({*plan.spill, spill.chunks()});
  } else {
    write_output(source);
  }
  remove_tree(transfer.spill_folder);
}

}  // namespace omnizarr
