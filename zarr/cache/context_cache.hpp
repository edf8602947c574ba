// A Context's cache, with its settings and its background work.
#pragma once

#include "core/os/per_process.hpp"
#include "zarr/cache/background.hpp"
#include "zarr/cache/chunk_cache.hpp"

namespace omnizarr {

class ContextCache {
 public:
  ContextCache(const ContextOptions& options, unsigned thread_count,
               const std::shared_ptr<Counters>& totals);

  /// A forked child gets a new, empty cache and its own background.
  ChunkCache& chunks() const { return chunks_.get(); }
  Background& background() const { return background_.get(); }

  const std::uint64_t capacity;
  const bool revalidates;
  const bool reads_ahead;
  const unsigned threads;
  const std::shared_ptr<Counters> counters;

 private:
  PerProcess<ChunkCache> chunks_;
  PerProcess<Background> background_;
};

}  // namespace omnizarr
