#include "core/exit_guard.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdlib>
#include <map>
#include <mutex>
#include <thread>
#include <utility>

#include "core/os/per_process.hpp"

namespace omnizarr {
namespace {

struct GuardedSteps {
  struct Step {
    std::stop_source stop;
    std::thread::id thread;
  };

  /// Never destroyed, since a step may outlast the wait.
  static GuardedSteps& instance() {
    static const auto* const steps = new PerProcess<GuardedSteps>;
    return steps->get();
  }

  void stop_all() {
    std::unique_lock lock(mutex);
    for (auto& entry : running) entry.second.stop.request_stop();
    ended.wait_for(lock, std::chrono::seconds(5), [this] {
      return std::ranges::all_of(running, [](const auto& entry) {
        return entry.second.thread == std::this_thread::get_id();
      });
    });
  }

  std::mutex mutex;
  std::condition_variable ended;
  std::map<const ExitGuard*, Step> running;
};

}  // namespace

bool is_exiting() {
  static std::atomic<bool> exiting = false;
  [[maybe_unused]] static const int registered = std::atexit([] {
    exiting = true;
    GuardedSteps::instance().stop_all();
  });
  return exiting;
}

ExitGuard::ExitGuard(std::stop_source stop) {
  GuardedSteps& steps = GuardedSteps::instance();
  const std::lock_guard lock(steps.mutex);
  is_admitted_ = !is_exiting();
  if (is_admitted_) steps.running.insert({this, {std::move(stop), std::this_thread::get_id()}});
}

ExitGuard::~ExitGuard() {
  GuardedSteps& steps = GuardedSteps::instance();
  const std::lock_guard lock(steps.mutex);
  steps.running.erase(this);
  steps.ended.notify_all();
}

}  // namespace omnizarr
