#include "core/context.hpp"

#include <algorithm>
#include <cstdlib>

#include "core/os/limits.hpp"
#include "core/text.hpp"
#include "zarr/cache/context_cache.hpp"
#include "zarr/remote/session.hpp"

namespace omnizarr {
namespace {

/// On a single core, requests are still worth keeping in flight, unless one thread is asked for.
Scheduler scheduler_of(const ContextOptions& options) {
  if (options.threads != 0) return {threads_within_file_limit(options.threads), options.executor};
  const char* const setting = std::getenv("OMNIZARR_THREADS");
  const std::int64_t threads = setting != nullptr ? parse_integer(setting).value_or(0) : 0;
  if (threads <= 0)
    return {threads_within_file_limit(available_cores()), options.executor,
            /*may_wait_apart=*/true};
  return {threads_within_file_limit(static_cast<std::uint64_t>(threads)), options.executor};
}

}  // namespace

Context::Context() {
  // Never destroyed, since a static object's destructor may use the library.
  static const Context& shared = *new Context(ContextOptions());
  impl_ = shared.impl_;
}

Context::Context(ContextOptions options) {
  Scheduler scheduler = scheduler_of(options);
  auto counters = std::make_shared<Counters>();
  auto cache = options.cache_bytes != 0
                   ? std::make_shared<const ContextCache>(options, scheduler.threads(), counters)
                   : nullptr;
  impl_ = std::make_shared<Impl>(Impl{std::move(options), std::move(scheduler), std::move(counters),
                                      std::move(cache), std::make_shared<remote::Session>()});
}

Statistics Context::statistics() const {
  const Counters& counters = *impl_->counters;
  const ChunkCache* const cache = impl_->cache ? &impl_->cache->chunks() : nullptr;
  return {.reads = counters.reads.value(),
          .hits = counters.hits.value(),
          .misses = counters.misses.value(),
          .bytes_fetched = counters.bytes_fetched.value(),
          .bytes_decoded = counters.bytes_decoded.value(),
          .read_aheads = counters.read_aheads.value(),
          .read_aheads_used = counters.read_aheads_used.value(),
          .read_aheads_wasted = counters.read_aheads_wasted.value(),
          .cached_bytes = cache != nullptr ? cache->bytes() : 0,
          .open_files = cache != nullptr ? cache->open_files() : 0};
}

void Context::clear_cache() const {
  if (impl_->cache) impl_->cache->chunks().drop_all("");
}

}  // namespace omnizarr
