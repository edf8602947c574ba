#pragma once

#include <algorithm>
#include <chrono>
#include <limits>

namespace omnizarr::bench {

template <class Action>
double seconds_of(const Action& action) {
  const auto start = std::chrono::steady_clock::now();
  action();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

/// Calls `measure` several times, and returns its smallest result.
template <class Measure>
double best_of(int runs, const Measure& measure) {
  double best = std::numeric_limits<double>::infinity();
  for (int run = 0; run < runs; ++run) best = std::min(best, measure());
  return best;
}

}  // namespace omnizarr::bench
