// Storing the chunks of a new array. Each chunk appears atomically, so a resumed run can skip those
// that exist. A shard may be far larger than memory: at a local path it is streamed to its file as
// it is encoded, and for any other store it is spooled to a temporary file once the memory for
// shards is used up.
#pragma once

#include <atomic>

#include "core/os/file.hpp"
#include "core/os/temporary_file.hpp"
#include "zarr/ops/convert/plan.hpp"

namespace omnizarr {

/// Any thread may call any member.
class ChunkSink {
 public:
  /// `array` must outlive the sink. Unfinished shards may take `shard_bytes` of memory in all. With
  /// `writes_files`, shards are streamed to the location's local folder, and bypass its store. With
  /// `replaces_chunks`, a chunk that is to be absent is erased.
  ChunkSink(const ArrayMetadata& array, const Location& location, bool durable, bool writes_files,
            std::uint64_t shard_bytes = 0, bool replaces_chunks = false);

  const ArrayMetadata& array() const { return array_; }
  const OutputGrid& grid() const { return grid_; }
  /// The chunks that have been stored, to read back.
  const KeyedChunks& chunks() const { return chunks_; }

  /// Whether every stored chunk that `box` touches is there.
  bool has_all(const Region& box, const Job& job) const;
  void put(const Dims& index, const Parts& parts) const;

 private:
  friend class ShardWriter;

  const ArrayMetadata& array_;
  OutputGrid grid_;
  std::optional<std::string> folder_;
  bool durable_;
  bool replaces_chunks_;
  KeyedChunks chunks_;
  mutable std::atomic<std::int64_t> spare_bytes_;
};

/// One shard. It stays absent unless an inner chunk is added and finish() is called.
class ShardWriter {
 public:
  ShardWriter(const ChunkSink& sink, const Dims& index) : sink_(sink), index_(index) {}
  ShardWriter(const ShardWriter&) = delete;
  ShardWriter& operator=(const ShardWriter&) = delete;
  ~ShardWriter() { release_memory(); }

  struct InnerChunk {
    std::int64_t position = 0;  ///< In C order.
    Parts parts{};              ///< Empty if the inner chunk is absent.
  };
  void add(const std::vector<InnerChunk>& inner_chunks);
  void finish();

 private:
  void start();
  void append(const Parts& parts);
  void release_memory();
  void finish_file(const Bytes& index);
  void finish_value(const Bytes& index);
  const Sharding& sharding() const { return *sink_.grid().sharding; }

  const ChunkSink& sink_;
  const Dims index_;
  /// An offset and a length for each inner chunk. Empty until the first is added.
  std::vector<std::uint64_t> entries_;
  std::uint64_t size_ = 0;
  // The inner chunks are in one of these three.
  std::optional<TemporaryFile> file_;
  Parts held_;
  File overflow_;
};

}  // namespace omnizarr
