// State that a forked child must not inherit, since threads that it lacks may be in the midst of
// it.
#pragma once

#include <pthread.h>

#include <atomic>
#include <functional>
#include <memory>

namespace omnizarr {

/// Differs between a process and each child that it forks after the first call.
inline unsigned fork_depth() {
  static std::atomic<unsigned> depth = 0;
  [[maybe_unused]] static const int registered = pthread_atfork(nullptr, nullptr, [] { ++depth; });
  return depth.load(std::memory_order_relaxed);
}

/// A T that is made anew in a forked child, where the parent's is never touched again.
template <class T>
class PerProcess {
 public:
  explicit PerProcess(std::function<std::shared_ptr<T>()> make)
      : make_(std::move(make)), held_(new Held{fork_depth(), make_()}) {}
  PerProcess(const PerProcess&) = delete;
  PerProcess& operator=(const PerProcess&) = delete;
  ~PerProcess() {
    if (const Held* held = held_; held->depth == fork_depth()) delete held;
  }

  T& get() const {
    Held* held = held_.load(std::memory_order_acquire);
    if (held->depth == fork_depth()) return *held->value;
    std::unique_ptr<Held> fresh(new Held{fork_depth(), make_()});
    return *(held_.compare_exchange_strong(held, fresh.get()) ? fresh.release() : held)->value;
  }

 private:
  struct Held {
    unsigned depth;
    std::shared_ptr<T> value;
  };

  const std::function<std::shared_ptr<T>()> make_;
  mutable std::atomic<Held*> held_;
};

}  // namespace omnizarr
