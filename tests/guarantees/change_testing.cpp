#include "tests/guarantees/change_testing.hpp"

#include <algorithm>

#include "core/text.hpp"

namespace omnizarr::testing {
namespace {

std::string npy_of(const std::string& shape, const Numbers& numbers) {
  return npy_file("{'descr': '<i4', 'fortran_order': False, 'shape': (" + shape + ")}",
                  {reinterpret_cast<const char*>(numbers.data()), 4 * numbers.size()});
}

Tree make_workspace() {
  const TempDir folder;
  save_tree(
      folder.path(),
      {{"old.npy", npy_of("4, 4", counting(16))},
       {"new.npy", npy_of("4, 4", counting(16, 100))},
       {"patch.npy", npy_of("2, 2", counting(4, 200))},
       {"row.npy", npy_of("4,", counting(4))},
       {"image.npy", npy_file("{'descr': '|u1', 'fortran_order': False, 'shape': (1, 1, 1)}", "x")},
       {"quirky/.zarray", zarray_with(R"({"fill_value": 7.0})")},
       {"empty/", ""}});
  shell_output(R"(
      omnizarr write old.npy a --chunks 2,4
      omnizarr write old.npy s --chunks 1,2 --shards 2,4
      omnizarr write old.npy plain.zarr/a --format 2
      omnizarr write old.npy g.zarr/a --format 2
      omnizarr consolidate g.zarr)",
               folder.path());
  shell_output("omnizarr write old.npy z.zip/a", folder.path());
  return load_tree(folder.path());
}

Tree files_below(const Tree& tree, const std::string& prefix) {
  Tree files = without_hidden(tree);
  std::erase_if(files, [&](const auto& entry) {
    return entry.first.ends_with('/') || !entry.first.starts_with(prefix);
  });
  return files;
}

}  // namespace

std::string Change::script(const std::string& settings) const {
  return fmt::format("cd {} && {}omnizarr {}", folder, on_faulty_disk(settings), arguments);
}

const Tree& workspace() {
  static const Tree tree = make_workspace();
  return tree;
}

std::vector<Change> changes() {
  std::vector<Change> all{
      {"write patch.npy a --at=1,1"},
      {"write patch.npy s --at=1,1"},
      {"write new.npy a --format 2 --chunks 4,2 --overwrite", "a/"},
      {"write new.npy far/down/b --overwrite", "far/"},
      {"write new.npy g.zarr/a --chunks 2,4 --overwrite", "g.zarr/a/"},
      {"stack a row.npy row.npy --overwrite", "a/", true, ".", 2},
      {"convert g.zarr/a a --chunks 2,2 --shards 4,2 --overwrite", "a/", true, ".", 2},
      {"convert plain.zarr --in-place"},
      {"attrs g.zarr/a --set unit=nm"},
      {"consolidate plain.zarr"},
      {"validate quirky --fix"},
      {"read a -o new.npy", "", false},
      {"read a -o out.npz", "", false},
      {"read a -o out.json", "", false},
      {"generate made --from image.npy", "made/omnizarr.zarr/", false, ".", 41},
  };
  all.push_back({"write new.npy z.zip/b --overwrite"});
  all.push_back({"convert s c.zip --overwrite", "", true, ".", 3});
  return all;
}

Tree without_kept_work(Tree tree) {
  std::erase_if(tree, [](const auto& entry) { return entry.first.starts_with(".omnizarr-work"); });
  return tree;
}

void Mishap::check_old_or_new() const {
  const Tree files = files_below(found, "");
  const std::string not_old = differences(files, files_below(workspace(), ""));
  const std::string not_new = "\n" + differences(files, files_below(finished, ""));
  for (const std::string_view path : split(not_old, '\n')) {
    if (!path.empty())
      CHECK_MESSAGE(not_new.find(fmt::format("\n{}\n", path)) == std::string::npos, path);
  }
  if (change.unit.empty()) return;
  const Tree unit = files_below(found, change.unit);
  CHECK((unit == files_below(workspace(), change.unit) ||
         unit == files_below(finished, change.unit)));
}

void Mishap::check_rerun() const {
  shell_output(change.script(), folder);
  CHECK(differences(without_hidden(load_tree(folder)), finished) == "");
}

void at_each_step(const Change& change, const std::string& settings,
                  const std::function<void(const Mishap&)>& check) {
  INFO("omnizarr ", change.arguments);
  const TempDir trial;
  const TempDir logs;
  save_tree(trial.path(), workspace());
  shell_output(change.script(fmt::format("{} FAULT_LOG='{}'", settings, logs / "log")),
               trial.path());
  const Tree finished = load_tree(trial.path());
  REQUIRE(finished != workspace());
  REQUIRE(differences(finished, without_hidden(finished)) == "");
  const auto steps = std::ranges::count_if(read_disk_log(logs / "log"),
                                           [](const auto& line) { return line.first == "step"; });
  REQUIRE(steps >= 3);

  const int stride = change.stride * (sanitized ? 5 : 1);
  for (int step = sanitized ? 2 : 1; step <= steps; step += stride) {
    CAPTURE(step);
    const TempDir folder;
    save_tree(folder.path(), workspace());
    const Outcome outcome =
        run_shell(change.script(fmt::format("{} FAULT_STEP={}", settings, step)), folder.path());
    INFO(outcome.err, outcome.out);
    check({change, folder.path(), outcome, load_tree(folder.path()), finished});
  }
}

}  // namespace omnizarr::testing
