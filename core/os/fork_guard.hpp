// Keeping fork() from copying a lock that is held, since nobody in the child would release it.
#pragma once

#include <mutex>

namespace omnizarr {

/// While one lives, a fork() by another thread waits. Any number may live at once. While a fork()
/// waits, other threads cannot make one, so the owner of a guard must not wait for another thread.
class ForkGuard {
 public:
  ForkGuard();
  ForkGuard(const ForkGuard&) = delete;
  ForkGuard& operator=(const ForkGuard&) = delete;
  ~ForkGuard();

  /// Call it before registering a fork handler that waits for threads which may need a guard.
  /// Handlers that were registered later run earlier, so that handler then runs first.
  static void register_handlers();
};

/// Locks a mutex that a forked child may need too, such as one in a handle.
class ForkSafeLock {
 public:
  explicit ForkSafeLock(std::mutex& mutex) : lock_(mutex) {}

 private:
  const ForkGuard guard_;
  const std::lock_guard<std::mutex> lock_;
};

}  // namespace omnizarr
