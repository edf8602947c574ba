// The reader's cache (see engine/read_cache.hpp) for one version of an array's metadata.
#pragma once

#include "zarr/cache/context_cache.hpp"
#include "zarr/engine/reader.hpp"
#include "zarr/metadata/node.hpp"

namespace omnizarr {

/// Any thread may call any member.
class CachedArray {
 public:
  /// `are_keys` says that the chunks are keys of a store. Only then do handles share cached chunks.
  CachedArray(std::shared_ptr<const ContextCache> cache, const Node& node, ArrayMetadata metadata,
              std::shared_ptr<const ChunkSource> chunks, bool are_keys, bool strict);
  CachedArray(const CachedArray&) = delete;
  CachedArray& operator=(const CachedArray&) = delete;
  ~CachedArray();

  /// The cache as the read of `demands` is to use it. `job` must outlive the result.
  std::unique_ptr<const ReadCache> for_read(const Demands& demands, const Job& job) const;
  /// Brings the chunks of `region` into the cache, on the calling thread.
  void load_ahead(const Region& region) const;
  /// Does the same for a region within one chunk of unit_grid(), on the terms of
  /// BackgroundTask::start. It needs can_start_loads(), and this object must outlive the result.
  BackgroundTask::Advance start_load(const Region& region, const std::function<void()>& wake) const;
  bool can_start_loads() const { return can_start_loads_; }

  const Dims& shape() const { return metadata_.shape; }
  /// The grid of the chunks that are decoded, and cached, one by one.
  const ChunkGrid& unit_grid() const { return unit_grid_; }
  /// The most that one such chunk takes in the cache, not counting the text of strings.
  std::uint64_t unit_bytes() const { return unit_bytes_; }
  /// How many loads are worth running at once.
  unsigned load_width() const;

 private:
  class Pass;
  class LazyChunk;
  class RecordParts;
  class Entry;
  struct Load;

  /// Calls ChunkSource::open, and notes whether the source is slow.
  StoredChunk open(const Dims& index, const FirstRead& first, QuirkLog& quirks) const;

  const std::shared_ptr<const ContextCache> cache_;
  const ArrayMetadata metadata_;
  const std::shared_ptr<const ChunkSource> chunks_;
  const bool is_v3_;
  const std::shared_ptr<const Decoding> decoding_;
  /// What was cached before is checked against the store when it is first used.
  const std::uint64_t opened_at_ = ChunkCache::tick();
  const ChunkGrid unit_grid_;
  const std::uint64_t unit_bytes_;
  const bool can_start_loads_;
  mutable std::atomic<unsigned> slow_opens_in_a_row_ = 0;
};

}  // namespace omnizarr
