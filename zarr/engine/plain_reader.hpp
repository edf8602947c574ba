// Reading a chunk of plain elements without holding all of it. Only the selected part is fetched,
// or decoded if the codec can stream, and it goes to the output in pieces that fit the CPU cache.
#pragma once

#include <optional>
#include <vector>

#include "zarr/engine/reader.hpp"

namespace omnizarr {

/// If `piece` of an uncompressed chunk is best fetched in ranges from a store with latency, the
/// first of those ranges. Otherwise nothing, and the chunk is fetched whole.
std::optional<FirstRead> first_range_of(const CodecChain& codecs, const ChunkPiece& piece);

/// The same for any read, which may consist of separate_boxes().
std::optional<FirstRead> first_range_of(const CodecChain& codecs, const ChunkRead& wanted);

/// If the chunk is uncompressed and `wanted` is so sparse that each of its boxes is best read on
/// its own, those boxes. Otherwise none.
std::vector<ChunkRead> separate_boxes(const CodecChain& codecs, const ChunkRead& wanted,
                                      bool has_latency);

/// The ranges in which a chunk is read from a store with latency, or none if it is fetched whole.
std::vector<ByteRange> partial_ranges(const CodecChain& codecs, const ChunkRead& wanted);

/// Calls `use` with all the elements of `piece` at once. Returns false if the chunk is to be
/// decoded whole instead, which may turn out after the call.
bool with_plain_piece(const CodecChain& codecs, const Blob& blob, const ChunkPiece& piece,
                      const ChunkContext& chunk, const Job& job,
                      FunctionRef<void(const Block&)> use);

/// Reads `piece` into `out`. Returns false if the chunk is to be decoded whole instead.
bool read_plain_chunk(const CodecChain& codecs, const Blob& blob, const ChunkPiece& piece,
                      const Output& out, const ChunkContext& chunk, const Job& job);

}  // namespace omnizarr
