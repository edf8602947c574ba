// Storing the chunks of a new array in a local folder. Each file appears whole, so one that is
// there need not be made again. A shard goes to its file as it is encoded, and so may be far larger
// than memory.
#pragma once

#include "zarr/ops/convert/plan.hpp"
#include "zarr/store/file.hpp"

namespace omnizarr {

/// Any thread may call any member.
class ChunkSink {
 public:
  /// `array` must outlive the sink.
  ChunkSink(const ArrayMetadata& array, const std::string& folder, bool durable);

  const ArrayMetadata& array() const { return array_; }
  const OutputGrid& grid() const { return grid_; }
  /// The chunks that have been stored, to read back.
  const KeyedChunks& chunks() const { return chunks_; }

  /// Whether every stored chunk that `box` touches is there.
  bool has_all(const Region& box) const;
  void put(const Dims& index, const Parts& parts) const;

 private:
  friend class ShardWriter;
  std::string path_of(const Dims& index) const { return folder_ + "/" + array_.keys.key(index); }

  const ArrayMetadata& array_;
  OutputGrid grid_;
  std::string folder_;
  bool durable_;
  KeyedChunks chunks_;
};

/// One shard. It stays absent unless an inner chunk is added and finish() is called.
class ShardWriter {
 public:
  ShardWriter(const ChunkSink& sink, const Dims& index) : sink_(sink), path_(sink.path_of(index)) {}

  struct InnerChunk {
    std::int64_t position = 0;  ///< In C order.
    Parts parts{};              ///< None if it is absent.
  };
  void add(const std::vector<InnerChunk>& inner_chunks);
  void finish();

 private:
  void start();
  void seek(std::uint64_t offset);

  const ChunkSink& sink_;
  std::string path_;
  std::optional<TemporaryFile> file_;
  /// An offset and a length for each inner chunk.
  std::vector<std::uint64_t> entries_;
  std::uint64_t size_ = 0;
};

}  // namespace omnizarr
