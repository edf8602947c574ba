#include "core/stop.hpp"

#include <exception>
#include <utility>

#include "core/error.hpp"

namespace omnizarr {
namespace {

thread_local const StopScope* innermost_stop_scope = nullptr;

}  // namespace

StopState current_stop() {
  const StopScope* const scope = innermost_stop_scope;
  if (scope == nullptr) return {{}, std::uncaught_exceptions() != 0};
  return {scope->state_.token,
          scope->state_.is_cleanup || std::uncaught_exceptions() > scope->exceptions_};
}

StopScope::StopScope(const std::stop_token& token)
    : StopScope(token.stop_possible() ? StopState{token} : current_stop()) {}

StopScope::StopScope(StopState state)
    : state_(std::move(state)),
      exceptions_(std::uncaught_exceptions()),
      outer_(std::exchange(innermost_stop_scope, this)) {}

StopScope::~StopScope() { innermost_stop_scope = outer_; }

StopScope StopScope::uninterrupted() {
  const StopState state = current_stop();
  if (!state.is_cleanup) require_no_stop(state.token);
  return StopScope(StopState{{}, state.is_cleanup});
}

}  // namespace omnizarr
