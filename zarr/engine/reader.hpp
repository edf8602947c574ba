// The read half of the engine. Every read and prefetch takes the same three steps:
//
// 1. Plan: ReadPlan splits the read among the stored chunks, and again within each shard.
// 2. Fetch: each stored chunk is opened once, and a shard's index gives the ranges to read.
// 3. Decode and deliver: each chunk is decoded, and its selected elements are copied to the output.
//
// A cache (see read_cache.hpp) may supply a shard's index or a decoded chunk instead.
#pragma once

#include "zarr/engine/read_cache.hpp"
#include "zarr/engine/read_plan.hpp"
#include "zarr/metadata/array_metadata.hpp"

namespace omnizarr {

/// Reads the chunks that `region` touches, in parallel. `out` has the shape of the region.
void read_region(const ArrayMetadata& array, const ChunkSource& chunks, const Region& region,
                 const Output& out, const Job& job, const ReadCache* cache = nullptr);

/// Loads the chunks that `region` touches into `cache`, and delivers nothing.
void preload_region(const ArrayMetadata& array, const ChunkSource& chunks, const Region& region,
                    const Job& job, const ReadCache& cache);

/// Reads `piece` of a chunk or shard that is open already, or absent if `blob` is null.
void read_chunk(const CodecChain& codecs, const BlobPtr& blob, const ChunkPiece& piece,
                const Output& out, const ChunkContext& chunk, const Job& job);

/// Reads all the inner chunks of a shard, without undoing the array codecs that precede it.
void read_whole_shard(const EncodedChunk& shard, const Output& out, const ChunkContext& chunk,
                      const Job& job);

/// The grid of the chunks that are decoded one by one. With shards, these are the innermost chunks.
ChunkGrid read_chunk_grid(const ArrayMetadata& array);

/// The range of a stored chunk to request first, in order to read `piece` of it.
FirstRead first_read(const CodecChain& codecs, const ChunkPiece& piece);

}  // namespace omnizarr
