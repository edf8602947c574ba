// Calling the library without the GIL, and Python from the library's threads.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <type_traits>
#include <utility>

namespace omnizarr::python {

/// Runs `work` on this thread, which holds the GIL and releases it meanwhile.
void run_released(const std::function<void()>& work);

/// Works like run_released(), but lets Python's signal handlers run. If one raises, as that of
/// Ctrl-C does, `work` is asked to stop and is waited for. Python runs the handlers on the main
/// thread alone, so that thread gives the work to another, which takes some tens of microseconds.
void run_stoppable(const std::function<void(const std::stop_token&)>& work);

/// Works like run_stoppable(), for a call that takes no stop token. After Ctrl-C the work goes on
/// alone, so it must own all that it uses, and must change nothing.
void run_abandonable(const std::function<void()>& work);

/// Runs `work` with the GIL, on any thread. It does nothing, and returns false, if the interpreter
/// has shut down.
bool run_with_gil(const std::function<void()>& work);

/// run_released() for work with a result.
template <class Work>
auto released(const Work& work) {
  std::optional<std::invoke_result_t<Work>> result;
  run_released([&] { result.emplace(work()); });
  return std::move(*result);
}

/// Returns the result of a lookup, which is abandonable if it asks a server.
template <class Work>
auto looked_up(bool is_remote, const Work& work) {
  if (!is_remote) return released(work);
  const auto result = std::make_shared<std::optional<std::invoke_result_t<Work>>>();
  run_abandonable([result, work] { result->emplace(work()); });
  return std::move(**result);
}

}  // namespace omnizarr::python
