// Parallel loops over an Executor, or over the built-in pool.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>

#include "core/function_ref.hpp"
#include "omnizarr/context.hpp"

namespace omnizarr {

class Scheduler {
 public:
  /// Runs everything on the calling thread.
  Scheduler() = default;
  /// A single-threaded scheduler starts no threads, unless `may_wait_apart` is set.
  Scheduler(unsigned threads, std::shared_ptr<Executor> executor, bool may_wait_apart = false);

  /// The memory of a thread apart from its item: its stack, and the state of a usual codec.
  static constexpr double thread_bytes = 256 << 10;

  /// How many threads compute at once.
  unsigned threads() const { return threads_; }
  /// How many items run at once. Those beyond threads() are waiting for a store.
  unsigned width() const { return width_; }
  /// How many items may come to run at once, if they are seen to wait.
  unsigned most_width() const { return std::max(width_, most_width_); }

  /// Whether the library may start threads for it: it has several, or may wait apart, and it has no
  /// Executor.
  bool may_use_own_threads() const { return may_widen_ && !executor_; }
  /// Whether the calling thread is one of several that work on a loop.
  static bool is_in_loop();

  /// A scheduler that runs `width` items at once, if it may start threads.
  Scheduler widened(unsigned width) const;
  /// A scheduler whose loops widen themselves while their items are seen to wait, as they do for a
  /// cold disk or a network file system, if it may start threads. The items that run at once, of
  /// `item_bytes` each, and their threads then take at most `bytes`.
  Scheduler widening_within(double bytes, double item_bytes) const;
  /// A scheduler that widens itself no further than to `width`.
  Scheduler widening_at_most_to(std::uint64_t width) const;
  /// A scheduler in which at most `threads` threads compute, and which does not widen itself.
  Scheduler narrowed(unsigned threads) const;

  /// Calls `body` with 0 to `count` - 1, in any order, on the calling thread and on helpers. After
  /// a throw no further item starts, and the exception is rethrown.
  ///
  /// It waits only for items that have started, so loops may nest. Each loop runs up to its own
  /// width() of items at once. Nested loops on one executor share their helpers, so together they
  /// have as many threads as the widest of them, and the ComputeSlots of the outermost.
  void parallel_for(std::uint64_t count, FunctionRef<void(std::uint64_t)> body) const;

 private:
  friend class Team;
  unsigned threads_ = 1;
  unsigned width_ = 1;
  unsigned most_width_ = 1;
  bool may_widen_ = false;
  std::shared_ptr<Executor> executor_;
};

/// Runs `wait`, which waits for something that more threads would not hasten. A loop does not widen
/// itself on account of it.
void wait_without_widening(FunctionRef<void()> wait);

class Team;

/// Held while an item computes, so that a widened loop keeps only threads() cores busy. A loop that
/// starts meanwhile runs on the calling thread alone. Outside a widened loop it does nothing, so
/// when a loop widens itself, the items that are already computing finish without a slot.
class ComputeSlot {
 public:
  /// Throws Errc::cancelled if a stop is requested while it waits; see core/stop.hpp.
  ComputeSlot();
  ~ComputeSlot();
  ComputeSlot(const ComputeSlot&) = delete;
  ComputeSlot& operator=(const ComputeSlot&) = delete;

 private:
  Team* team_ = nullptr;
};

}  // namespace omnizarr
