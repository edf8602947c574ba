// Writing works, and loses nothing, on file systems that lack what a local disk has.
#include <sys/stat.h>

#include <algorithm>
#include <csignal>
#include <filesystem>

#include "tests/guarantees/change_testing.hpp"

namespace omnizarr::testing {
namespace {

const std::string like_nfs = "FAULT_NFS=1";
const std::string like_a_bucket_mount = "FAULT_NFS=1 FAULT_NO_LINKS=1";
const std::string like_lustre = "FAULT_NO_FLOCK=1";
const std::string with_nothing = like_a_bucket_mount + " " + like_lustre;

TEST_CASE("file systems: every command gives the same files as on a local disk") {
  for (const Change& change : changes()) {
    INFO(change.arguments);
    const auto result_on = [&](const std::string& file_system) {
      const TempDir folder;
      save_tree(folder.path(), workspace());
      shell_output(change.script(file_system), folder.path());
      Tree tree = load_tree(folder.path());
      // A zip file holds the time at which it was written.
      std::erase_if(tree, [](const auto& entry) {
        return entry.first.ends_with(".zip") || entry.first.ends_with(".npz");
      });
      return tree;
    };
    const Tree expected = result_on("");
    for (const std::string& file_system : {like_a_bucket_mount, like_lustre, with_nothing})
      CHECK_MESSAGE(differences(result_on(file_system), expected) == "", file_system);
  }
}

TEST_CASE("file systems: concurrent writers lose nothing") {
  for (const std::string& file_system :
       {like_nfs, like_a_bucket_mount + " FAULT_ONE_INODE=1", like_lustre, with_nothing}) {
    INFO(file_system);
    const std::string report = shell_output(
        fmt::format("{}'{}' --no-colors --test-case='writers: four*'", on_faulty_disk(file_system),
                    std::filesystem::read_symlink("/proc/self/exe").string()),
        ".");
    CHECK(report.find(" 0 passed") == std::string::npos);
  }
}

TEST_CASE("file systems: without flock, a killed process blocks nobody") {
  for (const Change& change : std::vector<Change>{{"write patch.npy a --at=1,1"},
                                                  {"write new.npy b --overwrite"},
                                                  {"convert s c --overwrite", "", true, ".", 3}}) {
    const std::string settings = fmt::format("{} FAULT_SIGNAL={}", with_nothing, SIGKILL);
    at_each_step(change, settings, [](const Mishap& mishap) {
      mishap.check_old_or_new();
      shell_output(mishap.change.script(with_nothing), mishap.folder);
      CHECK(differences(without_hidden(load_tree(mishap.folder)), mishap.finished) == "");
    });
  }
}

TEST_CASE("file systems: without flock, another machine's claim is an error that names it") {
  const TempDir folder;
  save_tree(folder.path(), workspace());
  const std::string claims = ".omnizarr-draft-b/.omnizarr-lock.claims";
  write_file(folder / (claims + "/.omnizarr-exclusive-elsewhere-1-1"), "");
  const Change change{"write new.npy b"};
  check_shell_fails(change.script(like_lustre), folder.path(), 3, claims);
  shell_output("rm -r " + claims + "; " + change.script(like_lustre), folder.path());
}

TEST_CASE("file systems: a second creator leaves the first one's staging folder alone") {
  for (const std::string& file_system : {like_nfs, with_nothing}) {
    for (const char* command : {"write new.npy b --chunks 1,1", "convert a b --chunks 1,1"}) {
      INFO(file_system, " ", std::string(command));
      const TempDir folder;
      save_tree(folder.path(), workspace());
      const Change change{command};
      // The first command suspends itself after storing some chunks, and continues after the second
      // has run.
      const std::string stopping =
          change.script(fmt::format("{} FAULT_STEP=60 FAULT_SIGNAL={}", file_system, SIGSTOP));
      const std::string script = fmt::format(
          R"(({}) & first=$!
             while grep -q ') [RSD]' /proc/$first/stat; do sleep 0.01; done
             ({}) 2>&1 || echo "exit $?"
             kill -CONT $first; wait $first)",
          stopping, change.script(file_system));
      const std::string second = shell_output(script, folder.path());
      CHECK(second.ends_with("another process is writing it\nexit 3\n"));
      CHECK(numbers_of(open_array(folder / "b")) == counting(16, command[0] == 'w' ? 100 : 1));
    }
  }
}

TEST_CASE("file systems: a stale file handle is retried") {
  const TempDir folder;
  save_tree(folder.path(), workspace());
  const std::string sixteen = shell_output("omnizarr read a", folder.path());
  for (int read = 1; read <= (sanitized ? 4 : 10); ++read) {
    CAPTURE(read);
    const auto run = [&](const std::string& arguments) {
      return shell_output(Change{arguments}.script(fmt::format("FAULT_STALE_READ={}", read)),
                          folder.path());
    };
    for (const std::string array : {"a", "s"}) {
      CHECK(run("read " + array) == sixteen);
      run("validate " + array);
      run("convert " + array + " copy --overwrite");
      run("diff " + array + " copy --values-only");
      CHECK(shell_output("omnizarr read copy", folder.path()) == sixteen);
    }
    run("attrs copy --set a=1");
  }
}

TEST_CASE("file systems: a rewritten chunk or document keeps its mode") {
  const TempDir folder;
  const Array array = counting_array(directory_store(folder.path()), "a", {.shape = {4}});
  for (const mode_t mode : {0600, 0664, 0444}) {
    for (const char* key : {"a/c/0", "a/zarr.json"})
      REQUIRE(chmod((folder / key).c_str(), mode) == 0);
    const Numbers numbers = counting(4, static_cast<std::int32_t>(mode));
    array.write({}, std::span(numbers));
    array.write({0}, std::span(numbers).last(1));
    array.set_dimension_names({std::to_string(mode)});
    CHECK(shell_output("stat -c %a a/c/0 a/zarr.json", folder.path()) ==
          fmt::format("{0:o}\n{0:o}\n", mode));
  }
}

TEST_CASE("file systems: what only has a document's name higher up blocks nothing") {
  for (const char* make : {"mkdir", "mkfifo", "ln -s nowhere"}) {
    for (const char* name : {"zarr.json", ".zarray", ".zgroup", ".zmetadata", "attributes.json"}) {
      INFO(std::string(make), " ", std::string(name));
      const TempDir folder;
      save_tree(folder.path(), workspace());
      shell_output(fmt::format(R"({} {}
          omnizarr write new.npy b
          omnizarr write new.npy far/new.zarr/b --format 2
          omnizarr attrs g.zarr/a --set a=1
          omnizarr convert g.zarr copy.zarr
          omnizarr convert plain.zarr --in-place
          omnizarr validate far/new.zarr/b)",
                               make, name),
                   folder.path());
      CHECK(numbers_of(open_array(folder / "b")) == counting(16, 100));
      CHECK(!file_exists(folder / "far/.zgroup"));
    }
  }
}

}  // namespace
}  // namespace omnizarr::testing
