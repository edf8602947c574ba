#include "core/scheduler.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <latch>
#include <thread>

#include "core/error.hpp"
#include "tests/support/testing.hpp"

namespace omnizarr {
namespace {

std::uint64_t nested_sum(const Scheduler& scheduler) {
  std::atomic<std::uint64_t> sum = 0;
  scheduler.parallel_for(7, [&](std::uint64_t outer) {
    scheduler.parallel_for(100, [&](std::uint64_t inner) { sum += 100 * outer + inner; });
  });
  return sum;
}

constexpr std::uint64_t sum_below_700 = 699 * 700 / 2;

TEST_CASE("nested loops run each item once") {
  for (const unsigned threads : {1U, 2U, 5U}) {
    for (int round = 0; round < 20; ++round) CHECK(nested_sum({threads, nullptr}) == sum_below_700);
  }
}

TEST_CASE("items run at the same time, in a forked child too") {
  const auto meet = [] {
    std::latch both(2);
    Scheduler(2, nullptr).parallel_for(2, [&](std::uint64_t) { both.arrive_and_wait(); });
  };
  meet();
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    meet();
    _exit(0);
  }
  int status = -1;
  waitpid(child, &status, 0);
  CHECK(status == 0);
}

TEST_CASE("a loop does not wait for an executor that never runs its tasks") {
  struct Busy final : Executor {
    void submit(std::function<void()> task) override { held.push_back(std::move(task)); }
    std::vector<std::function<void()>> held;
  };
  const auto busy = std::make_shared<Busy>();
  CHECK(nested_sum({3, busy}) == sum_below_700);
  CHECK(busy->held.size() == 2);
  for (const auto& late : std::exchange(busy->held, {})) late();
}

TEST_CASE("an item's exception reaches the caller") {
  const auto fail_at_50 = [](std::uint64_t item) {
    if (item == 50) fail(Errc::io, "item {}", item);
  };
  CHECK_ERROR(Scheduler(3, nullptr).parallel_for(100, fail_at_50), Errc::io, "item 50");
}

TEST_CASE("a nested loop keeps to its own width, be that greater or smaller") {
  std::latch all_six(6);
  Scheduler(2, nullptr).parallel_for(2, [&](std::uint64_t outer) {
    if (outer != 0) return;
    Scheduler(2, nullptr).widened(6).parallel_for(6, [&](std::uint64_t) {
      all_six.arrive_and_wait();
    });
  });

  std::atomic<bool> exceeded = false;
  Scheduler(8, nullptr).parallel_for(8, [&](std::uint64_t outer) {
    std::atomic<int> running = 0;
    Scheduler(2, nullptr).parallel_for(outer == 0 ? 400 : 4, [&](std::uint64_t) {
      if (++running > 2) exceeded = true;
      std::this_thread::yield();
      --running;
    });
  });
  CHECK(!exceeded);
}

TEST_CASE("a nested loop gets its helpers from its own executor") {
  struct Counting final : Executor {
    void submit(std::function<void()> /*task*/) override { ++tasks; }
    std::atomic<int> tasks = 0;
  };
  const auto executor = std::make_shared<Counting>();
  Scheduler(2, nullptr).parallel_for(2, [&](std::uint64_t) {
    Scheduler(3, executor).parallel_for(10, [](std::uint64_t) {});
  });
  CHECK(executor->tasks == 4);
}

TEST_CASE("a widened loop computes on no more threads than it was given") {
  std::atomic<int> computing = 0;
  std::atomic<bool> exceeded = false;
  Scheduler(2, nullptr).widened(8).parallel_for(64, [&](std::uint64_t) {
    const ComputeSlot slot;
    if (++computing > 2) exceeded = true;
    std::this_thread::yield();
    --computing;
  });
  CHECK(!exceeded);
}

}  // namespace
}  // namespace omnizarr
