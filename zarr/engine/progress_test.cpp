#include <numeric>
#include <thread>

#include "omnizarr/omnizarr.hpp"
#include "tests/support/testing.hpp"
#include "tests/support/watched_store.hpp"

namespace omnizarr {
namespace {

using ByteCounts = std::vector<std::uint64_t>;

/// Records the calls of a progress callback, and checks what must hold for each of them.
struct ProgressLog {
  auto callback(std::uint64_t expected_total) {
    calls.clear();
    return [this, expected_total](std::uint64_t done, std::uint64_t total) {
      CHECK(!is_in_call.exchange(true));
      CHECK(total == expected_total);
      CHECK((calls.empty() ? done == 0 : done > calls.back()));
      calls.push_back(done);
      std::this_thread::yield();
      is_in_call = false;
    };
  }

  ByteCounts calls;
  std::atomic<bool> is_in_call = false;
};

/// An array of two-byte elements, in chunks of 4.
Array shorts_in(const std::shared_ptr<Store>& store, std::uint64_t length, Shape shards = {},
                const ContextOptions& context = {.threads = 1}) {
  return create_array(store, "",
                      {.shape = {length},
                       .data_type = DataType::of<std::int16_t>(),
                       .chunks = {4},
                       .shards = std::move(shards),
                       .context = Context(context)});
}

std::vector<std::int16_t> shorts_up_to(std::size_t count) {
  std::vector<std::int16_t> values(count);
  std::iota(values.begin(), values.end(), 1);
  return values;
}

TEST_CASE("progress: each chunk counts its selected bytes, be it inner, absent or cached") {
  for (const Shape& shards : {Shape(), Shape{16}}) {
    for (const std::uint64_t cache_bytes : {0, 1 << 20}) {
      const Array array =
          shorts_in(memory_store(), 14, shards, {.threads = 1, .cache_bytes = cache_bytes});
      const auto values = shorts_up_to(9);
      ProgressLog log;
      array.write({range(1, 10)}, std::span(values), {.progress = log.callback(18)});
      CHECK(log.calls == ByteCounts{0, 6, 14, 18});
      for (int round = 0; round < 2; ++round) {
        array.read<double>({}, {.cast = Cast::exact, .progress = log.callback(28)});
        CHECK(log.calls == ByteCounts{0, 8, 16, 24, 28});
      }
      array.read<std::int16_t>({range(3, 3)}, {.progress = log.callback(0)});
      CHECK(log.calls == ByteCounts{0});
      array.append(std::span(values), 0, {.progress = log.callback(18)});
      CHECK(log.calls == ByteCounts{0, 4, 12, 18});
    }
  }
}

TEST_CASE("progress: the threads of one call report one at a time, and the callback may read") {
  const Array array =
      shorts_in(std::make_shared<testing::WatchedStore>(8), 1024, {64}, {.threads = 4});
  const auto values = shorts_up_to(1024);
  ProgressLog log;
  array.write({}, std::span(values), {.progress = log.callback(2048)});
  CHECK(log.calls.back() == 2048);
  const auto record = log.callback(2048);
  const auto read_and_record = [&](std::uint64_t done, std::uint64_t total) {
    CHECK(array.read<std::int16_t>({range(60, 70)})[9] == 70);
    record(done, total);
  };
  CHECK(array.read<std::int16_t>({}, {.progress = read_and_record})[1023] == 1024);
  CHECK(log.calls.back() == 2048);
}

TEST_CASE("progress: a retried shard counts once, and a write ends only when all is stored") {
  const auto store = std::make_shared<testing::WatchedStore>();
  const Array array = shorts_in(store, 32, {16});
  const auto values = shorts_up_to(31);
  ProgressLog log;
  store->before_put = [&](std::string_view /*key*/) {
    CHECK(log.calls.back() < 62);
    if (store->puts == 1) throw Error(Errc::conflict, "another writer was faster");
  };
  array.write({range(1, 32)}, std::span(values), {.progress = log.callback(62)});
  CHECK(store->puts == 3);
  CHECK(log.calls == ByteCounts{0, 6, 14, 22, 30, 38, 46, 54, 62});
}

TEST_CASE("progress: a read that starts again on a replaced shard counts once") {
  const testing::TempDir dir;
  const auto store = directory_store(dir / "a");
  const Array array =
      shorts_in(store, 32, {16}, {.threads = 1, .cache_bytes = 1 << 20, .max_open_files = 0});
  const auto values = shorts_up_to(32);
  array.write({}, std::span(values));
  array.read<std::int16_t>({range(0, 8)});
  store->set("c/0", *store->get("c/1"));
  ProgressLog log;
  CHECK(array.read<std::int16_t>({}, {.progress = log.callback(64)})[0] == 17);
  CHECK(log.calls == ByteCounts{0, 8, 16, 24, 32, 40, 48, 56, 64});
}

TEST_CASE("progress: what the callback throws ends the call and reaches the caller unchanged") {
  const Array array = shorts_in(memory_store(), 16, {16});
  const auto values = shorts_up_to(16);
  for (const int failing_call : {1, 2, 5}) {
    int calls = 0;
    const auto fail_with = [&](auto exception) {
      calls = 0;
      return [&, exception](std::uint64_t /*done*/, std::uint64_t /*total*/) {
        if (++calls == failing_call) throw decltype(exception)(exception);
      };
    };
    // The engine would retry after a conflict of its own.
    const Error conflict(Errc::conflict, "mine");
    CHECK_THROWS_WITH(array.write({}, std::span(values), {.progress = fail_with(conflict)}),
                      "mine");
    CHECK(calls == failing_call);
    CHECK_THROWS_WITH(array.append(std::span(values), 0, {.progress = fail_with(conflict)}),
                      "mine");
    CHECK(array.shape() == Shape{16});
    array.write({}, std::span(values));
    CHECK_THROWS_AS(array.read<std::int16_t>({}, {.progress = fail_with(std::range_error(""))}),
                    std::range_error);
    CHECK_THROWS_WITH(std::ignore = read_many<std::int16_t>({array, array}, {},
                                                            {.progress = fail_with(conflict)}),
                      "mine");
    CHECK(calls == failing_call);
  }
}

TEST_CASE("progress: a failed read never reaches its total, but read_many goes on") {
  const auto store = memory_store();
  const Array damaged = shorts_in(store, 12);
  store->set("c/1", Bytes(std::string("junk")));
  ProgressLog log;
  CHECK_ERROR(damaged.read<std::int16_t>({}, {.progress = log.callback(24)}), Errc::corrupt_data,
              "c/1");
  CHECK(log.calls == ByteCounts{0, 8});
  const auto results = read_many<std::int16_t>({damaged, shorts_in(memory_store(), 6)}, {},
                                               {.progress = log.callback(36)});
  CHECK(results[0].error);
  CHECK(log.calls == ByteCounts{0, 8, 24, 32, 36});
}

}  // namespace
}  // namespace omnizarr
