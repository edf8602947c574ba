// The running totals behind Context::statistics().
#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "core/stripes.hpp"

namespace omnizarr {

/// A total that any number of threads add to without contention. It takes 4 KiB, and reading it
/// visits every stripe.
class Counter {
 public:
  void add(std::uint64_t amount = 1) {
    stripes_[own_stripe()].value.fetch_add(amount, std::memory_order_relaxed);
  }
  std::uint64_t value() const {
    std::uint64_t total = 0;
    for (const Stripe& stripe : stripes_) total += stripe.value.load(std::memory_order_relaxed);
    return total;
  }

 private:
  struct alignas(cache_line) Stripe {
    std::atomic<std::uint64_t> value = 0;
  };
  std::array<Stripe, stripe_count> stripes_;
};

struct Counters {
  Counter reads;
  Counter hits;
  Counter misses;
  Counter bytes_fetched;
  Counter bytes_decoded;
  Counter read_aheads;
  Counter read_aheads_used;
  Counter read_aheads_wasted;
};

}  // namespace omnizarr
