// A limit on what threads may use together, such as bytes in memory.
#pragma once

#include <condition_variable>
#include <cstdint>
#include <mutex>

namespace omnizarr::remote {

class Budget {
 public:
  /// Holds `amount` for as long as it lives. The constructor waits until the total stays within
  /// `limit`. An amount that exceeds the limit waits until it is the only one.
  class Share {
   public:
    Share(Budget& budget, std::uint64_t amount, std::uint64_t limit)
        : budget_(budget), amount_(amount) {
      std::unique_lock lock(budget.mutex_);
      budget.freed_.wait(lock, [&] { return budget.used_ == 0 || budget.used_ + amount <= limit; });
      budget.used_ += amount;
    }
    Share(const Share&) = delete;
    Share& operator=(const Share&) = delete;
    ~Share() {
      const std::lock_guard lock(budget_.mutex_);
      budget_.used_ -= amount_;
      budget_.freed_.notify_all();
    }

   private:
    Budget& budget_;
    std::uint64_t amount_;
  };

 private:
  std::mutex mutex_;
  std::condition_variable freed_;
  std::uint64_t used_ = 0;
};

}  // namespace omnizarr::remote
