#include "zarr/cache/background.hpp"

#include <algorithm>
#include <chrono>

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
    if (tasks_.empty()) return nullptr;
    const unsigned for_reads = std::max(foreground_loads_.load(), left_to_reads());
    if (running_owners_.size() + for_reads < tasks_.front()->width) return tasks_.front();
    // Reads leave no room. Only the last worker stays to wait for some.
    if (!running_owners_.empty()) return nullptr;
    step_ended_.wait_for(lock, pause_for_reads);
  }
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

void Background::recruit(Lock& lock) noexcept {
  const bool starts = !tasks_.empty() && workers_ + left_to_reads() < tasks_.front()->width;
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
