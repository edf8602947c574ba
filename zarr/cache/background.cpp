#include "zarr/cache/background.hpp"

#include <pthread.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <thread>

#include "core/os/fork_guard.hpp"

namespace omnizarr {
namespace {

constexpr std::size_t most_tasks = 16384;
constexpr auto idle_lifetime = std::chrono::seconds(1);
constexpr auto pause_for_reads = std::chrono::milliseconds(1);
/// A store that hangs must not hang a fork or an exit.
constexpr auto longest_wait_for_steps = std::chrono::seconds(5);

/// Every step passes through it. A step may hold locks of a store or a codec library, which would
/// stay locked in a forked child, and uses statics, which are destroyed at exit.
class Gate {
 public:
  /// Never destroyed: workers outlive static destruction.
  static Gate*& current() {
    static Gate* gate = [] {
      // A fork waits for the steps, and they need guards and buffers in order to end.
      ForkGuard::register_handlers();
      pthread_atfork([] { current()->close(false); }, [] { current()->reopen(); },
                     [] { current() = new Gate; });
      std::atexit([] { current()->close(true); });
      return new Gate;
    }();
    return gate;
  }

  /// Returns false if the process is ending.
  bool enter() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return forks_ == 0 || exiting_; });
    if (!exiting_) ++inside_;
    return !exiting_;
  }

  void leave() {
    const std::lock_guard lock(mutex_);
    if (--inside_ == 0) changed_.notify_all();
  }

 private:
  void close(bool for_good) {
    std::unique_lock lock(mutex_);
    exiting_ |= for_good;
    forks_ += for_good ? 0 : 1;
    changed_.wait_for(lock, longest_wait_for_steps, [this] { return inside_ == 0; });
  }

  void reopen() {
    const std::lock_guard lock(mutex_);
    --forks_;
    changed_.notify_all();
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  unsigned inside_ = 0;
  unsigned forks_ = 0;
  bool exiting_ = false;
};

bool is_over(const std::shared_ptr<BackgroundTask>& task) {
  return task->cancelled || task->started == task->steps;
}

}  // namespace

Background::Activity Background::note_loading(unsigned threads) {
  foreground_loads_ += threads;
  return {&foreground_loads_, {threads}};
}

Background::Activity Background::note_waiting() {
  ++foreground_waits_;
  Lock lock(mutex_);
  recruit(lock);
  return {&foreground_waits_, {1}};
}

void Background::submit(std::shared_ptr<BackgroundTask> task) {
  Gate::current();  // Its handlers are in place before any step can run.
  Lock lock(mutex_);
  if (tasks_.size() == most_tasks) std::erase_if(tasks_, is_over);
  if (tasks_.size() == most_tasks) return;
  tasks_.push_back(std::move(task));
  recruit(lock);
}

void Background::withdraw(const void* owner) {
  Lock lock(mutex_);
  std::erase_if(tasks_, [owner](const auto& task) { return task->owner == owner; });
  step_ended_.wait(lock, [&] {
    return std::find(running_owners_.begin(), running_owners_.end(), owner) ==
           running_owners_.end();
  });
}

void Background::work() {
  Lock lock(mutex_);
  while (std::shared_ptr<BackgroundTask> task = await_task(lock)) {
    const void* const owner = task->owner;
    const std::uint64_t step = task->started++;
    running_owners_.push_back(owner);
    if (is_over(task)) tasks_.pop_front();
    recruit(lock);
    run_step(*task, step);
    task.reset();
    lock.lock();
    running_owners_.erase(std::find(running_owners_.begin(), running_owners_.end(), owner));
    step_ended_.notify_all();
  }
  --workers_;
}

std::shared_ptr<BackgroundTask> Background::await_task(Lock& lock) {
  for (;;) {
    while (!tasks_.empty() && is_over(tasks_.front())) tasks_.pop_front();
    if (tasks_.empty()) {
      if (executor_ != nullptr) return nullptr;
      ++idle_workers_;
      submitted_.wait_for(lock, idle_lifetime, [this] { return !tasks_.empty(); });
      --idle_workers_;
      if (tasks_.empty()) return nullptr;
    } else if (running_owners_.size() + std::max(foreground_loads_.load(), left_to_reads()) <
               tasks_.front()->width) {
      return tasks_.front();
    } else if (!running_owners_.empty()) {
      return nullptr;
    } else {
      step_ended_.wait_for(lock, pause_for_reads);
    }
  }
}

void Background::run_step(BackgroundTask& task, std::uint64_t step) const noexcept {
  Gate& gate = *Gate::current();
  if (!gate.enter()) {
    task.cancelled = true;
    return;
  }
  try {
    if (is_tight_(task.step_bytes)) task.cancelled = true;
    if (!task.cancelled) task.run(step);
  } catch (...) {
    // Whoever reads the chunk loads it again, and gets the error.
  }
  gate.leave();
}

void Background::recruit(Lock& lock) noexcept {
  const bool has_work = !tasks_.empty();
  const bool wakes = has_work && idle_workers_ != 0;
  const bool starts = has_work && !wakes && workers_ + left_to_reads() < tasks_.front()->width;
  workers_ += starts ? 1 : 0;
  lock.unlock();
  if (wakes) submitted_.notify_one();
  if (!starts) return;
  try {
    auto worker = [self = shared_from_this()] { self->work(); };
    if (executor_ != nullptr) {
      executor_->submit(std::move(worker));
    } else {
      std::thread(std::move(worker)).detach();
    }
  } catch (...) {
    const std::lock_guard refused(mutex_);
    --workers_;
  }
}

}  // namespace omnizarr
