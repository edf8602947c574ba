// Decoding the whole of a chunk, or the index of a shard.
#pragma once

#include "codecs/sharding.hpp"
#include "zarr/engine/chunk_source.hpp"
#include "zarr/engine/job.hpp"

namespace omnizarr {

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

}  // namespace omnizarr
