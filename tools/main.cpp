#include <csignal>

#include "tools/commands.hpp"

int main(int argc, char** argv) {
  using namespace omnizarr::cli;
  // A file size limit is then reported like a full disk, and temporary files are removed.
  std::signal(SIGXFSZ, SIG_IGN);

  CommandLine line("Reads, writes and checks Zarr v2 and v3.", "");

  return line.run({argv + 1, argv + argc});
}
