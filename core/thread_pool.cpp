#include "core/thread_pool.hpp"

#include <pthread.h>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <system_error>
#include <thread>
#include <vector>

#include "core/spin.hpp"

namespace omnizarr {
namespace {

constexpr auto idle_lifetime = std::chrono::seconds(10);

class ThreadPool {
 public:
  void submit(std::function<void()> task, unsigned most_threads) {
    const std::lock_guard lock(mutex_);
    tasks_.push_back(std::move(task));
    has_tasks_ = true;
    if (tasks_.size() > idle_ && threads_ < most_threads) start_thread();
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
      if (threads_ == 0) tasks_.clear();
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
      spin_until([this] { return has_tasks_.load(std::memory_order_relaxed); });
      std::unique_lock lock(mutex_);
      const bool woken = await_task(lock);
      --idle_;
      if (!woken) {
        --threads_;
        return;
      }
      std::function<void()> task = std::move(tasks_.front());
      tasks_.pop_front();
      has_tasks_ = !tasks_.empty();
      lock.unlock();
      task();
      task = nullptr;
      lock.lock();
      ++idle_;
    }
  }

  std::mutex mutex_;
  /// The thread that fell asleep last is woken first. Each thread keeps its codecs' state and some
  /// freed memory, so work that was planned for a few threads must not wander over all of them.
  std::vector<std::condition_variable*> sleepers_;
  std::deque<std::function<void()>> tasks_;
  std::atomic<bool> has_tasks_ = false;
  unsigned threads_ = 0;
  unsigned idle_ = 0;
};

/// Pools are never destroyed: their threads are detached, and after a fork the old pool's mutex
/// may be held by a thread that no longer exists.
ThreadPool*& current_pool() {
  static ThreadPool* pool = [] {
    pthread_atfork(nullptr, nullptr, [] { current_pool() = new ThreadPool; });
    return new ThreadPool;
  }();
  return pool;
}

}  // namespace

void submit_to_pool(std::function<void()> task, unsigned most_threads) {
  current_pool()->submit(std::move(task), most_threads);
}

}  // namespace omnizarr
