// What a handle remembers of its reads.
#pragma once

#include "core/fork_guard.hpp"
#include "zarr/cache/read_ahead.hpp"

namespace omnizarr {

/// Any thread may call any member.
class ReadTracker {
 public:
  /// `cache` is null if it is off, and so is then each `array` below.
  explicit ReadTracker(const std::shared_ptr<const ContextCache>& cache)
      : ahead_(cache ? std::make_unique<ReadAhead>(cache) : nullptr) {}

  void before_read(const ReadAhead::ArrayPtr& array, const Region& region) {
    const ForkSafeLock lock(mutex_);
    history_.add(region);
    if (ahead_) ahead_->follow(array, region, history_);
  }

  void prefetch(const ReadAhead::ArrayPtr& array, const Region& region) const {
    if (ahead_) ahead_->prefetch(array, region);
  }

  AccessHistory history() const {
    const ForkSafeLock lock(mutex_);
    return history_;
  }

 private:
  mutable std::mutex mutex_;
  AccessHistory history_;
  const std::unique_ptr<ReadAhead> ahead_;
};

}  // namespace omnizarr
