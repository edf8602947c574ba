// The signals and standard streams of an executable. The library touches neither.
#pragma once

#include <stop_token>

#include "core/stop.hpp"

namespace omnizarr::cli {

/// Installs the signal handlers. From now on a file size limit is an error like a full disk, and no
/// file can take the place of a standard stream that was closed.
void prepare_process();

/// While one exists, SIGINT, SIGTERM, SIGHUP and SIGPIPE do not end the process but request a stop
/// on signal_stop(), so that the command unwinds and removes its temporary files. A second SIGINT
/// ends the process at once.
class DeferredSignals {
 public:
  DeferredSignals();
  DeferredSignals(const DeferredSignals&) = delete;
  DeferredSignals& operator=(const DeferredSignals&) = delete;
  ~DeferredSignals();

 private:
  /// Through it, the stop also ends the requests of calls that take no stop token.
  const StopScope scope_;
};

/// The token to pass to every long call of the library while signals are deferred.
std::stop_token signal_stop();

/// Ends the process by the signal that was deferred, if there is one.
void end_if_signalled();

}  // namespace omnizarr::cli
