// A shared pointer that many threads read all the time, and that is seldom replaced.
#pragma once

#include <atomic>
#include <memory>
#include <utility>

#include "core/os/fork_guard.hpp"

namespace omnizarr {

/// Any thread may call any member, in a forked child too. Readers take no lock.
template <class T>
class Published {
 public:
  using Pointer = std::shared_ptr<const T>;

  explicit Published(Pointer first) : current_(new Pointer(std::move(first))) {}
  Published(const Published&) = delete;
  Published& operator=(const Published&) = delete;
  ~Published() { delete current_.load(); }

  Pointer get() const {
    const ForkGuard guard(ForkStage::published_pointer);
    return *current_.load();
  }

  /// Returns the previous pointer, once no reader can still be copying it.
  Pointer exchange(Pointer next) {
    const std::unique_ptr<Pointer> previous(current_.exchange(new Pointer(std::move(next))));
    await_guards(ForkStage::published_pointer);
    return std::move(*previous);
  }

 private:
  std::atomic<Pointer*> current_;
};

}  // namespace omnizarr
