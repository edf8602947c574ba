// Nothing is synced by default. With --durable, every file and folder that changed is.
#include <sys/stat.h>

#include <set>

#include "tests/guarantees/change_testing.hpp"

namespace omnizarr::testing {
namespace {

TEST_CASE("durable: without the option, no command syncs") {
  for (const Change& change : changes()) {
    INFO(change.arguments);
    const TempDir folder;
    save_tree(folder / "files", workspace());
    shell_output(change.script(fmt::format("FAULT_LOG='{}'", folder / "log")), folder / "files");
    const auto log = read_disk_log(folder / "log");
    const std::map<std::string, std::uint64_t> kinds(log.begin(), log.end());
    CHECK((kinds.contains("dirty") && !kinds.contains("sync")));
  }
}

TEST_CASE("durable: a file is synced before it is named, and its folders afterwards") {
  std::vector<Change> all = changes();
  all.push_back({"write new.npy new.zarr/far/b"});
  all.push_back({"write ../new.npy .", "", true, "empty"});
  all.push_back({"convert g.zarr far/h.zarr --format 3"});
  for (Change& change : all) {
    if (!change.takes_durable) continue;
    INFO(change.arguments);
    change.arguments += " --durable";
    const TempDir folder;
    save_tree(folder / "files", workspace());
    shell_output(change.script(fmt::format("FAULT_LOG='{}'", folder / "log")), folder / "files");

    std::set<std::uint64_t> dirty;
    for (const auto& [event, inode] : read_disk_log(folder / "log")) {
      if (event == "dirty") dirty.insert(inode);
      if (event == "sync") dirty.erase(inode);
      if (event == "rename") CHECK(!dirty.contains(inode));
    }
    Tree found = load_tree(folder / "files");
    found["."];
    for (const auto& entry : found) {
      struct stat status {};
      REQUIRE(stat((folder / "files/" + entry.first).c_str(), &status) == 0);
      CHECK_MESSAGE(!dirty.contains(status.st_ino), entry.first);
    }
  }
}

TEST_CASE("durable: a sync that fails is an error") {
  at_each_step({"attrs a --set unit=nm --durable"}, "", [](const Mishap& mishap) {
    CHECK(mishap.outcome.exit_code == 3);
    mishap.check_old_or_new();
  });
}

/// Counts the changes that have PutOptions::durable set, and those that do not.
class DurabilityCounter final : public Store {
 public:
  std::shared_ptr<Blob> open(std::string_view key, const FirstRead& first) const override {
    return values_->open(key, first);
  }
  bool put(std::string_view key, std::span<const Bytes> parts, const PutOptions& options) override {
    ++counts[options.durable];
    return values_->put(key, parts, options);
  }
  bool erase(std::string_view key, const PutOptions& options) override {
    ++counts[options.durable];
    return values_->erase(key, options);
  }
  void erase_prefix(std::string_view prefix) override { values_->erase_prefix(prefix); }
  void list(std::string_view prefix, const Visitor& visit) const override {
    values_->list(prefix, visit);
  }
  StoreTraits traits() const override { return values_->traits(); }

  std::map<bool, int> counts;

 private:
  std::shared_ptr<Store> values_ = memory_store();
};

TEST_CASE("durable: the library's option reaches every change") {
  for (const bool durable : {false, true}) {
    const auto store = std::make_shared<DurabilityCounter>();
    const Group root =
        create_group(store, "", {.durable = durable, .context = Context({.threads = 1})});
    const Array array = root.create_array(
        "g/a", {.shape = {4}, .data_type = DataType::of<std::int32_t>(), .chunks = {3}});
    const Numbers numbers = counting(4);
    array.write({}, std::span(numbers));
    array.append(array.read<std::int32_t>());
    array.resize({2});
    array.set_dimension_names({"x"});
    BufferedWriter writer(array);
    writer.write({0}, std::span(numbers).last(1));
    writer.close();
    array.erase_chunk({0});
    root.erase("g");
    CHECK(store->counts[durable] > 10);
    CHECK(store->counts[!durable] == 0);
  }
}

}  // namespace
}  // namespace omnizarr::testing
