#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <functional>
#include <thread>

#include "core/os/limits.hpp"
#include "core/scheduler.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/console.hpp"
#include "tools/mpi/rank_crew.hpp"
#include "zarr/ops/with_crew.hpp"

namespace {

/// Divides the machine's cores among its ranks. A rank that is not bound to cores would otherwise
/// start a thread for every core.
void share_cores(unsigned neighbours) {
  const unsigned share = std::max(1U, std::thread::hardware_concurrency() / neighbours);
  // A Context with one thread would also send only one request at a time.
  const unsigned threads = std::max(2U, std::min(share, omnizarr::available_cores()));
  setenv("OMNIZARR_THREADS", std::to_string(threads).c_str(), /*overwrite=*/0);
}

/// A rank's standard error is a pipe to its launcher, so this asks whether the launcher's is a
/// terminal.
bool wants_progress_bar() {
  std::error_code ignored;
  const std::string target =
      std::filesystem::read_symlink("/proc/" + std::to_string(getppid()) + "/fd/2", ignored);
  return target.starts_with("/dev/pts/") || target.starts_with("/dev/tty") ||
         std::getenv("OMNIZARR_MPI_PROGRESS") != nullptr;
}

/// Printing the help or the version needs no job, and initializing MPI without one starts a daemon.
bool asks_for_text(std::string_view argument) {
  return argument == "--help" || argument == "-h" || argument == "--version";
}

}  // namespace

int main(int argc, char** argv) {
  using namespace omnizarr::cli;
  RankCrew ranks;
  if (std::none_of(argv + 1, argv + argc, asks_for_text)) share_cores(ranks.join(argc, argv));
  if (!ranks.leads()) set_console(Console::silent);
  if (ranks.leads() && wants_progress_bar()) set_console(Console::always_shows_progress);
  CommandLine line("Converts, validates and compares Zarr on the ranks of an MPI job.",
                   "Start it with mpirun or srun. --memory is for each rank.", "omnizarr-mpi");
  add_convert(line, std::bind_front(omnizarr::convert_with, std::ref(ranks)),
              std::bind_front(omnizarr::concat_with, std::ref(ranks)),
              std::bind_front(omnizarr::append_with, std::ref(ranks)));
  add_validate(line, std::bind_front(omnizarr::validate_with, std::ref(ranks)));
  add_diff(line, std::bind_front(omnizarr::diff_with, std::ref(ranks)));
  const int code = line.run({argv + 1, argv + argc});
  // The first rank that exits with a failure ends the job, perhaps before rank 0 has printed the
  // reason. So only rank 0 reports a failure.
  return ranks.leads() ? code : exit_done;
}
