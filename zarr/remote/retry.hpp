// Repeating a request after a failure that may pass.
#pragma once

#include "core/function_ref.hpp"
#include "zarr/remote/message.hpp"
#include "zarr/remote/settings.hpp"

namespace omnizarr::remote {

/// Whether the status is 408, 429, or one of those from 500 on that do not say "never".
bool has_passing_status(const Response& response);

/// How long to wait after `failures` of them: a random time below a bound that doubles, and on top
/// of it the seconds of a Retry-After header.
std::chrono::milliseconds pause_after(unsigned failures, std::string_view retry_after);

/// Sends what `make` gives, until `may_pass` does not hold for the response or the retries are used
/// up. Returns the last response, whatever its status. Throws Errc::io if there is none.
Response send_with_retries(const Settings& settings, FunctionRef<Request()> make,
                           FunctionRef<bool(const Response&)> may_pass);

/// "status 503 (service unavailable), after 9 attempts".
std::string status_text(const Response& response);

}  // namespace omnizarr::remote
