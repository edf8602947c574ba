#include "zarr/remote/retry.hpp"

#include <algorithm>
#include <exception>
#include <random>
#include <thread>

#include "core/error.hpp"
#include "core/text.hpp"
#include "zarr/remote/transfer.hpp"

namespace omnizarr::remote {
namespace {

std::string attempts_text(unsigned attempts) {
  return attempts > 1 ? fmt::format(", after {} attempts", attempts) : "";
}

std::string_view meaning_of(long status) {
  switch (status) {
    case 400: return " (bad request)";
    case 401: return " (a user and password are needed, or are wrong)";
    case 403: return " (forbidden)";
    case 404: return " (not found)";
    case 429: return " (too many requests)";
    case 500: return " (internal server error)";
    case 501: return " (not implemented)";
    case 502: return " (bad gateway)";
    case 503: return " (service unavailable)";
    case 504: return " (gateway time-out)";
    default: return "";
  }
}

}  // namespace

bool has_transient_status(const Response& response) {
  const long status = response.status;
  return status == 408 || status == 429 || (status >= 500 && status != 501 && status != 505);
}

std::chrono::milliseconds pause_after(unsigned failures, std::string_view retry_after) {
  constexpr unsigned first_bound = 50;
  constexpr unsigned last_bound = 5000;
  constexpr std::int64_t most_seconds_asked = 30;
  const unsigned bound = std::min(first_bound << std::min(failures - 1, 16U), last_bound);
  const std::chrono::seconds asked(
      std::clamp<std::int64_t>(parse_integer(retry_after).value_or(0), 0, most_seconds_asked));
  return asked + std::chrono::milliseconds(std::random_device()() % bound);
}

Response send_with_retries(const Settings& settings, FunctionRef<Request()> make,
                           FunctionRef<bool(const Response&)> is_transient) {
  constexpr unsigned most_stalls = 3;
  unsigned stalls = 0;
  for (unsigned attempt = 1;; ++attempt) {
    std::variant<Response, Failure> result = transfer(make(), settings);
    const bool is_last = attempt > settings.retries;
    std::string_view retry_after;
    if (Response* const response = std::get_if<Response>(&result)) {
      response->attempts += attempt - 1;
      if (is_last || !is_transient(*response)) return std::move(*response);
      retry_after = response->header("retry-after");
    } else if (const Failure& failure = std::get<Failure>(result);
               is_last || failure.kind == Failure::Kind::lasting ||
               (failure.kind == Failure::Kind::stalled && ++stalls == most_stalls)) {
      throw Error(Errc::io, failure.cause + attempts_text(attempt));
    }
    std::this_thread::sleep_for(pause_after(attempt, retry_after));
  }
}

std::string status_text(const Response& response) {
  return fmt::format("status {}{}{}", response.status, meaning_of(response.status),
                     attempts_text(response.attempts));
}

}  // namespace omnizarr::remote
