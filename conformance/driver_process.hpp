// A driver's process, and the exchange of lines with it.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <stdexcept>
#include <string>
#include <vector>

#include "conformance/driver_log.hpp"
#include "conformance/results.hpp"

namespace omnizarr::conformance {

using Clock = std::chrono::steady_clock;

/// The driver died, babbled or ran out of time, and is of no further use.
struct DriverFault : std::runtime_error {
  DriverFault(Verdict kind, const std::string& message) : runtime_error(message), verdict(kind) {}
  Verdict verdict;
};

/// The process leads a group of its own, all of which is killed on destruction.
class DriverProcess {
 public:
  /// Throws DriverFault if it cannot be started. Its standard error goes to `log`.
  DriverProcess(const std::vector<std::string>& argv, DriverLog& log);
  DriverProcess(const DriverProcess&) = delete;
  DriverProcess& operator=(const DriverProcess&) = delete;
  ~DriverProcess();

  /// Sends a line, and returns the next one that is not blank. Throws DriverFault.
  std::string exchange(const std::string& line, Clock::time_point deadline);
  /// Ends its input, and gives it a moment to clean up and exit.
  void hang_up();

 private:
  class Pipe;
  /// Waits until a pipe is ready, and moves what it can. Returns false at the end of the output.
  bool pump(std::string& unsent, Clock::time_point deadline);
  void drain_log();
  /// Kills the group, and says how the process ended.
  std::string finish();
  /// A fault whose message ends with what the driver logged during the request.
  DriverFault fault(Verdict verdict, const std::string& message);

  pid_t pid_ = 0;
  int input_ = -1;
  int output_ = -1;
  int errors_ = -1;
  std::string received_;
  DriverLog& log_;
};

/// Kills every running driver. A signal handler may call it.
void kill_all_drivers();

}  // namespace omnizarr::conformance
