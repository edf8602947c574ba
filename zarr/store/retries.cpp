#include "zarr/store/retries.hpp"

#include <algorithm>
#include <chrono>
#include <random>
#include <thread>

#include "core/error.hpp"

namespace omnizarr {

void Backoff::pause() {
  std::this_thread::sleep_for(std::chrono::microseconds(std::random_device()() % bound_.count()));
  bound_ = std::min(2 * bound_, longest_);
}

void retry_until_won(std::string_view key, FunctionRef<bool()> attempt) {
  // Each lost race is another writer's win, so the bound only stops a store that never agrees.
  constexpr int most_attempts = 2000;
  Backoff backoff;
  for (int attempts = 1; attempts <= most_attempts; ++attempts) {
    try {
      if (attempt()) return;
    } catch (const Error& error) {
      if (error.code() != Errc::conflict || attempts == most_attempts) throw;
    }
    backoff.pause();
  }
  throw Error(Errc::conflict,
              fmt::format("other writers changed it {} times in a row", most_attempts),
              std::string(key));
}

}  // namespace omnizarr
