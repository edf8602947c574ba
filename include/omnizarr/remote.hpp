#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string>

#include "omnizarr/store.hpp"

namespace omnizarr {

/// How http://, https:// and s3:// URLs are reached. A member that is left empty is taken from the
/// environment, and for S3 then from the AWS credentials and config files; see docs/remote.md.
struct RemoteOptions {
  /// The URL of an S3 service other than Amazon's, such as "https://s3.example.org:9000".
  std::string endpoint{};
  std::string region{};
  /// A profile in the AWS credentials and config files.
  std::string profile{};
  std::string access_key_id{};
  std::string secret_access_key{};
  std::string session_token{};
  /// Send S3 requests unsigned, even if there are keys. Without any keys they are unsigned anyway.
  std::optional<bool> anonymous{};
  /// Put the bucket's name in the path, and not in the host's name. By default that is done with an
  /// `endpoint`, and for a name that a host cannot have.
  std::optional<bool> path_style{};

  /// Take status 403 to mean that a key is absent, as S3 answers those who may not list the bucket.
  /// A chunk that is there but forbidden then reads as the fill value.
  std::optional<bool> forbidden_as_absent{};
  /// A PEM file of the certificate authorities to trust, in place of the system's.
  std::string ca_file{};
  /// The most requests in flight, of all the calls that share a Context or a remote_store(). By
  /// default 64.
  std::optional<unsigned> requests{};
  /// How often a request is repeated after a failure that may pass. By default 8.
  std::optional<unsigned> retries{};
  /// How long a request may go without any progress. By default 30 seconds.
  std::optional<std::chrono::milliseconds> timeout{};
  /// Promises that nothing but this Context, or this remote_store(), writes to the same arrays and
  /// groups on S3 meanwhile. Writes then need no conditional requests, which some services lack.
  std::optional<bool> single_writer{};
};

/// The store below an http://, https:// or s3:// URL. Making it sends no request. Only S3 can be
/// listed and written. Throws Errc::unsupported if omnizarr was built without libcurl.
std::shared_ptr<Store> remote_store(const std::string& url, const RemoteOptions& options = {});

}  // namespace omnizarr
