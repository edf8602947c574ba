// Measures how long a call to a URL goes on after its stop request, against a service on loopback.
// Usage: bench_stop [RUNS]
// Prints the median and the worst delay of each call, for a server that answers, for one that is
// silent, and for one that asks for a backoff. The stops come at different moments of the call.
#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <cstdlib>
#include <functional>
#include <future>
#include <memory>
#include <optional>
#include <random>
#include <stop_token>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "bench/timing.hpp"
#include "omnizarr/omnizarr.hpp"
#include "zarr/remote/loopback_testing.hpp"

namespace omnizarr::bench {
namespace {

using remote::LoopbackService;
using StoppableCall = std::function<void(const std::stop_token&)>;

enum class Server { answers, is_silent, backs_off };

/// Returns the seconds from the stop request to the call's end, or nothing if the call ended first.
/// The stop comes `pause` after the first request for a chunk.
std::optional<double> delay_of(const StoppableCall& call, LoopbackService& service, Server server,
                               std::chrono::milliseconds pause) {
  std::promise<void> release;
  const std::shared_future<void> released = release.get_future();
  const auto has_begun = std::make_shared<std::atomic<bool>>(false);
  service.set_filter([=](LoopbackService::Call& request) -> std::optional<LoopbackService::Reply> {
    if (request.object.find("/c/") == std::string::npos || request.method == "DELETE") return {};
    *has_begun = true;
    if (server == Server::backs_off) return {{503, "", {{"retry-after", "30"}}}};
    if (server == Server::is_silent) request.before_reply = [released] { released.wait(); };
    return {};
  });
  std::stop_source stop;
  std::future<void> running = std::async(std::launch::async, call, stop.get_token());
  while (running.wait_for(std::chrono::milliseconds(1)) != std::future_status::ready &&
         !*has_begun) {
  }
  std::this_thread::sleep_for(pause);
  const double seconds = seconds_of([&] {
    stop.request_stop();
    running.wait();
  });
  release.set_value();
  try {
    running.get();
  } catch (const Error& error) {
    if (error.code() != Errc::cancelled) throw;
    return seconds;
  }
  return std::nullopt;
}

void measure_stops(int runs) {
  setenv("no_proxy", "127.0.0.1", 1);
  LoopbackService service;
  RemoteOptions remote = service.options();
  remote.requests = 64;
  remote.retries = 8;
  const Context context({.remote = remote});

  // 128 chunks of 1 MiB.
  const ArrayOptions layout{.shape = {128, 512, 512},
                            .data_type = DataType::of<std::int32_t>(),
                            .chunks = {1, 512, 512},
                            .context = context};
  NdArray<std::int32_t> values(layout.shape);
  std::minstd_rand random(1);
  for (std::int32_t& value : values) value = static_cast<std::int32_t>(random() % 256);
  const Array remote_array = create_array("s3://bucket/a", layout);
  const Array local_array = create_array(memory_store(), "", layout);
  remote_array.write({}, values);
  local_array.write({}, values);

  NdArray<std::int32_t> out(layout.shape);
  int copies = 0;
  const std::vector<std::pair<std::string, StoppableCall>> calls{
      {"read", [&](const auto& stop) { remote_array.read_into({}, out.view(), {.stop = stop}); }},
      {"write", [&](const auto& stop) { remote_array.write({}, values, {.stop = stop}); }},
      {"convert from",
       [&](const auto& stop) {
         convert(remote_array, memory_store(), "", {.chunks = {2, 512, 256}, .stop = stop});
       }},
      {"convert to", [&](const auto& stop) {
         convert(local_array, fmt::format("s3://bucket/copy{}", ++copies),
                 {.chunks = {2, 512, 256}, .stop = stop, .context = context});
       }}};
  fmt::print("{:14}{:12}{:>8}{:>12}{:>12}\n", "call", "server", "stops", "median ms", "worst ms");
  for (const auto& [name, call] : calls) {
    for (const auto& [label, server] :
         {std::pair("answers", Server::answers), std::pair("is silent", Server::is_silent),
          std::pair("backs off", Server::backs_off)}) {
      std::vector<double> delays;
      for (int run = 0; run < runs; ++run) {
        const std::chrono::milliseconds pause(100 * run / runs);
        if (const auto delay = delay_of(call, service, server, pause))
          delays.push_back(1000 * *delay);
      }
      if (delays.empty()) continue;
      std::ranges::sort(delays);
      fmt::print("{:14}{:12}{:>8}{:>12.1f}{:>12.1f}\n", name, label, delays.size(),
                 delays[delays.size() / 2], delays.back());
    }
  }
}

}  // namespace
}  // namespace omnizarr::bench

int main(int argc, char** argv) {
  try {
    omnizarr::bench::measure_stops(argc > 1 ? std::stoi(argv[1]) : 10);
    return 0;
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 1;
  }
}
