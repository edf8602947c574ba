// Optional work, such as prefetching, that uses the threads which a Context's reads leave free.
//
// It runs on the host's Executor, or else as long tasks of the thread pool, which never delay the
// helpers of a read. A fork waits for the steps that are running, and exit() stops them. A step for
// an asynchronous store is suspended while its requests are in flight, and holds no thread
// meanwhile.
#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <stop_token>
#include <vector>

#include "omnizarr/context.hpp"

namespace omnizarr {

struct BackgroundTask {
  const void* owner = nullptr;
  std::uint64_t steps = 0;
  /// Runs one step, given its number. An exception is ignored.
  std::function<void(std::uint64_t)> run{};
  /// A step starts only while fewer loads than this are running, including the loads of reads. One
  /// place is kept free for reads, unless a read is waiting for another thread's load.
  unsigned width = 2;
  /// The memory that a step takes.
  std::uint64_t step_bytes = 0;
  /// Set it to give up the steps that have not started.
  std::atomic<bool> cancelled = false;
  std::uint64_t started = 0;
  /// A request from it also ends the transfers of the steps that have started.
  std::stop_source stop{std::nostopstate};

  /// Does what can be done without waiting, on the terms of Pipeline::advance().
  using Advance = std::function<bool()>;
  /// If it is set, it stands in for `run` on the library's own threads. It takes the step's number
  /// and the function that wakes the step, and returns null if the step has nothing to do.
  std::function<Advance(std::uint64_t, const std::function<void()>&)> start{};
  /// How many threads advance such steps.
  unsigned threads = 1;
};

/// Any thread may call any member.
class Background : public std::enable_shared_from_this<Background> {
 public:
  struct EndActivity {
    unsigned threads;
    void operator()(std::atomic<unsigned>* count) const { *count -= threads; }
  };
  /// While it lives, the background knows what some threads of a read are doing.
  using Activity = std::unique_ptr<std::atomic<unsigned>, EndActivity>;

  /// `executor` may be null, and must outlive every owner. A task is given up when `is_tight` holds
  /// for the bytes of its next step.
  Background(Executor* executor, bool (*is_tight)(std::uint64_t))
      : executor_(executor), is_tight_(is_tight) {}

  /// So many threads of a read are loading chunks, so the background must leave their cores alone.
  Activity note_loading(unsigned threads);
  /// A read is waiting for another thread's load, so the background may use the read's core.
  Activity note_waiting();

  void submit(std::shared_ptr<BackgroundTask> task);
  /// Gives up the owner's tasks, and waits for their steps that have started.
  void withdraw(const void* owner);
  /// Runs one step on the calling thread, unless the task must be given up.
  void run_step(BackgroundTask& task, std::uint64_t step) const noexcept;

 private:
  using Lock = std::unique_lock<std::mutex>;

  struct Load;
  using LoadPtr = std::shared_ptr<Load>;

  bool is_suspendable(const BackgroundTask& task) const {
    return task.start && executor_ == nullptr;
  }
  unsigned left_to_reads() const { return foreground_waits_ == 0 ? 1 : 0; }
  void work();
  /// Returns true once a load has been woken or the first task's next step may start, and false if
  /// the worker is to end.
  bool await_work(Lock& lock);
  void resume(const LoadPtr& load, Lock& lock);
  /// Returns whether the load has ended.
  bool advance(const LoadPtr& load) noexcept;
  void wake(const LoadPtr& load);
  void end_step(const void* owner);
  bool wants_worker() const;
  /// Releases the lock, and gets one more worker if there is work for it.
  void recruit(Lock& lock) noexcept;

  Executor* const executor_;
  bool (*const is_tight_)(std::uint64_t);
  std::atomic<unsigned> foreground_loads_ = 0;
  std::atomic<unsigned> foreground_waits_ = 0;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::shared_ptr<BackgroundTask>> tasks_;
  std::vector<const void*> running_owners_;
  unsigned workers_ = 0;
  /// The workers that are in BackgroundTask::run, and so may wait for a store.
  unsigned blocked_workers_ = 0;
  /// The steps under way that can be suspended, and those of them that are to be advanced.
  unsigned loads_ = 0;
  std::deque<LoadPtr> woken_;
  /// One idle worker stays while there are loads, so that they end even if no thread can be
  /// started.
  bool has_idle_worker_ = false;
};

}  // namespace omnizarr
