// Only "not found" means absent. A store that fails any one call gives an error, never wrong
// values.
#include <atomic>

#include "omnizarr/validate.hpp"
#include "tests/guarantees/guarantee_testing.hpp"
#include "zarr/hierarchy/hierarchy.hpp"
#include "zarr/metadata/consolidated.hpp"
#include "zarr/open/locate.hpp"
#include "zarr/store/keys.hpp"

namespace omnizarr::testing {
namespace {

/// Fails the call with a given number. The calls of its blobs are counted too.
class FailingStore final : public Store {
 public:
  FailingStore(std::shared_ptr<Store> values, int failing_call, unsigned concurrent_requests)
      : values_(std::move(values)),
        calls_left_(std::make_shared<std::atomic<int>>(failing_call)),
        concurrent_requests_(concurrent_requests) {}

  bool has_failed() const { return *calls_left_ <= 0; }

  std::shared_ptr<Blob> open(std::string_view key, const FirstRead& first) const override {
    count(*calls_left_);
    std::shared_ptr<Blob> blob = values_->open(key, first);
    return blob ? std::make_shared<FailingBlob>(std::move(blob), calls_left_) : nullptr;
  }
  bool put(std::string_view key, std::span<const Bytes> parts, const PutOptions& options) override {
    count(*calls_left_);
    return values_->put(key, parts, options);
  }
  bool erase(std::string_view key, const PutOptions& options) override {
    count(*calls_left_);
    return values_->erase(key, options);
  }
  void list(std::string_view prefix, const Visitor& visit) const override {
    values_->list(prefix, [&](const StoreEntry& entry) {
      count(*calls_left_);
      return visit(entry);
    });
    count(*calls_left_);
  }
  StoreTraits traits() const override {
    return {.writable = true, .listable = true, .concurrent_requests = concurrent_requests_};
  }

 private:
  using Countdown = std::shared_ptr<std::atomic<int>>;

  class FailingBlob final : public Blob {
   public:
    FailingBlob(std::shared_ptr<Blob> blob, Countdown calls_left)
        : blob_(std::move(blob)), calls_left_(std::move(calls_left)) {}

    std::uint64_t size() const override { return blob_->size(); }
    std::string version() const override { return blob_->version(); }
    void read_into(std::uint64_t offset, std::span<std::byte> out) const override {
      std::ranges::fill(out, std::byte{0x55});
      count(*calls_left_);
      blob_->read_into(offset, out);
    }

   private:
    std::shared_ptr<Blob> blob_;
    Countdown calls_left_;
  };

  static void count(std::atomic<int>& calls_left) {
    if (--calls_left == 0) throw Error(Errc::io, "the planted failure");
  }

  std::shared_ptr<Store> values_;
  Countdown calls_left_;
  unsigned concurrent_requests_;
};

Tree content_of(const Store& store) {
  Tree tree;
  walk_keys(store, "", [&](const std::string& key, std::uint64_t /*size*/) {
    tree[key] = store.get(key).value().text();
    return true;
  });
  return tree;
}

std::shared_ptr<Store> store_with(const Tree& tree) {
  std::shared_ptr<Store> store = memory_store();
  for (const auto& [key, value] : tree) store->set(key, Bytes(value));
  return store;
}

/// The array "a" in each layout, holding counting(8), below a group with consolidated metadata.
std::vector<Tree> layouts() {
  std::vector<Tree> trees;
  for (const ArrayOptions& options : std::vector<ArrayOptions>{
           {.shape = {8}, .chunks = {3}, .codecs = {"none"}, .format = Format::v3},
           {.shape = {8}, .chunks = {2}, .shards = {6}, .format = Format::v3},
           {.shape = {8}, .chunks = {3}, .dimension_names = {"x"}, .format = Format::v2}}) {
    const std::shared_ptr<Store> store = memory_store();
    counting_array(store, "a", options);
    consolidate(locate(store, ""), options.format.value_or(Format::v3), false);
    trees.push_back(content_of(*store));
  }
  return trees;
}

using Action = std::function<void(const std::shared_ptr<Store>&)>;

/// Runs `action` on a new store whose first call fails, then on one whose second call fails, and so
/// on. `check` is told whether `action` threw.
void at_each_call(const Tree& tree, unsigned concurrent_requests, const Action& action,
                  const std::function<void(const Store&, bool threw)>& check) {
  for (int call = 1;; ++call) {
    CAPTURE(call);
    const std::shared_ptr<Store> values = store_with(tree);
    const auto store = std::make_shared<FailingStore>(values, call, concurrent_requests);
    bool threw = false;
    try {
      action(store);
    } catch (const Error& error) {
      threw = true;
      CHECK_MESSAGE(error.code() == Errc::io, std::string(error.what()));
      CHECK(error.cause().ends_with("the planted failure"));
    }
    if (!store->has_failed()) {
      CHECK((call > 2 && !threw));
      return;
    }
    check(*values, threw);
  }
}

void must_throw(const Store& /*values*/, bool threw) { CHECK(threw); }

TEST_CASE("failing store: a read is an error, in any format" * doctest::test_suite("threads")) {
  const Context context({.threads = 3});
  std::vector<std::pair<Tree, std::string>> sources;
  for (const Tree& tree : layouts()) sources.emplace_back(tree, "");
  sources.push_back({{{"attributes.json", R"({"n5": "2.0.0"})"},
                      {"a/attributes.json", R"({"dimensions": [8], "blockSize": [8],
                          "dataType": "int32", "compression": {"type": "raw"}})"},
                      {"a/0", from_hex("0000 0001 00000008 00000001 00000002 00000003 00000004"
                                       "00000005 00000006 00000007 00000008")}},
                     ""});
  if (has_hdf5) sources.push_back({{{"f.h5", hdf5_file({"a"})}}, "f.h5"});
  for (const auto& source : sources) {
    INFO(source.first.begin()->first);
    const auto read = [&](const std::shared_ptr<Store>& store) {
      const Group root = open_group(store, source.second, {.context = context});
      CHECK(root.children().size() == 1);
      CHECK(numbers_of(root.open_array("a")) == counting(8));
      const Array array = open_array(store, source.second + "/a", {.context = context});
      CHECK(numbers_of(array, {range(1, 8, 3)}) == Numbers{2, 5, 8});
    };
    for (const unsigned requests : {0, 4}) at_each_call(source.first, requests, read, must_throw);
  }
}

TEST_CASE("failing store: the cache keeps nothing of a failed read" *
          doctest::test_suite("threads")) {
  const auto read_twice = [](const std::shared_ptr<Store>& store) {
    const Array array =
        open_array(store, "a", {.context = Context({.threads = 3, .cache_bytes = 1 << 20})});
    try {
      CHECK(numbers_of(array) == counting(8));
    } catch (const Error&) {
      CHECK(numbers_of(array) == counting(8));
      throw;
    }
  };
  for (const Tree& tree : layouts()) at_each_call(tree, 0, read_twice, must_throw);
}

TEST_CASE("failing store: a change is an error that leaves each key old or new") {
  const OpenOptions writing{.mode = Mode::read_write, .context = Context({.threads = 1})};
  const Numbers patch = counting(5, 100);
  const std::vector<std::function<void(const Array&)>> edits{
      [&](const Array& array) { array.write({range(2, 7)}, std::span(patch)); },
      [&](const Array& array) {
        array.append({patch.data(), array.data_type(), {5}});
      },
      [&](const Array& array) { array.resize({4}); },
      [&](const Array& array) { array.set_dimension_names({"y"}); },
      [&](const Array& array) {
        BufferedWriter writer(array);
        writer.write({range(2, 7)}, std::span(patch));
        writer.close();
      },
  };
  for (const Tree& before : layouts()) {
    for (const auto& edit : edits) {
      INFO("edit ", &edit - edits.data());
      const Action action = [&](const auto& store) { edit(open_array(store, "a", writing)); };
      const std::shared_ptr<Store> sound = store_with(before);
      action(sound);
      const Tree after = content_of(*sound);
      at_each_call(before, 0, action, [&](const Store& values, bool threw) {
        // A failure to release the lease comes after the change, and does not fail it.
        Tree found = without_hidden(content_of(values));
        CHECK((threw || found == after));
        for (const auto& entry : before)
          CHECK((found.contains(entry.first) || !after.contains(entry.first)));
        for (const Tree* state : {&before, &after}) {
          for (const auto& [key, value] : *state) {
            if (found.contains(key) && found[key] == value) found.erase(key);
          }
        }
        CHECK(differences(found, {}) == "");
      });
    }
  }
}

TEST_CASE("failing store: an append that throws has appended nothing, so a retry adds it once") {
  const OpenOptions writing{.mode = Mode::read_write, .context = Context({.threads = 1})};
  const Numbers more = counting(5, 9);
  for (const Tree& tree : layouts()) {
    for (const bool is_buffered : {false, true}) {
      const Action append = [&](const auto& store) {
        const Array array = open_array(store, "a", writing);
        if (!is_buffered) return array.append(std::span(more));
        BufferedWriter writer(array);
        writer.append(std::span(more));
        writer.close();
      };
      at_each_call(tree, 0, append, [&](const Store& values, bool threw) {
        const std::shared_ptr<Store> store = store_with(content_of(values));
        if (threw) {
          CHECK(open_group(store, "").open_array("a").size() == 8);
          append(store);
        }
        CHECK(numbers_of(open_array(store, "a")) == counting(13));
        CHECK(numbers_of(open_group(store, "").open_array("a")) == counting(13));
      });
    }
  }
}

TEST_CASE("failing store: making or erasing a node is an error") {
  const OpenOptions writing{.mode = Mode::read_write};
  for (const Tree& tree : layouts()) {
    at_each_call(
        tree, 0, [&](const auto& store) { create_array(store, "g/b", {.shape = {1}}); },
        must_throw);
    at_each_call(
        tree, 0, [&](const auto& store) { open_group(store, "", writing).erase("a"); }, must_throw);
  }
}

TEST_CASE("failing store: validate never calls it sound") {
  const auto check = [](const std::shared_ptr<Store>& store) {
    for (const Finding& finding : validate(store, "").findings) {
      if (finding.id == "io-error") throw Error(Errc::io, "the planted failure");
    }
  };
  for (const Tree& tree : layouts()) at_each_call(tree, 0, check, must_throw);
}

TEST_CASE("failing store: a chunk that is there but cannot be read is not the fill value") {
  const TempDir folder;
  for (const std::string damage :
       {": >a/c/0", "rm a/c/0; mkdir a/c/0", "rm a/c/0; mkfifo a/c/0", "ln -sf nowhere a/c/0",
        "ln -sf 0 a/c/0", "rm -r a/c; ln -s nowhere a/c", "rm -r a/c; : >a/c",
        "printf 0123456789abcdefghij >a/c/0"}) {
    INFO(damage);
    counting_array(directory_store(folder.path()), "a",
                   {.shape = {4}, .codecs = {"crc32c"}, .overwrite = true});
    shell_output(damage, folder.path());
    CHECK_THROWS_AS(numbers_of(open_array(folder / "a")), Error);
  }
}

}  // namespace
}  // namespace omnizarr::testing
