#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string>

#include "omnizarr/export.hpp"
#include "omnizarr/store.hpp"

namespace omnizarr {

/// Settings for http://, https:// and s3:// URLs. A member that is left empty is taken from the
/// environment or, failing that and for S3 only, from the AWS credentials and config files; see
/// docs/remote.md.
struct RemoteOptions {
  /// The URL of an S3 service other than Amazon's, such as "https://s3.example.org:9000".
  std::string endpoint{};
  std::string region{};
  /// A profile in the AWS credentials and config files.
  std::string profile{};
  std::string access_key_id{};
  std::string secret_access_key{};
  std::string session_token{};
  /// Send S3 requests unsigned, even if access keys are available. Without keys, requests are
  /// always unsigned.
  std::optional<bool> anonymous{};
  /// Put the bucket name in the URL's path instead of in the host name. This is the default if
  /// there is an `endpoint`, or if the bucket name is not valid in a host name.
  std::optional<bool> path_style{};

  /// Treat HTTP status 403 as an absent key, which is how S3 answers a caller that may not list the
  /// bucket. A chunk that exists but is forbidden then reads as the fill value.
  std::optional<bool> forbidden_as_absent{};
  /// A PEM file of the certificate authorities to trust, in place of the system's.
  std::string ca_file{};
  /// The maximum number of requests in flight, across all calls that share a Context or a
  /// remote_store(). The default is 64.
  std::optional<unsigned> requests{};
  /// How many times a request is retried after a transient failure. The default is 8.
  std::optional<unsigned> retries{};
  /// How long a request may go without any progress. The default is 30 seconds.
  std::optional<std::chrono::milliseconds> timeout{};
  /// The caller promises that only this Context, or this remote_store(), writes to the same arrays
  /// and groups on S3 while it is in use. Writes then need no conditional requests, which some
  /// services do not support.
  std::optional<bool> single_writer{};
};

/// Returns the store rooted at an http://, https:// or s3:// URL, without sending a request. Only
/// S3 stores can be listed and written. Throws Errc::unsupported if omnizarr was built without
/// libcurl.
OMNIZARR_EXPORT std::shared_ptr<Store> remote_store(const std::string& url,
                                                    const RemoteOptions& options = {});

}  // namespace omnizarr
