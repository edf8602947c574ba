// The steps of a remote read are written once, for a caller that waits and for one that does not.
// Each step passes its outcome to a Completion.
#pragma once

#include <exception>
#include <functional>
#include <string>
#include <utility>

#include "core/error.hpp"
#include "core/stop.hpp"

namespace omnizarr::remote {

/// Is called exactly once, with a value or with an exception. It does not throw.
template <class T>
using Completion = std::function<void(T, std::exception_ptr)>;

/// On whose behalf requests are sent.
struct Caller {
  /// The calling thread, with its current stop request.
  static Caller waiting() { return {current_stop(), true}; }

  StopState stop;
  /// If true, each step calls its Completion on the calling thread before it returns. Otherwise the
  /// I/O thread calls it.
  bool waits;
};

/// Returns a Completion that gives its value to `step`, which must see to it that `done` is called
/// unless it throws. An exception, from before or from `step`, goes to `done`.
template <class T, class Result, class Step>
Completion<T> then(Completion<Result> done, Step step) {
  return [done = std::move(done), step = std::move(step)](T value, std::exception_ptr error) {
    if (!error) {
      try {
        return step(std::move(value), done);
      } catch (...) {
        error = std::current_exception();
      }
    }
    done({}, std::move(error));
  };
}

/// Returns a Completion that places an Error at `shown`, and passes its outcome on to `done`.
template <class T>
Completion<T> placing_at(std::string shown, Completion<T> done) {
  return [key = std::move(shown), finish = std::move(done)](T value, std::exception_ptr error) {
    try {
      if (error) with_key(key, [&] { std::rethrow_exception(error); });
    } catch (...) {
      error = std::current_exception();
    }
    finish(std::move(value), std::move(error));
  };
}

/// Calls `start` with a waiting Caller and a Completion, and returns or throws the outcome.
template <class T, class Start>
T wait_for(const Start& start) {
  T result{};
  std::exception_ptr failure;
  start(Caller::waiting(), Completion<T>([&](T value, std::exception_ptr error) {
          result = std::move(value);
          failure = std::move(error);
        }));
  if (failure) std::rethrow_exception(failure);
  return result;
}

}  // namespace omnizarr::remote
