#pragma once

#include <functional>
#include <mutex>
#include <vector>

namespace omnizarr {

/// A lock that is held during a request to a store. Unlike a mutex, any thread may unlock it, and
/// waiting for it needs no thread and ends at a stop request.
class Claim {
 public:
  /// Throws Errc::cancelled if a stop is requested while it waits; see core/stop.hpp.
  void lock();
  bool try_lock() { return lock_or_notify(nullptr); }
  /// If the claim is taken, returns false, and the thread that unlocks it then calls `on_unlock`,
  /// which must not block or throw.
  bool lock_or_notify(std::function<void()> on_unlock);
  void unlock();

 private:
  std::mutex mutex_;
  bool is_taken_ = false;
  std::vector<std::function<void()>> waiters_;
};

}  // namespace omnizarr
