// The stop request of the call that a thread is working for. Store and Blob take no stop token, so
// a store that waits, for a server or before a retry, finds the token here. Scheduler::parallel_for
// passes it on to its helpers.
#pragma once

#include <stop_token>

namespace omnizarr {

struct StopState {
  std::stop_token token{};
  /// The work must go on after a stop, because it removes or releases something. It then only gives
  /// up sooner on a server that does not answer.
  bool is_cleanup = false;

  bool ends_work() const { return !is_cleanup && token.stop_requested(); }
};

/// The state of the thread's innermost StopScope. Work during the unwinding of the stack is
/// cleanup.
StopState current_stop();

/// Sets the thread's StopState for as long as it lives.
class StopScope {
 public:
  /// For a call that takes a stop token. If the token is empty, that of the outer scope stays.
  explicit StopScope(const std::stop_token& token);
  explicit StopScope(StopState state);
  StopScope(const StopScope&) = delete;
  StopScope& operator=(const StopScope&) = delete;
  ~StopScope();

  /// For steps that must not be left halfway. A stop that is requested from now on is ignored.
  /// Throws Errc::cancelled if one has been requested already.
  static StopScope uninterrupted();
  /// For a step that is cleanup, or without which the cleanup would miss something.
  static StopScope cleanup() { return StopScope(StopState{current_stop().token, true}); }

 private:
  friend StopState current_stop();

  const StopState state_;
  const int exceptions_;
  const StopScope* const outer_;
};

}  // namespace omnizarr
