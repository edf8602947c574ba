// Reading, writing and erasing one object of an S3 bucket.
#pragma once

#include <memory>
#include <string>

#include "core/function_ref.hpp"
#include "core/scheduler.hpp"
#include "omnizarr/store.hpp"
#include "zarr/remote/s3_conditions.hpp"
#include "zarr/remote/s3_upload.hpp"

namespace omnizarr::remote {

/// A condition is sent only once the service is known to enforce it. Errors are placed at the
/// object's URL.
class S3Object {
 public:
  S3Object(std::shared_ptr<const S3Client> client, std::string name);

  /// Implements Store::open().
  std::shared_ptr<Blob> open(const FirstRead& first) const;
  void open(const FirstRead& first, const Caller& caller, Store::OpenCallback done) const;
  /// Implements Store::put(). Throws Errc::io, having changed nothing, if the service does not
  /// enforce the condition.
  bool put(std::span<const Bytes> parts, const PutOptions& options,
           const Scheduler& scheduler) const;
  /// Implements Store::start_put(), for a put of one request. The session's first conditional put
  /// waits for the probe.
  bool start_put(std::span<const Bytes> parts, const PutOptions& options,
                 const std::stop_token& stop, const Store::PutCallback& done) const;
  /// Implements Store::erase(). Unless erases_atomically(), the condition is only checked
  /// beforehand.
  bool erase(const PutOptions& options) const;
  bool erases_atomically() const;
  /// Whether a put may have `if_version`.
  bool can_edit() const;

  /// Replaces the object by `source`, which has `size` bytes. The server makes the copy if it can;
  /// otherwise the bytes pass through this process.
  void copy_from(const S3Object& source, std::uint64_t size, const Scheduler& scheduler) const;

 private:
  ConditionSupport support(Operation operation) const;
  /// Asks the server whether the conditions of `options` hold at present.
  bool satisfies(const PutOptions& options) const;
  /// The headers for the conditions of `options`, or none if the service does not enforce them.
  Headers conditions_for(Operation operation, const PutOptions& options) const;
  /// Repeats `request` as until_settled() does, and returns whether it has stored `parts`.
  bool settle_put(std::span<const Bytes> parts, const PutOptions& options,
                  FunctionRef<Outcome()> request) const;
  bool put_conditionally(std::span<const Bytes> parts, const PutOptions& options,
                         const Scheduler& scheduler) const;
  /// Repeats `request` while it is refused although the object still has the expected version.
  Outcome until_settled(const PutOptions& options, FunctionRef<Outcome()> request) const;
  Outcome send_delete(const Headers& conditions) const;

  std::shared_ptr<const S3Client> client_;
  std::string name_;
  std::string shown_;
};

}  // namespace omnizarr::remote
