#include "zarr/cache/background.hpp"

#include <algorithm>
#include <chrono>
#include <optional>
#include <thread>
#include <utility>

#include "core/exit_guard.hpp"
#include "core/os/fork_guard.hpp"
#include "core/stop.hpp"
#include "core/thread_pool.hpp"

namespace omnizarr {
namespace {

constexpr std::size_t most_tasks = 16384;
constexpr auto pause_for_reads = std::chrono::milliseconds(1);

bool is_over(const std::shared_ptr<BackgroundTask>& task) {
  return task->cancelled || task->started == task->steps;
}

}  // namespace

/// A step that can be suspended. Until it ends, the function that wakes it keeps it alive. That
/// function may still be called afterwards, and then finds a load that is not suspended.
struct Background::Load {
  Load(std::shared_ptr<BackgroundTask> of, std::uint64_t number)
      : task(std::move(of)), step(number) {}

  std::shared_ptr<BackgroundTask> task;
  const std::uint64_t step;
  std::optional<ExitGuard> exit_guard;
  BackgroundTask::Advance advance;
  // The mutex guards these two.
  bool is_suspended = false;
  bool is_woken = false;
};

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
  if (is_exiting()) return;
  Lock lock(mutex_);
  if (tasks_.size() == most_tasks) std::erase_if(tasks_, is_over);
  if (tasks_.size() == most_tasks) return;
  tasks_.push_back(std::move(task));
  recruit(lock);
}

void Background::withdraw(const void* owner) {
  Lock lock(mutex_);
  std::erase_if(tasks_, [owner](const auto& task) { return task->owner == owner; });
  changed_.wait(lock, [&] {
    return std::find(running_owners_.begin(), running_owners_.end(), owner) ==
           running_owners_.end();
  });
}

void Background::work() {
  Lock lock(mutex_);
  while (await_work(lock)) {
    if (!woken_.empty()) {
      const LoadPtr load = std::move(woken_.front());
      woken_.pop_front();
      resume(load, lock);
      continue;
    }
    std::shared_ptr<BackgroundTask> task = tasks_.front();
    const void* const owner = task->owner;
    const std::uint64_t step = task->started++;
    running_owners_.push_back(owner);
    if (is_over(task)) tasks_.pop_front();
    if (is_suspendable(*task)) {
      ++loads_;
      resume(std::make_shared<Load>(std::move(task), step), lock);
      continue;
    }
    ++blocked_workers_;
    recruit(lock);
    run_step(*task, step);
    task.reset();
    lock.lock();
    --blocked_workers_;
    end_step(owner);
  }
  --workers_;
}

bool Background::await_work(Lock& lock) {
  while (woken_.empty()) {
    while (!tasks_.empty() && is_over(tasks_.front())) tasks_.pop_front();
    const unsigned for_reads = std::max(foreground_loads_.load(), left_to_reads());
    if (!tasks_.empty() && running_owners_.size() + for_reads < tasks_.front()->width) break;
    if (loads_ != 0 && !has_idle_worker_) {
      has_idle_worker_ = true;
      changed_.wait(lock);
      has_idle_worker_ = false;
      continue;
    }
    // If reads leave no room, only the last worker stays to wait for some.
    if (tasks_.empty() || !running_owners_.empty()) return false;
    changed_.wait_for(lock, pause_for_reads);
  }
  return true;
}

void Background::resume(const LoadPtr& load, Lock& lock) {
  const void* const owner = load->task->owner;
  load->is_suspended = load->is_woken = false;
  recruit(lock);
  const bool has_ended = advance(load);
  lock.lock();
  if (has_ended) {
    --loads_;
    end_step(owner);
  } else if (load->is_woken) {
    woken_.push_back(load);
  } else {
    load->is_suspended = true;
  }
}

bool Background::advance(const LoadPtr& load) noexcept {
  const ForkGuard guard(ForkStage::background_step);
  try {
    BackgroundTask& task = *load->task;
    const StopScope stop(task.stop.get_token());
    if (!load->exit_guard) {
      load->exit_guard.emplace(task.stop, std::thread::id());
      if (!load->exit_guard->is_admitted() || is_tight_(task.step_bytes)) task.cancelled = true;
      if (!task.cancelled)
        load->advance =
            task.start(load->step, [self = shared_from_this(), load] { self->wake(load); });
    }
    if (load->advance && !load->advance()) return false;
  } catch (...) {
    // A read that needs the chunk loads it again, and reports the error.
  }
  load->advance = nullptr;
  load->task.reset();
  load->exit_guard.reset();
  return true;
}

void Background::wake(const LoadPtr& load) {
  Lock lock(mutex_);
  load->is_woken = true;
  if (!std::exchange(load->is_suspended, false)) return;
  woken_.push_back(load);
  recruit(lock);
}

void Background::end_step(const void* owner) {
  running_owners_.erase(std::find(running_owners_.begin(), running_owners_.end(), owner));
  changed_.notify_all();
}

void Background::run_step(BackgroundTask& task, std::uint64_t step) const noexcept {
  const ForkGuard guard(ForkStage::background_step);
  try {
    const ExitGuard exit_guard(task.stop);
    if (!exit_guard.is_admitted() || is_tight_(task.step_bytes)) task.cancelled = true;
    const StopScope stop(task.stop.get_token());
    if (!task.cancelled) task.run(step);
  } catch (...) {
    // A read that needs the chunk loads it again, and reports the error.
  }
}

bool Background::wants_worker() const {
  const unsigned computing = workers_ - blocked_workers_;
  if (!woken_.empty() && computing < woken_.front()->task->threads) return true;
  if (tasks_.empty()) return false;
  const BackgroundTask& task = *tasks_.front();
  if (!is_suspendable(task)) return workers_ + left_to_reads() < task.width;
  return computing < task.threads && running_owners_.size() + left_to_reads() < task.width;
}

void Background::recruit(Lock& lock) noexcept {
  if (has_idle_worker_) changed_.notify_all();
  const bool starts = !has_idle_worker_ && wants_worker();
  workers_ += starts ? 1 : 0;
  lock.unlock();
  if (!starts) return;
  try {
    auto worker = [self = shared_from_this()] { self->work(); };
    if (executor_ != nullptr) {
      executor_->submit(std::move(worker));
    } else {
      submit_long_task_to_pool(std::move(worker));
    }
  } catch (...) {
    const std::lock_guard refused(mutex_);
    --workers_;
  }
}

}  // namespace omnizarr
