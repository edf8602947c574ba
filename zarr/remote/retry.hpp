// Retrying a request after a transient failure.
#pragma once

#include "core/function_ref.hpp"
#include "zarr/remote/message.hpp"
#include "zarr/remote/settings.hpp"

namespace omnizarr::remote {

/// Whether the status is 408, 429, or a 5xx status that may be transient.
bool has_transient_status(const Response& response);

/// Returns how long to wait after `failures` failed attempts: a random time below a bound that
/// doubles, and on top of it the seconds of a Retry-After header.
std::chrono::milliseconds pause_after(unsigned failures, std::string_view retry_after);

/// Sends the request that `make` returns, and retries while `is_transient` holds for the response
/// and retries are left. Returns the last response, whatever its status. Throws Errc::io if no
/// response arrived.
Response send_with_retries(const Settings& settings, FunctionRef<Request()> make,
                           FunctionRef<bool(const Response&)> is_transient);

/// Returns a text such as "status 503 (service unavailable), after 9 attempts".
std::string status_text(const Response& response);

}  // namespace omnizarr::remote
