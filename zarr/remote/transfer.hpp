// One attempt at one request, on the calling thread.
#pragma once

#include <variant>

#include "zarr/remote/message.hpp"
#include "zarr/remote/settings.hpp"

namespace omnizarr::remote {

/// Why no complete response arrived.
struct Failure {
  enum class Kind {
    broken,   ///< A transient failure, worth retrying at once.
    stalled,  ///< A transient failure that took long or is likely to recur.
    lasting,
  };
  Kind kind;
  std::string cause;
};

/// Waits first until the session has fewer than `settings.requests` requests in flight.
std::variant<Response, Failure> transfer(const Request& request, const Settings& settings);

}  // namespace omnizarr::remote
