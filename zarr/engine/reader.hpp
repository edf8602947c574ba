// The read half of the engine. Every read and prefetch takes the same three steps:
//
// 1. Plan: ReadPlan splits the read among the stored chunks, and again within each shard.
// 2. Fetch: each stored chunk is opened once, and a shard's index gives the ranges to read.
// 3. Decode and deliver: each chunk is decoded, and its selected elements are copied to the output.
//
// A cache (see read_cache.hpp) may supply a shard's index or a decoded chunk instead.
#pragma once

#include <functional>
#include <vector>

#include "codecs/sharding.hpp"
#include "zarr/engine/chunk_failures.hpp"
#include "zarr/engine/chunk_source.hpp"
#include "zarr/engine/delivery.hpp"
#include "zarr/engine/job.hpp"
#include "zarr/engine/read_plan.hpp"
#include "zarr/metadata/array_metadata.hpp"

namespace omnizarr {

class CachedParts;
class ReadCache;

/// A part of the read of a shard, which is to run once some of the shard's bytes have been fetched.
struct LaterRead {
  std::vector<ByteRange> ranges{};
  /// Takes the shard, with those ranges in memory. Several may run at once.
  std::function<void(const BlobPtr&)> use{};
};

/// One stored chunk of a plan, as the fetch step sees it. One thread at a time may use it.
class PlannedChunk {
 public:
  /// The arguments must outlive this object. `position` is less than `plan.size()`.
  PlannedChunk(const ArrayMetadata& array, const ReadPlan& plan, std::uint64_t position,
               const Job& job, bool has_cache)
      : array_(array),
        job_(job),
        wanted_(plan[position]),
        progress_(job.progress),
        misses_(has_cache ? &job.counters->misses : nullptr),
        errors_(plan.errors()) {}

  const Dims& index() const { return wanted_.piece.index; }
  /// False if every request of a batch that needs the chunk has failed already.
  bool is_needed() const;
  /// Whether the chunk is only to be loaded into the cache.
  bool is_prefetch() const { return wanted_.is_prefetch(); }
  /// The range to request first from a store with latency.
  FirstRead first_read() const;
  /// Decodes and delivers what the plan wants of the chunk, given the members of a StoredChunk.
  /// `cached` is null for a read without the cache. It may be called again after Errc::conflict.
  void read(const BlobPtr& blob, std::string_view place, const CodecChain* codecs,
            const CachedParts* cached) {
    start(blob, place, codecs, cached, nullptr);
    finish();
  }
  /// The ranges that start() will read: the chunk's bytes, or a shard's index.
  std::vector<ByteRange> first_ranges(const StoredChunk& stored, const CachedParts* cached) const;
  /// The two halves of read(). If `later` is not null, a shard's inner chunks are added to it, and
  /// must be read before finish(). `place` and `cached` must live until then.
  void start(const BlobPtr& blob, std::string_view place, const CodecChain* codecs,
             const CachedParts* cached, std::vector<LaterRead>* later);
  void finish();
  /// Takes the error with which opening or reading the chunk finally failed. Returns true if the
  /// plan has recorded it, as a batch does, and false if it must end the whole read.
  bool absorb(const Error& error);

 private:
  const ArrayMetadata& array_;
  const Job& job_;
  ChunkRead wanted_;
  ProgressShare progress_;
  Counter* misses_;
  ItemErrors* errors_;
  ChunkContext chunk_{};
  ChunkFailures failures_;
  /// Whether the last attempt got to its end, so that no request has failed but `failures_`.
  bool is_complete_ = false;
};

/// Plans and runs a read.
void read_demands(const ArrayMetadata& array, const ChunkSource& chunks, const Demands& demands,
                  const Job& job, const ReadCache* cache = nullptr);

/// Plans and runs the read of `region` into `out`, which has the region's shape.
void read_region(const ArrayMetadata& array, const ChunkSource& chunks, const Region& region,
                 const Output& out, const Job& job);

/// Reads `piece` of a chunk or shard that is open already, or absent if `blob` is null.
void read_chunk(const CodecChain& codecs, const BlobPtr& blob, const ChunkPiece& piece,
                const Output& out, const ChunkContext& chunk, const Job& job);

/// A chunk or shard that is present, at any depth of sharding.
struct EncodedChunk {
  const CodecChain& codecs;
  const BlobPtr& blob;
  const Dims& shape;
  /// The shape of the part within the array, which is all that some writers store.
  const Dims& cut;
};

/// Whether the engine can handle a shard's inner chunks one by one. It cannot if an array codec
/// other than a transpose comes first, since that codec needs the whole shard.
inline bool has_separate_inner_chunks(const CodecChain& codecs) {
  return codecs.sharding() != nullptr && codecs.permutation();
}

/// Decodes all of a chunk or shard. For `target`, see CodecChain::decode.
Block decode_chunk(const EncodedChunk& encoded, const ChunkContext& chunk, const Job& job,
                   std::span<std::byte> target = {});

struct OpenShard {
  ShardIndex index;
  /// The shard with the bytes codecs undone that follow the sharding codec. Null if there are none.
  BlobPtr unwrapped;

  /// The blob that the index refers to.
  const BlobPtr& data(const BlobPtr& encoded) const { return unwrapped ? unwrapped : encoded; }
};

OpenShard open_shard(const EncodedChunk& encoded, const ChunkContext& chunk);

/// The grid of the chunks that are decoded one by one. With shards, these are the innermost chunks.
ChunkGrid read_chunk_grid(const ArrayMetadata& array);

/// The range of a stored chunk to request first, in order to read `piece` of it.
FirstRead first_read(const CodecChain& codecs, const ChunkPiece& piece);

}  // namespace omnizarr
