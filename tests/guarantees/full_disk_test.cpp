// A full disk gives exit 3, with the old data intact and no partial file.
#include "tests/guarantees/change_testing.hpp"

namespace omnizarr::testing {
namespace {

/// Runs `command` with a file size limit of 0. Its messages go through a pipe, to which the limit
/// does not apply.
std::string with_no_file_size(const std::string& command) {
  return "said=$(ulimit -f 0; " + command + " 2>&1); code=$?; echo \"$said\" >&2; exit $code";
}

TEST_CASE("full disk: at any step of any command, exit 3 and all is old or new") {
  std::vector<Change> all = changes();
  all.push_back({"write ../new.npy . --chunks 2,4", "empty/", true, "empty"});
  for (const Change& change : all) {
    at_each_step(change, "", [](const Mishap& mishap) {
      const Tree found = without_kept_work(mishap.found);
      CHECK(differences(found, without_hidden(found)) == "");
      // The last steps only clean up, which needs no disk space.
      if (mishap.outcome.exit_code == 0 && found == mishap.finished) return;
      CHECK(mishap.outcome.exit_code == 3);
      CHECK((mishap.outcome.err + mishap.outcome.out).find("No space left") != std::string::npos);
      mishap.check_old_or_new();
    });
  }
}

TEST_CASE("full disk: under a file size limit, no command changes anything") {
  std::vector<Change> all = changes();
  all.push_back({"write new.npy new.zarr/far/b"});
  all.push_back({"conform --driver none=false --json new.npy"});
  all.push_back({"conform --driver none=false --report far/down"});
  for (const Change& change : all) {
    INFO(change.arguments);
    const TempDir folder;
    save_tree(folder.path(), workspace());
    check_shell_fails(with_no_file_size("omnizarr " + change.arguments), folder.path(), 3,
                      "File too large");
    CHECK(differences(without_kept_work(load_tree(folder.path())), workspace()) == "");
  }
}

TEST_CASE("full disk: output that cannot be printed is exit 3") {
  const TempDir folder;
  save_tree(folder.path(), workspace());
  for (const std::string command :
       {"omnizarr read a", "omnizarr info a", "omnizarr info g.zarr --json", "omnizarr attrs a",
        "omnizarr validate a", "omnizarr diff a s", "omnizarr advise a", "omnizarr conform --list",
        "omnizarr convert a b --dry-run", "omnizarr consolidate g.zarr", "omnizarr --help",
        "omnizarr --version", R"(echo '{"op": "hello"}' | omnizarr driver)"}) {
    check_shell_fails(command + " >/dev/full", folder.path(), 3, "standard output");
  }
  check_shell_fails("omnizarr read a >&-", folder.path(), 3, "standard output");
}

}  // namespace
}  // namespace omnizarr::testing
