#include "core/thread_pool.hpp"

#include <atomic>
#include <chrono>
#include <future>
#include <memory>

#include "tests/support/testing.hpp"

namespace omnizarr {
namespace {

TEST_CASE("long tasks all run at once, and leave a thread for a short one") {
  // More than the idle threads that other tests may have left in the pool.
  constexpr int long_tasks = 80;
  std::promise<void> release;
  const std::shared_future<void> released = release.get_future();
  const auto started = std::make_shared<std::atomic<int>>(0);
  const auto all_started = std::make_shared<std::promise<void>>();
  const std::future<void> all_running = all_started->get_future();
  for (int i = 0; i < long_tasks; ++i) {
    submit_long_task_to_pool([=] {
      if (++*started == long_tasks) all_started->set_value();
      released.wait();
    });
  }
  constexpr auto patience = std::chrono::seconds(60);
  CHECK(all_running.wait_for(patience) == std::future_status::ready);

  const auto done = std::make_shared<std::promise<void>>();
  const std::future<void> short_task = done->get_future();
  submit_to_pool([done] { done->set_value(); }, 1);
  CHECK(short_task.wait_for(patience) == std::future_status::ready);
  release.set_value();
}

}  // namespace
}  // namespace omnizarr
