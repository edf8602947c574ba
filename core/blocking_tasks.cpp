#include "core/blocking_tasks.hpp"

#include <array>
#include <cstddef>
#include <deque>
#include <mutex>
#include <utility>

#include "core/os/per_process.hpp"
#include "core/thread_pool.hpp"

namespace omnizarr {
namespace {

class BlockingQueue {
 public:
  void submit(std::function<void()> task) {
    constexpr unsigned most_workers = 64;
    const std::lock_guard lock(mutex_);
    if (workers_ < most_workers) {
      submit_long_task_to_pool([this] { work(); });
      ++workers_;
    }
    tasks_.push_back(std::move(task));
  }

 private:
  void work() {
    std::unique_lock lock(mutex_);
    while (!tasks_.empty()) {
      std::function<void()> task = std::move(tasks_.front());
      tasks_.pop_front();
      lock.unlock();
      task();
      task = nullptr;
      lock.lock();
    }
    --workers_;
  }

  std::mutex mutex_;
  std::deque<std::function<void()>> tasks_;
  unsigned workers_ = 0;
};

}  // namespace

void submit_blocking(Blocking kind, std::function<void()> task) {
  // Never destroyed, because the pool's threads are detached.
  static const auto* const queues = new PerProcess<std::array<BlockingQueue, 2>>;
  queues->get().at(static_cast<std::size_t>(kind)).submit(std::move(task));
}

}  // namespace omnizarr
