// Putting an object, whole or in parts, on a condition or on none:
// https://docs.aws.amazon.com/AmazonS3/latest/userguide/conditional-writes.html
#pragma once

#include "core/scheduler.hpp"
#include "omnizarr/store.hpp"
#include "zarr/remote/s3_client.hpp"

namespace omnizarr::remote {

enum class Outcome {
  done,
  refused,  ///< The condition did not hold.
  /// A retry was refused, possibly because the first attempt had succeeded.
  in_doubt,
};

inline constexpr std::uint64_t largest_single_request = 5'000'000'000;

/// The size of each part but the last, within S3's limits; 0 if the value is best put whole.
std::uint64_t part_size_for(std::uint64_t value_size);

/// `conditions` are If-Match or If-None-Match headers. A multipart upload that fails is aborted.
Outcome upload(const S3Client& client, const std::string& object, std::span<const Bytes> value,
               const Headers& conditions, const Scheduler& scheduler);

/// Works like upload(), but in a single request, whatever the size.
Outcome upload_whole(const S3Client& client, const std::string& object,
                     std::span<const Bytes> value, const Headers& conditions);
/// Does the same without waiting.
void start_upload_whole(const std::shared_ptr<const S3Client>& client, const std::string& object,
                        std::span<const Bytes> value, const Headers& conditions,
                        const std::stop_token& stop, Completion<Outcome> done);
/// Uploads a value that is read as it goes. Such uploads hold at most 64 MiB together.
void upload_from(const S3Client& client, const std::string& object, const Blob& value,
                 const Scheduler& scheduler);

/// These two return the response to the request that carries the conditions, whatever its status.
/// The second makes a multipart upload of a value that is small but not empty.
Response put_whole(const S3Client& client, const std::string& object, std::span<const Bytes> value,
                   const Headers& conditions);
Response put_as_one_part(const S3Client& client, const std::string& object,
                         std::span<const Bytes> value, const Headers& conditions);

/// Copies an object of `size` bytes within the bucket.
void copy_object(const S3Client& client, const std::string& from, const std::string& to,
                 std::uint64_t size, const Scheduler& scheduler);

}  // namespace omnizarr::remote
