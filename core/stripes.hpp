// Striping: state that all threads change is split into stripes, each in a cache line of its own,
// so that threads on different cores seldom write to the same line.
#pragma once

#include <atomic>
#include <cstddef>

namespace omnizarr {

inline constexpr std::size_t cache_line = 64;
inline constexpr std::size_t stripe_count = 64;

/// The calling thread's stripe, which never changes. Threads get the stripes in turn, so several
/// may share one.
inline std::size_t own_stripe() {
  static std::atomic<std::size_t> threads_seen = 0;
  thread_local const std::size_t stripe = threads_seen++ % stripe_count;
  return stripe;
}

}  // namespace omnizarr
