// A parallel loop whose items wait for a store without holding a thread.
//
// An item is a chain of steps. A step that needs the store starts a request and returns. The next
// step runs when the answer has arrived, on one of the threads that compute.
#pragma once

#include <condition_variable>
#include <cstdint>
#include <exception>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <stop_token>
#include <utility>

#include "core/blocking_tasks.hpp"
#include "core/function_ref.hpp"
#include "core/scheduler.hpp"
#include "core/stop.hpp"

namespace omnizarr {

class RequestLoop {
 public:
  template <class T>
  using Callback = std::function<void(T, std::exception_ptr)>;

  template <class T>
  struct Answer {
    /// Returns the request's value, or throws its exception.
    T take() {
      if (error) std::rethrow_exception(std::exchange(error, nullptr));
      return std::move(value);
    }

    T value{};
    std::exception_ptr error{};
  };

  /// Whether such a loop may stand in for a widened one. It may not if the library is to start no
  /// threads, such as the I/O thread, or within another loop, whose limit on memory it would
  /// ignore.
  static bool may_replace(const Scheduler& scheduler) {
    return scheduler.may_use_own_threads() && !Scheduler::is_in_loop();
  }

  /// At most `window` items are under way at once.
  RequestLoop(const Scheduler& scheduler, std::uint64_t window);

  /// Calls `begin` with 0 to `count` - 1, and runs the steps that follow. After a throw no further
  /// step starts, and the exception is rethrown once no request is in flight. Call it only once.
  void run(std::uint64_t count, FunctionRef<void(std::uint64_t)> begin);

  /// The token to start requests with: that of the call which made the loop.
  const std::stop_token& stop() const { return stop_; }

  /// Makes a request, as the last action of a step. `start` is called at once, and works like
  /// Store::start_open(). If it returns false, `call` makes the request on a thread of its own.
  /// `then` is the item's next step, and must keep alive all that the request refers to.
  template <class T>
  void request(FunctionRef<bool(const Callback<T>&)> start, const std::function<T()>& call,
               std::function<void(Answer<T>&)> then) {
    auto owned_answer = std::make_shared<Answer<T>>();
    Answer<T>* const answer = owned_answer.get();
    const Steps::iterator step =
        add_step([held = std::move(owned_answer), next = std::move(then)] { next(*held); });
    const auto done = [this, step, answer](T value, std::exception_ptr error) {
      *answer = {std::move(value), std::move(error)};
      release(step);
    };
    try {
      if (!start(done)) call_on_thread(call, done);
    } catch (...) {
      done({}, std::current_exception());
    }
    release(step);
  }

 private:
  using Lock = std::unique_lock<std::mutex>;

  struct Step {
    std::function<void()> run;
    /// The step waits for its answer, and for the call that starts its request to return.
    unsigned holds = 2;
  };
  using Steps = std::list<Step>;

  template <class T, class Done>
  void call_on_thread(const std::function<T()>& call, const Done& done) const {
    submit_blocking(Blocking::store_call, [call, done, state = stop_state_] {
      Answer<T> answer;
      try {
        const StopScope scope(state);
        answer.value = call();
      } catch (...) {
        answer.error = std::current_exception();
      }
      done(std::move(answer.value), std::move(answer.error));
    });
  }

  Steps::iterator add_step(std::function<void()> action);
  void release(Steps::iterator step) noexcept;
  /// How many steps could start now. The caller holds the mutex.
  std::uint64_t count_runnable() const;
  void work(FunctionRef<void(std::uint64_t)> begin);

  const Scheduler workers_;
  const std::uint64_t window_;
  const StopState stop_state_ = current_stop();
  const std::stop_token stop_ = stop_state_.is_cleanup ? std::stop_token() : stop_state_.token;

  std::mutex mutex_;
  std::condition_variable answered_;
  Steps waiting_;
  Steps ready_;
  std::uint64_t running_ = 0;
  std::uint64_t next_ = 0;
  std::uint64_t count_ = 0;
  unsigned working_ = 0;
  std::exception_ptr failure_;
};

}  // namespace omnizarr
