// Only a Zarr node is replaced, and only on request. An empty folder of any kind is filled.
#include "tests/guarantees/change_testing.hpp"

namespace omnizarr::testing {
namespace {

/// Commands that create a node at {}, with the workspace at $W, and the values that the node then
/// holds.
const std::vector<std::tuple<std::string, std::string, Numbers>> makers{
    {R"(omnizarr write "$W/new.npy" {})", "", counting(16, 100)},
    {R"(omnizarr convert "$W/s" {})", "", counting(16)},
    {R"(omnizarr stack {} "$W/row.npy")", "/values", counting(4)},
};

std::string making(const std::string& command, const std::string& destination) {
  return fmt::format(fmt::runtime(command), destination);
}

TEST_CASE("overwrite: what is there stays, unless it is a Zarr node and is to be replaced") {
  const TempDir folder;
  save_tree(folder.path(), workspace());
  save_tree(folder.path(), {{"papers/thesis.txt", "years of work"},
                            {"notes/zarr.json", R"({"todo": "try Zarr"})"},
                            {"shelf/inner/.zarray", zarray_with()},
                            {"dotted/.profile", "x"},
                            {"made/omnizarr.n5/thesis.txt", "years of work"}});
  const Tree before = load_tree(folder.path());
  for (const auto& [command, member, values] : makers) {
    check_shell_fails("W=$PWD; " + making(command, "a"), folder.path(), 2, "overwrite");
    for (const char* place : {"papers", "notes", "shelf", "dotted", "old.npy"})
      check_shell_fails("W=$PWD; " + making(command, place) + " --overwrite", folder.path(), 2,
                        place);
    check_shell_fails("W=$PWD; cd a/c; " + making(command, "..") + " --overwrite", folder.path(), 2,
                      "working folder");
  }
  check_shell_fails("omnizarr generate made", folder.path(), 2, "omnizarr.n5");
  CHECK(differences(load_tree(folder.path()), before) == "");
}

TEST_CASE("overwrite: a private folder stays private, and what it linked to stays") {
  const TempDir folder;
  save_tree(folder.path(), workspace());
  CHECK(shell_output("chmod 700 a; ln -s ../s a/link; omnizarr write new.npy a --overwrite;"
                     "test ! -e a/link; stat -c %a a",
                     folder.path()) == "700\n");
  CHECK(numbers_of(open_array(folder / "s")) == counting(16));
}

/// `script` has {} for a command whose destination is `destination`, which is the folder `empty`.
void check_filled_in_place(const std::string& script, const std::string& destination,
                           std::string_view reason) {
  for (const auto& [command, member, values] : makers) {
    const TempDir folder;
    save_tree(folder.path(), workspace());
    const std::string make = making(command, destination);
    const std::string inode = shell_output("stat -c %i empty", folder.path());
    shell_output("export W=$PWD; " + making(script, make), folder.path());
    check_shell_fails("export W=$PWD; " + making(script, make + " --overwrite"), folder.path(), 2,
                      reason);
    CHECK(numbers_of(open_array(folder / "empty" + member)) == values);
    CHECK(shell_output("stat -c %i empty; find . -name '.omnizarr-*'", folder.path()) == inode);
  }
}

TEST_CASE("overwrite: the working folder is filled if it is empty, but never replaced") {
  check_filled_in_place("cd empty; {}", ".", "working folder");
}

TEST_CASE("overwrite: so is a mount point") {
  if (run_shell("unshare -Urm mount --bind . .", ".").exit_code != 0) {
    MESSAGE("not tested: this system gives a process no mounts of its own");
    return;
  }
  check_filled_in_place("unshare -Urm sh -c 'mount --bind empty empty && {}'", "empty",
                        "mount point");
}

TEST_CASE("overwrite: so is a folder in one that cannot be written") {
  // In a user namespace without mapped users, file permissions apply even to root.
  const std::string bound = shell_output("id -u", ".") == "0\n" ? "unshare -U " : "";
  if (run_shell(bound + "omnizarr --version", ".").exit_code != 0) {
    MESSAGE("not tested: root cannot give up its rights here");
    return;
  }
  check_filled_in_place("trap 'chmod 700 .' EXIT; chmod 500 .; " + bound + "{}", "empty",
                        "cannot be written");
}

TEST_CASE("overwrite: a folder that holds only what a killed process left counts as empty") {
  const TempDir folder;
  write_file(folder / "a/.omnizarr-1-2-3", "half a document");
  counting_array(directory_store(folder.path()), "a", {.shape = {4}});
  CHECK(numbers_of(open_array(folder / "a")) == counting(4));
}

}  // namespace
}  // namespace omnizarr::testing
