// Ctrl-C, SIGTERM, a lost terminal or a closed pipe ends a command with nothing left behind.
#include <csignal>

#include "tests/guarantees/change_testing.hpp"

namespace omnizarr::testing {
namespace {

void check_interrupts(const Change& change, int signal, const std::string& settings = "") {
  at_each_step(change, fmt::format("FAULT_SIGNAL={} {}", signal, settings),
               [&](const Mishap& mishap) {
                 CHECK(mishap.outcome.exit_code == 128 + signal);
                 CHECK(mishap.outcome.err.find("interrupted") == std::string::npos);
                 mishap.check_old_or_new();
                 const Tree found = without_kept_work(mishap.found);
                 CHECK(differences(found, without_hidden(found)) == "");
               });
}

TEST_CASE("interrupt: at any step of any command, no temporary file stays") {
  const std::vector signals{SIGINT, SIGTERM, SIGHUP, SIGPIPE};
  std::size_t turn = 0;
  for (const Change& change : changes()) check_interrupts(change, signals[turn++ % signals.size()]);
}

TEST_CASE("interrupt: nor does an output file, on a file system where it needs a name") {
  for (const int signal : {SIGINT, SIGTERM})
    check_interrupts({"read a -o out.npz"}, signal, "FAULT_NFS=1");
}

TEST_CASE("interrupt: a signal that is ignored, as under nohup, stays so") {
  const TempDir folder;
  save_tree(folder.path(), workspace());
  const std::string hangup = fmt::format("FAULT_SIGNAL={} FAULT_STEP=3", SIGHUP);
  shell_output("trap '' HUP; " + Change{"write new.npy b"}.script(hangup), folder.path());
  CHECK(numbers_of(open_array(folder / "b")) == counting(16, 100));
}

TEST_CASE("interrupt: a reader that closes its pipe ends the command without a word") {
  const TempDir folder;
  create_array(folder / "endless", {.shape = {1 << 30, 1 << 10}, .chunks = {1, 1 << 10}});
  const std::string pipeline = "{ omnizarr read endless; echo $? >&2; } | head -c 1";
  CHECK(run_shell(pipeline, folder.path()).err == fmt::format("{}\n", 128 + SIGPIPE));
  CHECK(run_shell("trap '' PIPE; " + pipeline, folder.path()).err ==
        "omnizarr: standard output: cannot write: Broken pipe\n3\n");
}

}  // namespace
}  // namespace omnizarr::testing
