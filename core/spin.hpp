#pragma once

#include <chrono>
#include <thread>

namespace omnizarr {

/// Polls `ready` for about as long as falling asleep and being woken would take. Back-to-back small
/// reads would otherwise spend much of their time on that.
template <class Ready>
void spin_until(const Ready& ready) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::microseconds(100);
  while (!ready() && std::chrono::steady_clock::now() < deadline) std::this_thread::yield();
}

}  // namespace omnizarr
