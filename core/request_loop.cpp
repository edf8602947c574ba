#include "core/request_loop.hpp"

#include <algorithm>

namespace omnizarr {

RequestLoop::RequestLoop(const Scheduler& scheduler, std::uint64_t window)
    : workers_(scheduler.narrowed(scheduler.threads())),
      window_(std::max<std::uint64_t>(window, 1)) {}

void RequestLoop::run(std::uint64_t count, FunctionRef<void(std::uint64_t)> begin) {
  Lock lock(mutex_);
  count_ = count;
  for (;;) {
    answered_.wait(lock, [this] { return count_runnable() != 0 || waiting_.empty(); });
    const auto threads = static_cast<unsigned>(
        std::min<std::uint64_t>(count_runnable(), failure_ ? 1 : workers_.threads()));
    if (threads == 0) break;
    working_ = threads;
    lock.unlock();
    std::exception_ptr error;
    try {
      workers_.parallel_for(threads, [&](std::uint64_t) { work(begin); });
    } catch (...) {
      error = std::current_exception();
    }
    lock.lock();
    if (!failure_) failure_ = std::move(error);
  }
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
}

RequestLoop::Steps::iterator RequestLoop::add_step(std::function<void()> action) {
  const Lock lock(mutex_);
  return waiting_.insert(waiting_.end(), Step{std::move(action)});
}

void RequestLoop::release(Steps::iterator step) noexcept {
  // The loop may be gone as soon as the mutex is free, so it is notified before that.
  const Lock lock(mutex_);
  if (--step->holds != 0) return;
  ready_.splice(ready_.end(), waiting_, step);
  answered_.notify_one();
}

std::uint64_t RequestLoop::count_runnable() const {
  const std::uint64_t under_way = waiting_.size() + ready_.size() + running_;
  const std::uint64_t room = failure_ ? 0 : window_ - std::min(window_, under_way);
  return ready_.size() + std::min(room, count_ - next_);
}

// A thread with nothing to do returns, and so is free to help with the loops within a step. The
// others then return too as soon as there is work for it again.
void RequestLoop::work(FunctionRef<void(std::uint64_t)> begin) {
  Lock lock(mutex_);
  while (count_runnable() != 0) {
    Steps taken;
    if (!ready_.empty()) taken.splice(taken.end(), ready_, ready_.begin());
    const std::uint64_t item = taken.empty() ? next_++ : 0;
    const bool has_failed = failure_ != nullptr;
    ++running_;
    lock.unlock();
    std::exception_ptr error;
    try {
      if (!has_failed) taken.empty() ? begin(item) : taken.front().run();
    } catch (...) {
      error = std::current_exception();
    }
    taken.clear();
    lock.lock();
    --running_;
    if (!failure_) failure_ = std::move(error);
    if (count_runnable() > 1 && working_ < workers_.threads()) break;
  }
  --working_;
}

}  // namespace omnizarr
