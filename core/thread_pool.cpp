#include "core/thread_pool.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <system_error>
#include <thread>
#include <vector>

#include "core/os/limits.hpp"
#include "core/os/per_process.hpp"
#include "core/spin.hpp"

namespace omnizarr {
namespace {

constexpr auto idle_lifetime = std::chrono::seconds(10);

class ThreadPool {
 public:
  struct Task {
    std::function<void()> run;
    bool is_long = false;
  };

  /// The pool is never destroyed, because its threads are detached.
  static ThreadPool& instance() {
    static const auto* const pool = new PerProcess<ThreadPool>;
    return pool->get();
  }

  void submit(Task task, unsigned most_threads) {
    const std::lock_guard lock(mutex_);
    if (tasks_.size() >= idle_ && (task.is_long || threads_ < most_threads + long_tasks_))
      start_thread();
    // A long task goes first, so that the thread which was started for it takes it.
    const bool is_long = task.is_long;
    tasks_.insert(is_long ? tasks_.begin() : tasks_.end(), std::move(task));
    long_tasks_ += is_long ? 1 : 0;
    has_tasks_ = true;
    if (sleepers_.empty() || tasks_.size() <= idle_ - sleepers_.size()) return;
    sleepers_.back()->notify_one();
    sleepers_.pop_back();
  }

 private:
  void start_thread() {
    try {
      std::thread([this] { work(); }).detach();
      ++threads_;
      ++idle_;
    } catch (const std::system_error&) {
      if (threads_ == 0) throw;
    }
  }

  /// Returns false if no task has come within the lifetime of an idle thread.
  bool await_task(std::unique_lock<std::mutex>& lock) {
    for (bool timed_out = false; tasks_.empty() && !timed_out;) {
      std::condition_variable wake;
      sleepers_.push_back(&wake);
      timed_out = wake.wait_for(lock, idle_lifetime) == std::cv_status::timeout;
      std::erase(sleepers_, &wake);
    }
    return !tasks_.empty();
  }

  void work() {
    for (;;) {
      if (++spinners_ <= most_spinners_)
        spin_until([this] { return has_tasks_.load(std::memory_order_relaxed); });
      --spinners_;
      std::unique_lock lock(mutex_);
      const bool woken = await_task(lock);
      --idle_;
      if (!woken) {
        --threads_;
        return;
      }
      Task task = std::move(tasks_.front());
      tasks_.pop_front();
      has_tasks_ = !tasks_.empty();
      lock.unlock();
      task.run();
      task.run = nullptr;
      lock.lock();
      long_tasks_ -= task.is_long ? 1 : 0;
      ++idle_;
    }
  }

  /// All threads that spin rush for the mutex when a task comes, so only a few may.
  const unsigned most_spinners_ = std::min(available_cores(), 8U);
  std::atomic<unsigned> spinners_ = 0;
  std::mutex mutex_;
  /// The thread that fell asleep last is woken first. Each thread keeps its codecs' state and some
  /// freed memory, so work that was planned for a few threads must not wander over all of them.
  std::vector<std::condition_variable*> sleepers_;
  std::deque<Task> tasks_;
  std::atomic<bool> has_tasks_ = false;
  unsigned threads_ = 0;
  unsigned idle_ = 0;
  unsigned long_tasks_ = 0;  ///< Queued or running.
};

}  // namespace

void submit_to_pool(std::function<void()> task, unsigned most_threads) {
  ThreadPool::instance().submit({std::move(task)}, most_threads);
}

void submit_long_task_to_pool(std::function<void()> task) {
  ThreadPool::instance().submit({std::move(task), true}, 0);
}

}  // namespace omnizarr
