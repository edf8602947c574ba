#include "core/claim.hpp"

#include <condition_variable>
#include <memory>
#include <utility>

#include "core/error.hpp"
#include "core/stop.hpp"

namespace omnizarr {

void Claim::lock() {
  struct Signal {
    void raise() {
      const std::lock_guard guard(mutex);
      is_raised = true;
      raised.notify_one();
    }

    std::mutex mutex;
    std::condition_variable raised;
    bool is_raised = false;
  };

  while (!try_lock()) {
    const StopState stop = current_stop();
    const std::stop_token token = stop.is_cleanup ? std::stop_token() : stop.token;
    require_no_stop(token);
    const auto signal = std::make_shared<Signal>();
    const auto wake = [signal] { signal->raise(); };
    if (lock_or_notify(wake)) return;
    const std::stop_callback on_stop(token, wake);
    std::unique_lock guard(signal->mutex);
    signal->raised.wait(guard, [&] { return signal->is_raised; });
  }
}

bool Claim::lock_or_notify(std::function<void()> on_unlock) {
  const std::lock_guard guard(mutex_);
  if (is_taken_ && on_unlock) waiters_.push_back(std::move(on_unlock));
  return !std::exchange(is_taken_, true);
}

void Claim::unlock() {
  std::unique_lock guard(mutex_);
  is_taken_ = false;
  const std::vector<std::function<void()>> waiters = std::exchange(waiters_, {});
  guard.unlock();
  for (const std::function<void()>& waiter : waiters) waiter();
}

}  // namespace omnizarr
