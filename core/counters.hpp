// The running totals behind Context::statistics().
#pragma once

#include <atomic>
#include <cstdint>

namespace omnizarr {

class Counter {
 public:
  void add(std::uint64_t amount = 1) { value_.fetch_add(amount, std::memory_order_relaxed); }
  std::uint64_t value() const { return value_.load(std::memory_order_relaxed); }

 private:
  std::atomic<std::uint64_t> value_ = 0;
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
