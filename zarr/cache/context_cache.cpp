#include "zarr/cache/context_cache.hpp"

#include "core/os/limits.hpp"
#include "core/os/memory_pressure.hpp"
#include "zarr/store/change_notice.hpp"

namespace omnizarr {
namespace {

/// Most of the descriptors that the process may have are left to the rest of it.
std::size_t affordable_files(unsigned wanted) {
  return std::min<std::uint64_t>(wanted, open_file_limit() / 4);
}

}  // namespace

ContextCache::ContextCache(const ContextOptions& options, unsigned thread_count,
                           const std::shared_ptr<Counters>& totals)
    : capacity(options.cache_bytes),
      revalidates(options.revalidate_cache),
      reads_ahead(options.read_ahead && thread_count > 1),
      threads(thread_count),
      counters(totals),
      chunks_([this, files = options.max_open_files] {
        auto cache = std::make_shared<ChunkCache>(capacity, affordable_files(files), counters);
        subscribe_to_changes(cache);
        return cache;
      }),
      background_([executor = options.executor.get()] {
        return std::make_shared<Background>(executor, memory_is_tight);
      }) {}

}  // namespace omnizarr
