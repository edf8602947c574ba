// What every chunk of one read or write shares.
#pragma once

#include <stop_token>

#include "codecs/chain.hpp"
#include "core/counters.hpp"
#include "core/error.hpp"
#include "core/scheduler.hpp"
#include "zarr/engine/progress.hpp"

namespace omnizarr {

/// The most bytes of chunks that one read or write keeps in flight to a store with latency.
inline constexpr std::int64_t most_bytes_in_flight = std::int64_t{256} << 20;

struct Job {
  Scheduler scheduler;
  QuirkLog& quirks;
  std::stop_token stop{};
  /// Whether requests to the store are slow, so that fewer and larger ones are better.
  bool has_latency = false;
  Counters* counters = nullptr;
  /// If not null, read_demands or write_region reports to it, from start to finish.
  ProgressMeter* progress = nullptr;

  void count_decoded(const Dims& shape, const DataType& type) const {
    if (counters != nullptr)
      counters->bytes_decoded.add(static_cast<std::uint64_t>(product(shape, element_size(type))));
  }
  void check_stop() const {
    if (stop.stop_requested()) fail(Errc::cancelled, "a stop was requested");
  }
};

/// Runs `action` for the inner chunk at `index` of a shard, and names that chunk in any Error.
template <class Action>
decltype(auto) in_inner_chunk(const Dims& index, Action&& action) {
  try {
    return action();
  } catch (const Error& error) {
    throw in_step(error, "inner chunk " + to_string(index));
  }
}

}  // namespace omnizarr
