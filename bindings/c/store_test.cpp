#include <algorithm>
#include <map>
#include <mutex>
#include <numeric>
#include <set>
#include <thread>

#include "bindings/c/c_testing.hpp"

namespace omnizarr::testing {
namespace {

/// A store as a C program would write it.
struct CallersMap {
  struct Value {
    std::string bytes;
    std::string version;
  };

  oz_store_functions functions() {
    auto table = zeroed<oz_store_functions>();
    table.user = this;
    table.name = "mine";
    table.get = [](void* user, const char* key, std::int64_t offset, std::int64_t length,
                   oz_reply* reply) { return of(user).get(key, offset, length, reply); };
    table.put = [](void* user, const char* key, const void* data, std::size_t size,
                   const char* if_version, std::int64_t, oz_reply*) {
      const std::string bytes(static_cast<const char*>(data), size);
      return of(user).change(key, &bytes, if_version);
    };
    table.erase = [](void* user, const char* key, const char* if_version, std::int64_t, oz_reply*) {
      return of(user).change(key, nullptr, if_version);
    };
    table.list = [](void* user, const char* prefix, oz_reply* reply) {
      return of(user).list(prefix, reply);
    };
    table.release = [](void* user) { ++of(user).releases; };
    return table;
  }

  static CallersMap& of(void* user) { return *static_cast<CallersMap*>(user); }

  oz_status get(const std::string& key, std::int64_t offset, std::int64_t length, oz_reply* reply) {
    const std::lock_guard lock(mutex);
    threads.insert(std::this_thread::get_id());
    if (key == failing_key) {
      if (failure != OZ_OK) oz_reply_error(reply, "the cable is cut");
      return failure;
    }
    const auto found = values.find(key);
    if (found == values.end()) return OZ_NOT_FOUND;
    const std::string& bytes = found->second.bytes;
    const char* const version = found->second.version.c_str();
    if (!is_clever) return oz_reply_value(reply, bytes.data(), bytes.size(), version);
    const std::int64_t total = std::ssize(bytes);
    const std::int64_t start =
        std::clamp<std::int64_t>(offset < 0 ? total + offset : offset, 0, total);
    const std::int64_t size = length < 0 ? total - start : std::min(length, total - start);
    bytes_given += size;
    return oz_reply_range(reply, bytes.data() + start, static_cast<std::size_t>(size), start, total,
                          version);
  }

  oz_status change(const std::string& key, const std::string* bytes, const char* if_version) {
    const std::lock_guard lock(mutex);
    threads.insert(std::this_thread::get_id());
    const auto found = values.find(key);
    if (if_version != nullptr && if_version != (found != values.end() ? found->second.version : ""))
      return OZ_CONFLICT;
    if (bytes == nullptr) return values.erase(key) != 0 ? OZ_OK : OZ_NOT_FOUND;
    values[key] = {*bytes, std::to_string(++puts)};
    return OZ_OK;
  }

  oz_status list(const std::string& prefix, oz_reply* reply) {
    const std::lock_guard lock(mutex);
    threads.insert(std::this_thread::get_id());
    bool is_found = false;
    for (const auto& [key, value] : values) {
      if (!key.starts_with(prefix)) continue;
      const std::size_t slash = is_clever ? key.find('/', prefix.size()) : std::string::npos;
      const std::string shown = slash != std::string::npos ? key.substr(0, slash + 1) : key;
      oz_reply_key(reply, shown.c_str(), std::ssize(value.bytes));
      is_found = true;
    }
    return is_clever && !is_found ? OZ_NOT_FOUND : OZ_OK;
  }

  /// Whether it gives ranges of values, and folders in place of their keys.
  bool is_clever = false;
  std::string failing_key;
  oz_status failure = OZ_IO;

  std::mutex mutex;
  std::map<std::string, Value> values;
  std::set<std::thread::id> threads;
  std::int64_t bytes_given = 0;
  int puts = 0;
  int releases = 0;
};

/// Makes the array "g/a", of 4 rows of 1000 bytes in one shard.
void create_in_callers_store(const oz_store_functions& functions, CStore& store, CNode& array,
                             const oz_context* context = nullptr) {
  REQUIRE_OK(oz_store_new(&functions, store.out()));
  const Lengths shape{4, 1000};
  const Lengths chunks{1, 500};
  oz_array_options options = c_array_options(store, "uint8", shape);
  options.flags = OZ_OVERWRITE;
  options.context = context;
  options.chunks = chunks.data();
  options.shards = shape.data();
  options.codecs = "none";
  REQUIRE_OK(oz_create_array("g/a", &options, array.out()));
}

TEST_CASE("writers that share a shard in the caller's store lose nothing") {
  for (const bool is_clever : {false, true}) {
    CAPTURE(is_clever);
    CallersMap map;
    map.is_clever = is_clever;
    oz_store_functions functions = map.functions();
    functions.concurrent_requests = is_clever ? 4 : 0;
    CStore store;
    CNode array;
    create_in_callers_store(functions, store, array);

    std::vector<oz_status> statuses(4, OZ_INTERNAL);
    std::vector<std::thread> writers;
    writers.reserve(4);
    for (std::size_t row = 0; row < 4; ++row) {
      writers.emplace_back([&, row] {
        CSelection selection;
        oz_selection_parse(std::to_string(row).c_str(), selection.out());
        const std::string line(1000, static_cast<char>('a' + row));
        statuses[row] = oz_array_write(array, selection, line.data(), line.size(), nullptr);
      });
    }
    for (std::thread& writer : writers) writer.join();
    CHECK(statuses == std::vector<oz_status>(4, OZ_OK));
    REQUIRE_OK(oz_array_append(array, 0, 1, std::string(1000, 'e').data(), 1000, nullptr));

    CSelection column;
    REQUIRE_OK(oz_selection_parse(":,999", column.out()));
    std::string found(5, '?');
    map.bytes_given = 0;
    REQUIRE_OK(oz_array_read(array, column, found.data(), found.size(), nullptr));
    CHECK(found == "abcde");
    CHECK(map.bytes_given < 5000);

    auto converting = zeroed<oz_convert_options>();
    converting.flags = OZ_VERIFY;
    converting.source_store = converting.destination_store = store;
    REQUIRE_OK(oz_convert("g", "copy", &converting, nullptr));
    CHECK(map.values.at("copy/a/c/1/0").bytes.starts_with("eee"));
    auto validating = zeroed<oz_validate_options>();
    validating.store = store;
    std::int32_t valid = 0;
    REQUIRE_OK(oz_validate("", &validating, &valid, nullptr));
    CHECK(valid == 1);

    auto opening = zeroed<oz_open_options>();
    opening.flags = OZ_WRITABLE;
    opening.store = store;
    REQUIRE_OK(oz_open("", &opening, array.out()));
    store.out();
    CStrings names;
    REQUIRE_OK(oz_group_members(array, names.out()));
    CHECK(strings_of(names) == std::vector<std::string>{"copy", "g"});
    REQUIRE_OK(oz_group_erase(array, "g"));
    REQUIRE_OK(oz_group_erase(array, "copy"));
    CHECK(map.values.size() == 1);
    CHECK(map.releases == 0);
  }
}

TEST_CASE("only OZ_NOT_FOUND from the caller's store means absent") {
  CallersMap map;
  auto one_thread = zeroed<oz_context_options>();
  one_thread.threads = 1;
  CContext context;
  REQUIRE_OK(oz_context_new(&one_thread, context.out()));
  oz_store_functions functions = map.functions();
  functions.concurrent_requests = 8;
  CStore store;
  CNode array;
  create_in_callers_store(functions, store, array, context);
  std::string values(4000, 'x');
  REQUIRE_OK(oz_array_write(array, nullptr, values.data(), 4000, nullptr));
  const auto read_all = [&] { return oz_array_read(array, nullptr, values.data(), 4000, nullptr); };

  auto converting = zeroed<oz_convert_options>();
  converting.context = context;
  converting.source_store = converting.destination_store = store;
  REQUIRE_OK(oz_array_append(array, 0, 4, values.data(), 4000, nullptr));
  REQUIRE_OK(oz_convert("g", "copy", &converting, nullptr));
  REQUIRE_OK(oz_array_resize(array, Lengths{4, 1000}.data(), 2));

  map.failing_key = "g/a/c/0/0";
  CHECK_STATUS(read_all(), OZ_IO, "mine/g/a/c/0/0: the cable is cut");
  map.failure = -77;
  CHECK_STATUS(read_all(), OZ_IO, "the cable is cut");
  map.failure = OZ_OK;
  CHECK_STATUS(read_all(), OZ_IO, "without a value");
  map.failure = OZ_NOT_FOUND;
  REQUIRE_OK(read_all());
  CHECK(values == std::string(4000, '\0'));
  map.failing_key.clear();
  map.values.at("g/a/c/0/0").version.clear();
  CHECK_STATUS(read_all(), OZ_IO, "must give a version");
  CHECK(map.threads == std::set{std::this_thread::get_id()});

  store.out();
  CHECK(map.releases == 0);
  array.out();
  CHECK(map.releases == 1);

  functions.put = nullptr;
  CHECK_STATUS(oz_store_new(&functions, store.out()), OZ_INVALID_ARGUMENT, "put and erase");
  functions.erase = nullptr;
  functions.list = nullptr;
  REQUIRE_OK(oz_store_new(&functions, store.out()));
  auto opening = zeroed<oz_open_options>();
  opening.context = context;
  opening.store = store;
  REQUIRE_OK(oz_open("g/a", &opening, array.out()));
  REQUIRE_OK(read_all());
  CHECK(values == std::string(4000, 'x'));
  CHECK_STATUS(oz_array_write(array, nullptr, values.data(), 4000, nullptr), OZ_READ_ONLY, "");
}

}  // namespace
}  // namespace omnizarr::testing
