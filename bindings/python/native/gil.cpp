#include "bindings/python/native/gil.hpp"

#include <nanobind/nanobind.h>

#include <chrono>
#include <exception>
#include <future>
#include <system_error>
#include <thread>

namespace omnizarr::python {

namespace nb = nanobind;

namespace {

/// Before 3.14, Python ends a thread that asks for the GIL during shutdown by unwinding its stack,
/// which aborts the process at the first frame that is noexcept. This parks the thread instead.
struct ParkIfUnwound {
  ~ParkIfUnwound() {
    while (is_armed) std::this_thread::sleep_for(std::chrono::hours(1));
  }
  bool is_armed = true;
};

template <class Step>
void take_gil(const Step& step) {
  ParkIfUnwound guard;
  step();
  guard.is_armed = false;
}

bool is_main_thread() {
  const nb::object threading = nb::module_::import_("threading");
  return threading.attr("main_thread")().attr("ident").equal(threading.attr("get_ident")());
}

/// Returns an invalid future if this thread has to do the work itself.
std::future<void> start_apart(const std::function<void()>& work, std::thread& thread) {
  if (!is_main_thread()) return {};
  std::packaged_task<void()> task(work);
  std::future<void> done = task.get_future();
  try {
    thread = std::thread(std::move(task));
  } catch (const std::system_error&) {
    return {};
  }
  return done;
}

/// Returns false if a signal handler has raised, which leaves its exception set.
bool wait_heeding_signals(const std::future<void>& done) {
  const auto wait = [&] { return done.wait_for(std::chrono::milliseconds(50)); };
  while (released(wait) != std::future_status::ready) {
    if (PyErr_CheckSignals() != 0) return false;
  }
  return true;
}

}  // namespace

void run_released(const std::function<void()>& work) {
  PyThreadState* const state = PyEval_SaveThread();
  std::exception_ptr failure;
  try {
    work();
  } catch (...) {
    failure = std::current_exception();
  }
  take_gil([&] { PyEval_RestoreThread(state); });
  if (failure) std::rethrow_exception(failure);
}

void run_stoppable(const std::function<void(const std::stop_token&)>& work) {
  std::thread thread;
  std::stop_source source;
  std::future<void> done = start_apart([&] { work(source.get_token()); }, thread);
  if (!done.valid()) return run_released([&] { work(source.get_token()); });
  const bool has_finished = wait_heeding_signals(done);
  run_released([&] {
    if (!has_finished) source.request_stop();
    thread.join();
  });
  if (!has_finished) throw nb::python_error();
  done.get();
}

void run_abandonable(const std::function<void()>& work) {
  std::thread thread;
  std::future<void> done = start_apart(work, thread);
  if (!done.valid()) return run_released(work);
  thread.detach();
  if (!wait_heeding_signals(done)) throw nb::python_error();
  done.get();
}

bool run_with_gil(const std::function<void()>& work) {
  if (Py_IsInitialized() == 0) return false;
  std::exception_ptr failure;
  // Python code gives up the GIL and takes it again at any time.
  take_gil([&] {
    const PyGILState_STATE state = PyGILState_Ensure();
    try {
      work();
    } catch (const std::exception&) {
      failure = std::current_exception();
    }
    PyGILState_Release(state);
  });
  if (failure) std::rethrow_exception(failure);
  return true;
}

}  // namespace omnizarr::python
