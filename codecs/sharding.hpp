// https://zarr-specs.readthedocs.io/en/latest/v3/codecs/sharding-indexed/
// The layout of a shard: encoded inner chunks, and at one end an index of their offsets and
// lengths. Reading and writing the inner chunks is the engine's job.
#pragma once

#include "codecs/chain.hpp"
#include "core/bytes.hpp"
#include "core/chunk_grid.hpp"
#include "omnizarr/store.hpp"

namespace omnizarr {

struct ByteRange {
  std::uint64_t offset = 0;
  std::uint64_t length = 0;
};

/// The decoded index of one shard.
class ShardIndex {
 public:
  /// `entries` are pairs of native 64-bit numbers; `data` is the part of the shard outside the
  /// index.
  ShardIndex(Bytes entries, ByteRange data) : entries_(std::move(entries)), data_(data) {}

  /// The inner chunk at `position` in C order, or nothing if it is absent. Throws
  /// Errc::corrupt_data if it lies outside the shard's data.
  std::optional<ByteRange> find(std::int64_t position, const ChunkContext& shard) const;
  std::size_t size_in_bytes() const { return entries_.size(); }

 private:
  Bytes entries_;
  ByteRange data_;
};

class Sharding {
 public:
  Sharding(const Dims& inner_shape, std::shared_ptr<const CodecChain> inner_codecs,
           std::shared_ptr<const CodecChain> index_codecs, bool index_at_start);

  const Dims& inner_shape() const { return inner_shape_; }
  const ChunkGrid& inner_grid() const { return inner_grid_; }
  const CodecChain& inner_codecs() const { return *inner_codecs_; }
  const CodecChain& index_codecs() const { return *index_codecs_; }
  bool index_at_start() const { return index_at_start_; }

  /// How many inner chunks a shard has along each axis.
  Dims inner_counts(const Dims& shard_shape) const;
  SizeBound encoded_size(const Dims& shard_shape) const;
  /// Where the index lies.
  FirstRead index_read(const Dims& shard_shape) const;

  ShardIndex read_index(const Blob& shard, const Dims& shard_shape,
                        const ChunkContext& chunk) const;
  /// Builds a shard from `inner_chunks`, which are in C order. An inner chunk with no parts is
  /// absent.
  Parts assemble(std::vector<Parts> inner_chunks, const Dims& shard_shape,
                 const ChunkContext& chunk) const;

 private:
  Dims inner_shape_;
  ChunkGrid inner_grid_;
  std::shared_ptr<const CodecChain> inner_codecs_;
  std::shared_ptr<const CodecChain> index_codecs_;
  bool index_at_start_;
};

}  // namespace omnizarr
