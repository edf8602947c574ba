// The read half of the engine: from a region of a grid of chunks to the caller's memory.
#pragma once

#include <functional>

#include "core/chunk_grid.hpp"
#include "omnizarr/options.hpp"
#include "zarr/engine/chunk_source.hpp"
#include "zarr/engine/job.hpp"
#include "zarr/metadata/array_metadata.hpp"

namespace omnizarr {

class ShardIndex;

/// Takes the variable-length elements that one chunk gives, with their place in the output. Several
/// threads may call it at once.
using StringSink = std::function<void(const Block& strings, const View& place)>;

/// The caller's memory, in which a variable-length element is a std::string.
struct Output {
  View view;
  const DataType& type;
  Cast cast = Cast::none;
  /// If not null, variable-length elements go to it, and `view` is not written.
  const StringSink* string_sink = nullptr;

  /// The part that takes a chunk's piece of the selection.
  Output part_for(const ChunkPiece& piece) const {
    return {view.box(piece.offset, piece.region.count), type, cast, string_sink};
  }
};

/// Reads the chunks that `region` touches, in parallel. `out` has the shape of the region.
void read_region(const ArrayMetadata& array, const ChunkSource& chunks, const Region& region,
                 const Output& out, const Job& job);

/// The same for one of those chunks, which it opens. Returns whether the chunk is present.
bool read_stored_chunk(const ArrayMetadata& array, const ChunkSource& chunks,
                       const ChunkPiece& piece, const Output& out, const Job& job);

/// Reads `piece` of one chunk or shard; a null `blob` is an absent one. `out` has the piece's
/// shape.
void read_chunk(const CodecChain& codecs, const std::shared_ptr<const Blob>& blob,
                const ChunkPiece& piece, const Output& out, const ChunkContext& chunk,
                const Job& job);

/// All of a chunk or shard of `shape`, decoded. `cut` is the part within the array, which is all
/// that some writers store. For `target` see CodecChain::decode.
Block decode_chunk(const CodecChain& codecs, const std::shared_ptr<const Blob>& blob,
                   const Dims& shape, const Dims& cut, const ChunkContext& chunk, const Job& job,
                   std::span<std::byte> target = {});

/// The shard that `blob` holds once the bytes codecs after the sharding, if any, are undone.
std::shared_ptr<const Blob> unwrap_shard(const CodecChain& codecs, std::shared_ptr<const Blob> blob,
                                         const Dims& shape, const ChunkContext& chunk);

/// Visits, in parallel, each inner chunk that `piece` of a shard touches, with its bytes or null.
/// From a slow store, those for which `will_read` holds are fetched together.
void for_each_inner_chunk(
    const Sharding& sharding, const ShardIndex& index, const std::shared_ptr<const Blob>& shard,
    const ChunkPiece& piece, const ChunkContext& chunk, const Job& job,
    FunctionRef<bool(const ChunkPiece&)> will_read,
    FunctionRef<void(const ChunkPiece&, const std::shared_ptr<const Blob>&)> visit);

/// The grid of the chunks that are decoded one by one: of the innermost ones, where there are
/// shards.
ChunkGrid read_chunk_grid(const ArrayMetadata& array);

/// A pointer that does not own `blob`.
inline std::shared_ptr<const Blob> borrowed(const Blob& blob) {
  return {std::shared_ptr<const Blob>(), &blob};
}

/// What to read first of a chunk, for `piece` of it.
FirstRead first_read(const CodecChain& codecs, const ChunkPiece& piece);

}  // namespace omnizarr
