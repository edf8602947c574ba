#include "tools/cli/process.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <initializer_list>

#include "core/os/interruption.hpp"

namespace omnizarr::cli {
namespace {

std::atomic<int> waiting_signal = 0;

void end_by(int number) {
  std::signal(number, SIG_DFL);
  std::raise(number);
}

void on_ending_signal(int number) {
  const bool is_insistent = waiting_signal.exchange(number) == SIGINT && number == SIGINT;
  if (!interrupt() || is_insistent) end_by(number);
}

}  // namespace

void prepare_process() {
  std::signal(SIGXFSZ, SIG_IGN);
  for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGPIPE}) {
    // One that is ignored, as under nohup, stays so.
    if (std::signal(number, on_ending_signal) == SIG_IGN) std::signal(number, SIG_IGN);
  }
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    // The lowest free descriptor is this one. Opened the wrong way round, it still fails when used.
    if (fcntl(stream, F_GETFD) < 0)
      ::open("/dev/null", stream == STDIN_FILENO ? O_WRONLY : O_RDONLY);
  }
}

void end_if_signalled() {
  if (const int number = waiting_signal; number != 0) end_by(number);
}

}  // namespace omnizarr::cli
