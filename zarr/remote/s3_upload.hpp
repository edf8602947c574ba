// Putting an object, whole or in parts, on a condition or on none:
// https://docs.aws.amazon.com/AmazonS3/latest/userguide/conditional-writes.html
#pragma once

#include "core/scheduler.hpp"
#include "zarr/remote/s3_client.hpp"

namespace omnizarr::remote {

enum class Outcome {
  done,
  refused,  ///< The condition did not hold.
  /// The same, but for a repeated request, which may have been refused for its own first success.
  in_doubt,
};

/// The size of each part but the last, within S3's limits; 0 if the value is best put whole.
std::uint64_t part_size_for(std::uint64_t value_size);

/// `conditions` are If-Match or If-None-Match headers. An upload in parts that fails is withdrawn.
Outcome upload(const S3Client& client, const std::string& object, std::span<const Bytes> value,
               const Headers& conditions, const Scheduler& scheduler);

/// Copies an object of `size` bytes within the bucket.
void copy_object(const S3Client& client, const std::string& from, const std::string& to,
                 std::uint64_t size, const Scheduler& scheduler);

}  // namespace omnizarr::remote
