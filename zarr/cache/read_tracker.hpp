// A handle's history of reads, and the read-ahead that follows it.
#pragma once

#include "core/os/per_process.hpp"
#include "zarr/cache/read_ahead.hpp"

namespace omnizarr {

/// Any thread may call any member.
class ReadTracker {
 public:
  /// If the Context has no cache, `cache` is null, and so is the `array` of each call.
  explicit ReadTracker(const std::shared_ptr<const ContextCache>& cache)
      : state_([cache] { return std::make_shared<State>(cache); }) {}

  /// A read never waits here. If another thread is using the history, this read is left out of it:
  /// reads that overlap in time follow no single pattern in any case.
  void before_read(const ReadAhead::ArrayPtr& array, const Region& region) {
    State& state = state_.get();
    const std::unique_lock lock(state.mutex, std::try_to_lock);
    if (!lock.owns_lock()) return;
    state.history.add(region);
    if (state.ahead) state.ahead->follow(array, region, state.history);
  }

  void prefetch(const ReadAhead::ArrayPtr& array, const Region& region) const {
    if (const auto& ahead = state_.get().ahead) ahead->prefetch(array, region);
  }

  AccessHistory history() const {
    State& state = state_.get();
    const std::lock_guard lock(state.mutex);
    return state.history;
  }

 private:
  struct State {
    explicit State(const std::shared_ptr<const ContextCache>& cache)
        : ahead(cache ? std::make_unique<ReadAhead>(cache) : nullptr) {}

    std::mutex mutex;
    AccessHistory history;
    const std::unique_ptr<ReadAhead> ahead;
  };

  /// A forked child starts afresh, since another thread may have been reading.
  const PerProcess<State> state_;
};

}  // namespace omnizarr
