// Work that no caller waits for, such as a prefetch, uses static objects too. So exit() stops that
// work and waits for it, for five seconds at most, and no more of it starts.
#pragma once

#include <stop_token>

namespace omnizarr {

/// Whether exit() has begun to end such work.
bool is_exiting();

/// Is held during one step of such work.
class ExitGuard {
 public:
  /// exit() requests a stop from `stop`.
  explicit ExitGuard(std::stop_source stop);
  ExitGuard(const ExitGuard&) = delete;
  ExitGuard& operator=(const ExitGuard&) = delete;
  ~ExitGuard();

  /// If false, the process is exiting, and the step must not run.
  bool is_admitted() const { return is_admitted_; }

 private:
  bool is_admitted_ = false;
};

}  // namespace omnizarr
