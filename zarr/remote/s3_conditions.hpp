// What the stores of one session know, and share, of conditional writes to one bucket.
#pragma once

#include <array>
#include <atomic>
#include <condition_variable>
#include <mutex>
#include <optional>
#include <set>
#include <string>

#include "core/claim.hpp"
#include "omnizarr/error.hpp"
#include "zarr/remote/s3_probe.hpp"

namespace omnizarr::remote {

/// Any thread may call any member.
class BucketConditions {
 public:
  /// Returns the conditions of the client's bucket, which live as long as the client's session.
  static BucketConditions& of(const S3Client& client);

  /// The first call for an operation probes the service, next to `object`.
  ConditionSupport support(const S3Client& client, Operation operation, const std::string& object);

  /// Locks an object against the other threads. It stands in for the service's conditions when
  /// RemoteOptions::single_writer is set.
  class ObjectLock {
   public:
    /// Throws Errc::cancelled if a stop is requested while it waits.
    ObjectLock(BucketConditions& bucket, std::string object);
    ObjectLock(const ObjectLock&) = delete;
    ObjectLock& operator=(const ObjectLock&) = delete;
    ~ObjectLock();

   private:
    BucketConditions& bucket_;
    std::string object_;
  };

 private:
  struct Finding {
    /// Is held during the probe.
    Claim probing;
    std::optional<ConditionSupport> support;
    std::atomic<unsigned> failures = 0;
    Errc failure_code = Errc::io;
    std::string failure_cause;
  };

  std::array<Finding, 3> by_operation_;
  std::mutex locks_mutex_;
  std::condition_variable_any unlocked_;
  std::set<std::string> locked_objects_;
};

}  // namespace omnizarr::remote
