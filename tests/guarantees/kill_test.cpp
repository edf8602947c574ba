// A process that is killed leaves everything wholly old or wholly new, and blocks nobody.
#include <csignal>

#include "tests/guarantees/change_testing.hpp"

namespace omnizarr::testing {
namespace {

const std::string by_sigkill = fmt::format("FAULT_SIGNAL={}", SIGKILL);

TEST_CASE("kill: at any step of any command, all is old or new, and the next run finishes") {
  for (const Change& change : changes()) {
    at_each_step(change, by_sigkill, [](const Mishap& mishap) {
      CHECK(mishap.outcome.exit_code == 128 + SIGKILL);
      mishap.check_old_or_new();
      mishap.check_rerun();
    });
  }
}

TEST_CASE("kill: a new output file leaves not even a hidden one") {
  at_each_step({"read a -o out.npy"}, by_sigkill,
               [](const Mishap& mishap) { CHECK(differences(mishap.found, workspace()) == ""); });
}

TEST_CASE("kill: where folders cannot be exchanged, the next write brings the old array back") {
  for (const std::string& fault : {by_sigkill, std::string()}) {
    int times_absent = 0;
    at_each_step({"write new.npy a --overwrite", "a/"}, "FAULT_NFS=1 " + fault, [&](Mishap mishap) {
      times_absent += mishap.found.contains("a/") ? 0 : 1;
      check_shell_fails("omnizarr write new.npy a", mishap.folder, 2, "overwrite");
      mishap.found = load_tree(mishap.folder);
      mishap.check_old_or_new();
      CHECK(mishap.found == without_hidden(mishap.found));
    });
    CHECK((sanitized || times_absent == 1));
  }
}

TEST_CASE("kill: a folder that is filled in place is no array until it is whole") {
  const Change change{"write ../new.npy . --format 2 --chunks 2,4", "empty/", true, "empty"};
  for (const char* next :
       {"cd empty; omnizarr write ../new.npy .", "omnizarr write new.npy empty"}) {
    at_each_step(change, by_sigkill, [&](const Mishap& mishap) {
      if (!mishap.found.contains("empty/.zarray")) {
        shell_output(next + std::string(" --format 2 --chunks 2,4"), mishap.folder);
      }
      CHECK(differences(without_hidden(load_tree(mishap.folder)), mishap.finished) == "");
    });
  }
}

}  // namespace
}  // namespace omnizarr::testing
