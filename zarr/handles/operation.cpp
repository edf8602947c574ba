#include "zarr/handles/operation.hpp"

#include <algorithm>
#include <cstddef>
#include <memory>
#include <utility>
#include <vector>

#include "core/blocking_tasks.hpp"
#include "core/error.hpp"
#include "core/exit_guard.hpp"
#include "core/os/limits.hpp"
#include "core/stop.hpp"
#include "core/thread_pool.hpp"

namespace omnizarr {
namespace {

/// A callback that cancels an operation runs that operation's callbacks, which may cancel the next.
/// At this depth they are postponed until the callback returns, so that the stack cannot overflow.
constexpr unsigned deepest_callback = 16;
thread_local unsigned callback_depth = 0;
using PostponedOperations = std::vector<std::shared_ptr<Access::OperationImpl>>;
thread_local PostponedOperations* postponed_operations = nullptr;

Error inherited_operation() {
  return {Errc::cancelled, "the operation belongs to the process that this one was forked from"};
}

std::exception_ptr cancelled_operation() {
  return std::make_exception_ptr(Error(Errc::cancelled, "the operation was cancelled"));
}

/// Each thread gets an Error that shares nothing with another's. ThreadSanitizer cannot see the
/// reference counts inside an exception, and would report a race where it is freed.
std::optional<Error> unshared(const std::optional<Error>& error) {
  if (!error) return std::nullopt;
  return Error(error->code(), error->cause(), error->key(), error->pointer(), error->detail());
}

}  // namespace

Operation::Impl::Impl(const std::stop_token& stop)
    : on_stop_(stop, [this] {
        if (!is_inherited()) stop_.request_stop();
      }) {}

void Operation::Impl::start(Step step, const std::shared_ptr<Executor>& executor, bool waits) {
  step_ = std::move(step);
  executor_ = executor;
  waits_ = waits;
  wake();
}

void Operation::Impl::wake() noexcept {
  Lock lock(mutex_);
  wants_step_ = true;
  changed_.notify_all();
  schedule(lock);
}

void Operation::Impl::schedule(Lock& lock) noexcept {
  if (!wants_step_ || has_ended_ || stepping_ != std::thread::id() || is_queued_ || is_exiting())
    return;
  is_queued_ = true;
  std::shared_ptr<Executor> executor = is_done_ ? nullptr : executor_;
  lock.unlock();
  bool is_refused = false;
  try {
    auto task = [self = shared_from_this(), on_pool = !executor] {
      const ExitGuard guard(self->stop_);
      Lock held(self->mutex_);
      self->is_queued_ = false;
      if (guard.is_admitted()) self->run_steps(held, on_pool);
    };
    if (executor) {
      executor->submit(std::move(task));
    } else if (waits_) {
      submit_blocking(Blocking::operation, std::move(task));
    } else {
      submit_to_pool(std::move(task), available_cores());
    }
  } catch (...) {
    is_refused = true;
  }
  executor.reset();
  lock.lock();
  if (!is_refused) return;
  // With no thread to be had, the step is left to a caller that waits or polls.
  is_queued_ = false;
  changed_.notify_all();
}

void Operation::Impl::run_steps(Lock& lock, bool on_pool) noexcept {
  while (wants_step_ && !has_ended_ && stepping_ == std::thread::id() && (on_pool || !is_done_)) {
    wants_step_ = false;
    stepping_ = std::this_thread::get_id();
    lock.unlock();
    bool has_ended = true;
    std::exception_ptr error;
    try {
      const StopScope stop(StopState{stop_token()});
      has_ended = step_();
    } catch (...) {
      error = std::current_exception();
    }
    if (has_ended) step_ = nullptr;
    lock.lock();
    stepping_ = {};
    changed_.notify_all();
    if (has_ended) {
      has_ended_ = true;
      settle(std::move(error), lock);
    } else if (stop_.stop_requested()) {
      settle(cancelled_operation(), lock);
    }
  }
  schedule(lock);
}

void Operation::Impl::settle(std::exception_ptr error, Lock& lock) noexcept {
  if (std::exchange(is_done_, true)) return;
  try {
    if (error) std::rethrow_exception(std::exchange(error, nullptr));
  } catch (const Error& thrown) {
    error_ = unshared(thrown);
  } catch (const std::exception& thrown) {
    error_ = Error(Errc::io, thrown.what());
    other_failure_ = std::current_exception();
  } catch (...) {
    error_ = Error(Errc::io, "an exception of an unknown type");
    other_failure_ = std::current_exception();
  }
  is_calling_ = true;
  if (callback_depth == deepest_callback) {
    postponed_operations->push_back(shared_from_this());
    changed_.notify_all();
    return;
  }
  PostponedOperations postponed;
  PostponedOperations* const outer = std::exchange(postponed_operations, &postponed);
  run_callbacks(lock);
  if (!postponed.empty()) {
    lock.unlock();
    // Their callbacks may add more.
    for (std::size_t i = 0; i < postponed.size(); ++i) {
      const std::shared_ptr<Impl> next = std::move(postponed[i]);
      Lock held(next->mutex_);
      next->run_callbacks(held);
    }
    lock.lock();
  }
  postponed_operations = outer;
}

void Operation::Impl::run_callbacks(Lock& lock) noexcept {
  std::vector<Callback> callbacks = std::exchange(callbacks_, {});
  lock.unlock();
  if (!callbacks.empty()) {
    const StopScope stop(StopState{});
    ++callback_depth;
    for (const Callback& callback : callbacks) callback(unshared(error_));
    callbacks.clear();
    --callback_depth;
  }
  lock.lock();
  is_calling_ = false;
  changed_.notify_all();
}

void Operation::Impl::await_callbacks(Lock& lock) {
  // Two callbacks that cancel each other's operation would otherwise wait for each other.
  if (callback_depth == 0) changed_.wait(lock, [this] { return !is_calling_; });
}

bool Operation::Impl::wait_for(std::chrono::nanoseconds timeout) {
  // The limit keeps the deadline from overflowing.
  const auto deadline = std::chrono::steady_clock::now() +
                        std::clamp<std::chrono::nanoseconds>(timeout, {}, std::chrono::years(100));
  Lock lock(mutex_);
  do {
    // No other thread will run the step during exit(), or if the system refuses threads.
    if (!is_queued_ || is_exiting()) run_steps(lock, false);
  } while (!is_done_ && timeout.count() > 0 &&
           changed_.wait_until(lock, deadline) == std::cv_status::no_timeout);
  return is_done_;
}

void Operation::Impl::wait() {
  Lock lock(mutex_);
  while (!is_done_) {
    run_steps(lock, false);
    if (!is_done_) changed_.wait(lock);
  }
  await_callbacks(lock);
  if (other_failure_) std::rethrow_exception(other_failure_);
  if (const std::optional<Error> error = unshared(error_)) throw Error(*error);
}

void Operation::Impl::cancel() noexcept {
  stop_.request_stop();
  Lock lock(mutex_);
  if (stepping_ == std::this_thread::get_id()) return;
  changed_.wait(lock, [this] { return is_done_ || stepping_ == std::thread::id(); });
  if (!is_done_) settle(cancelled_operation(), lock);
  await_callbacks(lock);
}

void Operation::Impl::abandon() noexcept {
  cancel();
  Lock lock(mutex_);
  const std::shared_ptr<Executor> executor = std::move(executor_);
  lock.unlock();
}

void Operation::Impl::on_done(Callback callback) {
  Lock lock(mutex_);
  if (!is_done_) return callbacks_.push_back(std::move(callback));
  lock.unlock();
  callback(unshared(error_));
}

// A callback may destroy the handle, so the members that run callbacks hold the state themselves.

Operation& Operation::operator=(Operation&& other) noexcept {
  const Operation replaced(std::exchange(impl_, std::move(other.impl_)));
  return *this;
}

Operation::~Operation() {
  if (impl_ && impl_->is_inherited()) {
    // Threads that the child lacks may have been using the state, so it is left as it is.
    static_cast<void>(new (std::nothrow) std::shared_ptr<Impl>(std::move(impl_)));
  }
  if (const std::shared_ptr<Impl> impl = impl_; impl && !impl->is_inherited()) impl->abandon();
}

bool Operation::is_done() const { return wait_for({}); }

void Operation::wait() const {
  const std::shared_ptr<Impl> impl = impl_;
  if (impl && impl->is_inherited()) throw inherited_operation();
  if (impl) impl->wait();
}

bool Operation::wait_for(std::chrono::nanoseconds timeout) const {
  const std::shared_ptr<Impl> impl = impl_;
  return !impl || impl->is_inherited() || impl->wait_for(timeout);
}

void Operation::cancel() const noexcept {
  if (const std::shared_ptr<Impl> impl = impl_; impl && !impl->is_inherited()) impl->cancel();
}

void Operation::on_done(Callback callback) const {
  if (!callback) fail(Errc::invalid_argument, "the callback is empty");
  const std::shared_ptr<Impl> impl = impl_;
  if (!impl) return callback(std::nullopt);
  if (impl->is_inherited()) return callback(inherited_operation());
  impl->on_done(std::move(callback));
}

}  // namespace omnizarr
