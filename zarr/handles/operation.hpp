// The state behind an Operation: work that runs in steps, one at a time, on any thread.
#pragma once

#include <condition_variable>
#include <exception>
#include <mutex>
#include <stop_token>
#include <thread>

#include "core/context.hpp"
#include "core/os/fork_guard.hpp"
#include "omnizarr/async.hpp"

namespace omnizarr {

/// Any thread may call any member.
class Operation::Impl : public std::enable_shared_from_this<Impl> {
 public:
  /// Does what can be done now. Returns true if the work is complete. Otherwise it has arranged for
  /// wake() to be called. A step that starts after a stop request must leave the caller's memory
  /// alone.
  using Step = std::function<bool()>;

  /// A request to `stop` is passed on to stop_token().
  explicit Impl(const std::stop_token& stop);

  std::stop_token stop_token() const { return stop_.get_token(); }
  /// Has the first step run. `executor` may be null. `waits` says that a step waits for a store
  /// with latency, and so needs a thread of its own.
  void start(Step step, const std::shared_ptr<Executor>& executor, bool waits);
  /// Has a step run, after the one that is running, if any.
  void wake() noexcept;

  /// Whether this is a forked child, which must call no other member and never destroy the object.
  bool is_inherited() const { return depth_ != fork_depth(); }
  bool wait_for(std::chrono::nanoseconds timeout);
  void wait();
  void cancel() noexcept;
  /// Cancels the operation, whose handle is being destroyed.
  void abandon() noexcept;
  void on_done(Callback callback);

 private:
  using Lock = std::unique_lock<std::mutex>;

  /// Has another thread run the step that is wanted.
  void schedule(Lock& lock) noexcept;
  /// What is left of a cancelled operation may hold the last reference to the Executor, which must
  /// not be destroyed on one of its own threads. So only `on_pool` do steps run once it is done.
  void run_steps(Lock& lock, bool on_pool) noexcept;
  void settle(std::exception_ptr error, Lock& lock) noexcept;
  void run_callbacks(Lock& lock) noexcept;
  void await_callbacks(Lock& lock);

  const unsigned depth_ = fork_depth();
  std::stop_source stop_;
  const std::stop_callback<std::function<void()>> on_stop_;

  std::mutex mutex_;
  std::condition_variable changed_;
  /// Only the thread that runs steps uses it. It is released as soon as the work has ended, which
  /// for a cancelled operation may be after it is done.
  Step step_;
  /// Held until abandon(), so that a step on one of its threads does not drop the last reference.
  std::shared_ptr<Executor> executor_;
  bool waits_ = false;
  bool has_ended_ = false;
  bool wants_step_ = false;
  bool is_queued_ = false;
  /// The thread that is running a step, if any.
  std::thread::id stepping_;
  bool is_calling_ = false;
  bool is_done_ = false;
  std::optional<Error> error_;
  /// What the step threw, if that was not an Error.
  std::exception_ptr other_failure_;
  std::vector<Callback> callbacks_;
};

}  // namespace omnizarr
