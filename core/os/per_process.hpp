// State that a forked child must not inherit, because threads that the child lacks may have been
// changing it.
#pragma once

#include <atomic>
#include <functional>
#include <memory>

#include "core/os/fork_guard.hpp"

namespace omnizarr {

/// Holds one T. A forked child makes its own on first use, and never touches the parent's.
template <class T>
class PerProcess {
 public:
  PerProcess() : PerProcess([] { return std::make_shared<T>(); }) {}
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
