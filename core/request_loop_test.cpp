#include "core/request_loop.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <thread>
#include <vector>

#include "core/error.hpp"
#include "tests/support/testing.hpp"

namespace omnizarr {
namespace {

/// Items of three requests each, which are answered at once, later, or on a thread of the loop's.
struct RequestChains {
  RequestChains(unsigned threads, std::uint64_t window) : loop({threads, nullptr}, window) {}

  void run() {
    loop.run(sums.size(), [this](std::uint64_t item) {
      most_under_way.store(std::max(most_under_way.load(), ++under_way));
      ask(item, 1);
    });
  }

  void ask(std::uint64_t item, int number) {
    const auto call = [this, item, number] {
      std::this_thread::sleep_for(std::chrono::microseconds(item % 7 * 50));
      --in_flight;
      if (item == failing_item) fail(Errc::io, "the store is down");
      return number;
    };
    const auto start = [&](const RequestLoop::Callback<int>& done) {
      ++in_flight;
      if ((item + static_cast<std::uint64_t>(number)) % 3 != 0) return false;
      done(call(), nullptr);
      return true;
    };
    loop.request<int>(start, call, [this, item, number](RequestLoop::Answer<int>& answer) {
      sums[item] += answer.take();
      if (number != 3) return ask(item, number + 1);
      --under_way;
    });
  }

  RequestLoop loop;
  std::vector<int> sums = std::vector<int>(200);
  std::uint64_t failing_item = 200;
  std::atomic<int> in_flight = 0;
  std::atomic<int> under_way = 0;
  std::atomic<int> most_under_way = 0;
};

TEST_CASE("a loop of requests runs each step once, within its window") {
  for (const unsigned threads : {1U, 2U, 8U}) {
    for (const int window : {1, 5, 32}) {
      RequestChains chains(threads, window);
      chains.run();
      CHECK(chains.sums == std::vector<int>(200, 1 + 2 + 3));
      CHECK(chains.most_under_way <= window);
    }
  }
}

TEST_CASE("a loop of requests throws only once none is in flight") {
  for (const std::uint64_t failing_item : {0, 1, 2, 50, 199}) {
    RequestChains chains(4, 16);
    chains.failing_item = failing_item;
    CHECK_ERROR(chains.run(), Errc::io, "the store is down");
    CHECK(chains.in_flight == 0);
    CHECK(chains.sums[failing_item] == 0);
  }
}

}  // namespace
}  // namespace omnizarr
