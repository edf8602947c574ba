// Finding out, while a loop runs, that its items wait for slow storage, and how many of them are
// then worth running at once. No store has to declare anything, so this works for a cold disk, for
// a network file system, and through any wrapper.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>

#include "core/os/thread_usage.hpp"

namespace omnizarr {

/// How one thread spent a stretch of time.
struct TimeSample {
  std::chrono::nanoseconds elapsed{};
  ThreadUsage usage{};

  /// The time that the thread waited. The system does not say how much of the time off the core
  /// was due to preemption, so none counts unless the thread mostly left the core of its own
  /// accord.
  std::chrono::nanoseconds waiting_time() const;
};

/// Samples the thread that made it. Between samples it costs only a look at the clock.
class WaitWatch {
 public:
  using Clock = std::chrono::steady_clock;

  /// Returns the time since the last sample, if that is long enough to be worth two system calls.
  std::optional<TimeSample> sample();
  /// Leaves out a wait for another thread, which began at `start` and has just ended.
  void excuse_wait(Clock::time_point start);
  /// Leaves out everything since the last sample.
  void restart() { *this = WaitWatch(); }

 private:
  Clock::time_point start_ = Clock::now();
  ThreadUsage usage_ = thread_usage();
};

/// Turns the samples of all threads of a loop into its width. Only one thread at a time may use it.
class WidthControl {
 public:
  explicit WidthControl(unsigned least) : least_(least), width_(least) {}

  /// The width grows, up to `most`, while the threads wait for over a third of their time and
  /// leave cores idle. It shrinks again while they do not wait at all.
  void add(const TimeSample& sample, unsigned most);
  unsigned width() const { return width_; }
  /// Whether a sample with no waiting would change nothing.
  bool is_at_rest() const { return width_ == least_ && waiting_samples_ == 0; }

 private:
  void set_width(unsigned width);

  unsigned least_;
  unsigned width_;
  /// The waiting time less half the CPU time, since that sum was last below zero.
  std::chrono::nanoseconds excess_{};
  // These three cover the same samples as `excess_`.
  unsigned waiting_samples_ = 0;
  std::chrono::nanoseconds elapsed_{};
  std::chrono::nanoseconds computed_{};
  /// The CPU time of the latest samples in a row that had no wait.
  std::chrono::nanoseconds unbroken_{};
};

}  // namespace omnizarr
