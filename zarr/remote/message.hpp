// An HTTP request and its response.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>

#include "core/bytes.hpp"

namespace omnizarr::remote {

/// By name, in lower case.
using Headers = std::map<std::string, std::string, std::less<>>;

struct Response {
  /// "" if there is none.
  std::string_view header(std::string_view name) const {
    const auto found = headers.find(name);
    return found == headers.end() ? std::string_view() : found->second;
  }
  bool is_success() const { return status >= 200 && status < 300; }

  long status = 0;
  Headers headers{};
  /// Of a failure, only the start.
  Bytes body{};
  /// Whether Request::wants_body said no.
  bool body_declined = false;
  /// With more than one, an earlier attempt may have taken effect though it seemed to fail.
  unsigned attempts = 1;
};

struct Request {
  std::string method = "GET";
  std::string url{};
  Headers headers{};
  Parts body{};
  bool follows_redirects = false;
  /// Whether to undo the response's Content-Encoding.
  bool decodes = false;
  /// The size of the body that the caller has asked for, and so has memory for.
  std::uint64_t expected_bytes = 0;
  /// Asked of a success once its headers are there. Declining costs the connection.
  std::function<bool(const Response&)> wants_body{};
};

}  // namespace omnizarr::remote
