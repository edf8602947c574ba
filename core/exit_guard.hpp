// Work that no caller waits for, such as a prefetch, uses static objects too. So exit() stops that
// work and waits for it, for five seconds at most, and no more of it starts.
#pragma once

#include <stop_token>
#include <thread>

namespace omnizarr {

/// Whether exit() has begun to end such work.
bool is_exiting();

/// Has exit() end such work before it runs any handler that has been registered so far. Call it
/// after initializing a library that the work uses.
void stop_work_first_at_exit();

/// Is held during one step or request of such work.
class ExitGuard {
 public:
  /// exit() requests a stop from `stop`. It does not wait if `thread`, which runs the step, has
  /// called it.
  explicit ExitGuard(std::stop_source stop, std::thread::id thread = std::this_thread::get_id());
  ExitGuard(const ExitGuard&) = delete;
  ExitGuard& operator=(const ExitGuard&) = delete;
  ~ExitGuard();

  /// If false, the process is exiting, and the step must not run.
  bool is_admitted() const { return is_admitted_; }

 private:
  bool is_admitted_ = false;
};

}  // namespace omnizarr
