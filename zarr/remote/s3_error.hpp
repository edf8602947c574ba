// What S3 says of a failure: https://docs.aws.amazon.com/AmazonS3/latest/API/ErrorResponses.html
#pragma once

#include "zarr/remote/message.hpp"

namespace omnizarr::remote {

struct S3Error {
  /// Empty unless the body is such a document.
  static S3Error of(const Response& response);

  std::string code;     ///< Safe to show.
  std::string message;  ///< It may repeat parts of the request.
  std::string region;
};

/// Whether it is a 403 that may stand for an absent key. One that blames the keys, the signature or
/// the clock does not.
bool is_access_denied(const Response& response);

}  // namespace omnizarr::remote
