// Retrying after a race with another writer has been lost.
#pragma once

#include <chrono>
#include <string_view>

#include "core/function_ref.hpp"
#include "omnizarr/error.hpp"

namespace omnizarr {

/// Pauses of a random length, whose bound doubles from 50 microseconds to `longest`.
class Backoff {
 public:
  explicit Backoff(std::chrono::microseconds longest = std::chrono::milliseconds(13))
      : longest_(longest) {}

  /// Sleeps once. Throws if the process has been interrupted.
  void pause();

 private:
  const std::chrono::microseconds longest_;
  std::chrono::microseconds bound_{50};
};

/// Calls `attempt` until it returns true, pausing after each lost race. An Errc::conflict from
/// `attempt` counts as a lost race. Gives up with Errc::conflict, placed at `key`.
void retry_until_won(std::string_view key, FunctionRef<bool()> attempt);

/// Returns what `read` returns. `read` is retried a few times if a value is replaced meanwhile, so
/// it must itself open the values that it reads.
template <class Read>
decltype(auto) reread_on_conflict(const Read& read) {
  constexpr int most_attempts = 8;
  Backoff backoff;
  for (int attempt = 1;; ++attempt) {
    try {
      return read();
    } catch (const Error& error) {
      if (error.code() != Errc::conflict || attempt == most_attempts) throw;
    }
    backoff.pause();
  }
}

}  // namespace omnizarr
