// What the library does about fork().
//
// A child has only the thread that forked, so a lock that another thread held stays locked for
// good. The library has one fork handler, and two tools that are built on it. ForkGuard delays a
// fork until shared state is consistent, for state that the child keeps. PerProcess, in
// per_process.hpp, gives the child new state, for caches and for locks that are held for long.
#pragma once

#include <mutex>

namespace omnizarr {

/// A fork takes these stages in order. At each it stops other threads from making a guard of that
/// stage, and waits for those that exist. The owner of a guard may therefore wait for any thread
/// that needs only later stages, but must not need an earlier stage itself.
enum class ForkStage {
  /// A step of prefetching, which may hold the locks of a store or a codec library. A fork waits
  /// for it for five seconds at most, so that a store that hangs does not hang the fork.
  background_step,
  /// A call of a library that has one global lock and reads through a store, as libhdf5 does.
  library_call,
  /// The library's own short locks.
  lock,
  buffer_pool,
  /// The moment in which a reader copies a Published pointer.
  published_pointer,
};

/// While one exists, a fork() by another thread waits. Any number may exist at once, and they may
/// nest.
class ForkGuard {
 public:
  ForkGuard() : ForkGuard(ForkStage::lock) {}
  explicit ForkGuard(ForkStage stage);
  ForkGuard(const ForkGuard&) = delete;
  ForkGuard& operator=(const ForkGuard&) = delete;
  ~ForkGuard();

 private:
  ForkStage stage_;
};

/// Locks a mutex that a forked child may need too, such as one in a handle.
class ForkSafeLock {
 public:
  explicit ForkSafeLock(std::mutex& mutex) : lock_(mutex) {}

 private:
  const ForkGuard guard_;
  const std::lock_guard<std::mutex> lock_;
};

/// Waits, as a fork does, until the guards of `stage` that other threads have now are gone.
void await_guards(ForkStage stage);

/// A number that is one higher in a forked child than in its parent.
unsigned fork_depth();

}  // namespace omnizarr
