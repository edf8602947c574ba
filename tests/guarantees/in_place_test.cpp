// `convert --in-place` changes nothing outside its hierarchy, and a rerun finishes a killed run.
#include <csignal>

#include "tests/guarantees/guarantee_testing.hpp"

namespace omnizarr::testing {
namespace {

/// A v2 group that has the array `x`, with an attribute.
void add_v2_group(const std::string& path) {
  write_file(path + "/.zgroup", R"({"zarr_format": 2})");
  write_file(path + "/x/.zarray", zarray_with());
  write_file(path + "/x/.zattrs", R"({"_ARRAY_DIMENSIONS": ["t"], "unit": "nm"})");
  write_file(path + "/x/0", "abcd");
}

/// Every name, where each link leads, and the content of each file.
std::string state_of(const std::string& folder) {
  return shell_output(
      "find . -printf '%p %l\\n' | sort; find . -type f | sort | xargs tail -v -n +1", folder);
}

TEST_CASE("in place: a link out of the hierarchy is refused, and nothing changes") {
  for (const auto& [link, root] : std::vector<std::pair<std::string, std::string>>{
           {"ln -s ../raw/x view/y", "view"},
           {"ln -s ../raw view/y", "view"},
           {"ln -s raw/x y", "y"},
           {"ln -s ../../raw/x/.zarray view/x/zarr.json", "view --overwrite"}}) {
    INFO(link);
    const TempDir folder;
    add_v2_group(folder / "raw");
    add_v2_group(folder / "view");
    shell_output(link, folder.path());
    const std::string before = state_of(folder.path());
    check_shell_fails("omnizarr convert --in-place " + root, folder.path(), 2, "");
    CHECK(state_of(folder.path()) == before);
  }
}

TEST_CASE("in place: links to what needs no change are kept, and so is what they lead to") {
  const TempDir folder;
  for (const char* name : {"raw", "done", "view"}) add_v2_group(folder / name);
  shell_output(R"(
      omnizarr convert done --in-place
      ln -s ../done/x view/y
      ln -sf ../../raw/x/.zarray ../../raw/x/.zattrs view/x
      ln -s view root)",
               folder.path());
  const std::string before = state_of(folder / "raw") + state_of(folder / "done");
  shell_output("omnizarr convert root --in-place", folder.path());
  CHECK(state_of(folder / "raw") + state_of(folder / "done") == before);
  CHECK(read_file(folder / "view/x/zarr.json") == read_file(folder / "done/x/zarr.json"));
}

TEST_CASE("in place: after a kill at any step, a rerun gives what one run gives") {
  for (const char* preparation : {
           "omnizarr consolidate g/sub; omnizarr consolidate g",
           "omnizarr attrs g --set a=1; omnizarr consolidate g; rm g/.zgroup g/sub/.zgroup",
           "ln -s x g/a; ln -s x g/z; ln -sf ../../x/.zarray g/sub/x; "
           "ln -sf ../sub/x/.zattrs g/x; omnizarr consolidate g",
       }) {
    INFO(preparation);
    const TempDir folder;
    add_v2_group(folder / "first/g");
    add_v2_group(folder / "first/g/sub");
    shell_output(preparation, folder / "first");
    const std::string command = "omnizarr convert g --in-place --durable";
    const auto run_on_copy = [&](const std::string& start) {
      return run_shell("rm -rf run; cp -a first run; cd run; " + start + command, folder.path());
    };
    REQUIRE(run_on_copy("").exit_code == 0);
    const std::string finished = state_of(folder / "run");
    CHECK(finished.find("/.z") == std::string::npos);
    CHECK(read_file(folder / "run/g/zarr.json").find("sub/x") != std::string::npos);
    for (int step = 1;; step += sanitized ? 5 : 1) {
      CAPTURE(step);
      const Outcome outcome =
          run_on_copy(on_faulty_disk(fmt::format("FAULT_SIGNAL={} FAULT_STEP={}", SIGKILL, step)));
      shell_output(command, folder / "run");
      CHECK(state_of(folder / "run") == finished);
      if (outcome.exit_code != 128 + SIGKILL) break;
    }
  }
}

TEST_CASE("in place: what was never v2 is refused") {
  const TempDir folder;
  counting_array(directory_store(folder.path()), "a", {.shape = {2}});
  CHECK_ERROR(convert_in_place(folder / "a"), Errc::unsupported, "not v2");
}

}  // namespace
}  // namespace omnizarr::testing
