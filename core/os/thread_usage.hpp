// What the system has counted for the calling thread.
#pragma once

#include <chrono>
#include <cstdint>

namespace omnizarr {

struct ThreadUsage {
  std::chrono::nanoseconds cpu_time{};
  /// How often the thread gave up its core to wait, for a disk or a lock for example.
  std::int64_t waits = 0;
  /// How often the system took the core away, to run another thread.
  std::int64_t preemptions = 0;
};

/// The totals since the thread started. A count is 0 if the system does not keep it.
ThreadUsage thread_usage();

}  // namespace omnizarr
