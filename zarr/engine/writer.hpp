// The write half of the engine. A chunk that is only partly written is read, changed and put on the
// condition that nobody has replaced it meanwhile. A shard is put once per call, and its untouched
// inner chunks are copied still encoded.
#pragma once

#include "core/chunk_grid.hpp"
#include "core/picks.hpp"
#include "zarr/engine/job.hpp"
#include "zarr/engine/keyed_chunks.hpp"
#include "zarr/store/lease.hpp"

namespace omnizarr {

struct WriteJob : Job {
  bool store_fill_chunks = false;
  /// The array's lease, if the write holds it. It is renewed as chunks are stored.
  Lease* lease = nullptr;
  /// Whether to keep what an edge chunk holds beyond the array's shape. Another writer may be
  /// appending there.
  bool keeps_overhang = false;
  std::uint64_t shard_memory_bytes = WriteOptions().shard_memory_bytes;

  void keep_lease() const {
    if (lease != nullptr) lease->keep();
  }
};

/// Stores `values`, which have the selected_counts() of `region` and `picks`, in parallel. The
/// chunks that are there were written when the array had `stored_shape`.
void write_region(const ArrayMetadata& array, const KeyedChunks& chunks, const Dims& stored_shape,
                  const Region& region, const Picks& picks, const ConstView& values,
                  const WriteJob& job);

/// Stores `piece` of one chunk. `stored_cut` is the part of the chunk that lay within the array
/// when the chunk was last written.
void write_chunk(const CodecChain& codecs, const KeyedChunks& chunks, const ChunkPiece& piece,
                 const Dims& stored_cut, const ConstView& values, const WriteJob& job);

/// Works like write_chunk, with values that depend on the stored chunk. `values_for` is called
/// again if another writer replaces the chunk meanwhile. Unless `needs_old` is set, it may be told
/// that the chunk is absent when it is not.
void update_chunk(const CodecChain& codecs, const KeyedChunks& chunks, const ChunkPiece& piece,
                  const Dims& stored_cut, bool needs_old,
                  FunctionRef<ConstView(const StoredChunk&)> values_for, const WriteJob& job);

/// Encodes a new chunk or shard that holds `values` in `piece` and the fill value elsewhere.
/// Returns no parts if the chunk is to be absent. The parts may borrow from `values`.
Parts encode_chunk(const CodecChain& codecs, const ChunkPiece& piece, const ConstView& values,
                   const ChunkContext& chunk, const WriteJob& job);

}  // namespace omnizarr
