// A lock on a folder of any store, made of conditional puts alone.
//
// The lock is a key in the folder, whose value names its owner. If the owner has been killed, a
// rival on the same machine knows so and takes over at once. A rival elsewhere cannot know. It
// takes over once it has seen the value unchanged for the term of the lease, so the owner changes
// the value as it works. Only lengths of time are compared, so the clocks need not agree.
#pragma once

#include <chrono>
#include <mutex>
#include <stop_token>

#include "zarr/store/location.hpp"
#include "zarr/store/lock_owner.hpp"

namespace omnizarr {

inline constexpr std::string_view lease_name = ".omnizarr-lease";

struct LeaseOptions {
  /// The owner keeps it between the user's calls, so rivals fail rather than wait for its end.
  bool is_open_ended = false;
  bool durable = false;
  std::stop_token stop{};
  std::chrono::milliseconds term = std::chrono::seconds(60);
};

/// Any thread may call any member.
class Lease {
 public:
  /// Waits for the lease. Throws Errc::conflict if an owner that is known to live keeps it.
  explicit Lease(Location folder, LeaseOptions options = {});
  Lease(const Lease&) = delete;
  Lease& operator=(const Lease&) = delete;
  ~Lease();

  /// Call this before each change that the lease guards. It renews the lease if a sixth of the term
  /// has passed, and throws Errc::conflict if a rival has taken over.
  void keep();
  /// Works like keep(), but always asks the store, so it also throws if the folder has been
  /// replaced.
  void confirm();

 private:
  using Clock = std::chrono::steady_clock;

  void acquire();
  /// Puts this owner's value in place of `current`, which is null if the key is absent.
  bool replace(const std::shared_ptr<Blob>& current);
  /// Throws Errc::conflict unless the stored value is this owner's.
  std::shared_ptr<Blob> own_value() const;
  void release() const;

  const Location folder_;
  const std::string key_;
  const LeaseOptions options_;
  const LockOwner owner_;
  std::mutex mutex_;
  std::uint64_t puts_ = 0;
  Clock::time_point renewed_;
};

}  // namespace omnizarr
