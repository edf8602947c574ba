// The contract of Store, for each writable store.
#include <unistd.h>

#include <set>

#include "core/testing.hpp"
#include "omnizarr/omnizarr.hpp"

namespace omnizarr {
namespace {

void for_each_store(const std::function<void(Store&)>& check) {
  const testing::TempDir folder;
  check(*memory_store());
  check(*directory_store(folder / "new/store"));
}

bool put(Store& store, std::string_view key, const std::string& text,
         const PutOptions& options = {}) {
  const std::vector<Bytes> parts{Bytes(text.substr(0, 1)), Bytes(), Bytes(text.substr(1))};
  return store.put(key, parts, options);
}

std::set<std::string> listing(const Store& store, std::string_view prefix) {
  std::set<std::string> entries;
  store.list(prefix, [&](const StoreEntry& entry) {
    return entries.insert(entry.name + (entry.is_prefix ? "/" : ":" + std::to_string(entry.size)))
        .second;
  });
  return entries;
}

TEST_CASE("a blob keeps its version, and reads ranges of it") {
  for_each_store([](Store& store) {
    CHECK(store.open("a/b", {}) == nullptr);
    put(store, "a/b", "first", {.durable = true});
    const auto blob = store.open("a/b", {});
    put(store, "a/b", "other");
    CHECK(blob->read(1, 3).text() == "irs");
    CHECK(store.get("a/b")->text() == "other");
    CHECK(store.open("a/b", {})->version() != blob->version());
    CHECK_THROWS_AS(blob->read(3, 3), Error);
  });
}

TEST_CASE("a put or erase whose condition fails changes nothing") {
  for_each_store([](Store& store) {
    CHECK(!put(store, "k", "zero", {.if_version = "none"}));
    CHECK(put(store, "k", "one", {.if_absent = true}));
    CHECK(!put(store, "k", "two", {.if_absent = true}));
    const auto seen = store.open("k", {});
    CHECK(put(store, "k", "six", {.if_version = seen->version()}));
    CHECK(!put(store, "k", "ten", {.if_version = seen->version()}));
    CHECK(!store.erase("k", {.if_version = seen->version()}));
    CHECK(store.get("k")->text() == "six");
    CHECK(listing(store, "") == std::set<std::string>{"k:3"});
    CHECK((store.erase("k", {}) && store.erase("k", {}) && !store.get("k")));
  });
}

TEST_CASE("listing gives one level, and erasing a prefix all below it") {
  for_each_store([](Store& store) {
    for (const char* key : {"a/b/c", "a/b/d", "a/b.e", "a0", "ab/c"}) put(store, key, "xy");
    CHECK(listing(store, "") == std::set<std::string>{"a/", "a0:2", "ab/"});
    CHECK(listing(store, "a/") == std::set<std::string>{"b/", "b.e:2"});
    CHECK(listing(store, "missing/").empty());
    store.erase_prefix("a/");
    CHECK(listing(store, "") == std::set<std::string>{"a0:2", "ab/"});
  });
}

TEST_CASE("no key leads outside a store") {
  for_each_store([](Store& store) {
    for (const char* key : {"../a", "a/../../b", "/a", "a//b", "a/", ""}) {
      CHECK_ERROR(store.get(key), Errc::invalid_argument, "not a key");
      CHECK_ERROR(put(store, key, "x"), Errc::invalid_argument, "not a key");
    }
  });
}

TEST_CASE("a folder or a broken link in place of a file is not an absent key") {
  const testing::TempDir folder;
  testing::write_file(folder / "folder/file", "x");
  REQUIRE(symlink("nowhere", (folder / "broken").c_str()) == 0);
  REQUIRE(symlink("folder/file", (folder / "link").c_str()) == 0);
  const auto store = directory_store(folder.path());
  CHECK_ERROR(store->get("folder"), Errc::corrupt_data, "folder");
  CHECK_ERROR(store->get("broken"), Errc::io, "link");
  CHECK_ERROR(store->get("broken/0/1"), Errc::io, "link");
  CHECK_ERROR(store->get("folder/file/1"), Errc::corrupt_data, "found a file");
  CHECK(!store->get("folder/0/1"));
  CHECK(store->get("link")->text() == "x");
}

}  // namespace
}  // namespace omnizarr
