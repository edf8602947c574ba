// Trying again when another writer has got in between.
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

  /// Throws as require_uninterrupted().
  void pause();

 private:
  const std::chrono::microseconds longest_;
  std::chrono::microseconds bound_{50};
};

/// Calls `attempt` until it returns true, pausing after each lost race. An Errc::conflict that it
/// throws counts as one. Gives up with Errc::conflict, placed at `key`.
void retry_until_won(std::string_view key, FunctionRef<bool()> attempt);

/// Returns what `read` returns. It must open the values that it reads, since it is called again, a
/// few times at most, if one of them is replaced meanwhile.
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
