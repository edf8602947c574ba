#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <numeric>

#include "omnizarr/omnizarr.hpp"
#include "tests/support/testing.hpp"
#include "tests/support/watched_store.hpp"

namespace omnizarr {
namespace {

/// Writes 40 shards of 4 KiB with 16 threads, and returns the most that were being put at once.
/// Each put waits until `expected` have met, and then a little for any more.
int most_shards_at_once(std::uint64_t budget, int expected, unsigned concurrent_requests) {
  const auto store = std::make_shared<testing::WatchedStore>(concurrent_requests);
  const Array array = create_array(store, "",
                                   {.shape = {40, 1024},
                                    .data_type = DataType::of<std::int32_t>(),
                                    .chunks = {1, 128},
                                    .shards = {1, 1024},
                                    .context = Context({.threads = 16})});
  std::mutex mutex;
  std::condition_variable changed;
  int waiting = 0;
  int most = 0;
  store->before_put = [&](std::string_view /*key*/) {
    std::unique_lock lock(mutex);
    most = std::max(most, ++waiting);
    changed.notify_all();
    changed.wait_for(lock, std::chrono::seconds(30), [&] { return most >= expected; });
    changed.wait_for(lock, std::chrono::milliseconds(5), [&] { return most > expected; });
    --waiting;
  };
  std::vector<std::int32_t> values(array.size());
  std::iota(values.begin(), values.end(), 1);
  array.write({}, std::span(values), {.shard_memory_bytes = budget});
  CHECK(store->puts == 40);
  CHECK(std::ranges::equal(array.read<std::int32_t>(), values));
  return most;
}

TEST_CASE("a write holds no more shards than its budget allows, but at least two") {
  for (const unsigned concurrent_requests : {0U, 16U}) {
    CHECK(most_shards_at_once(0, 2, concurrent_requests) == 2);
    CHECK(most_shards_at_once(5 * 4096 + 100, 5, concurrent_requests) == 5);
    // The loop may widen itself beyond its threads, since the puts wait.
    CHECK(most_shards_at_once(WriteOptions().shard_memory_bytes, 16, concurrent_requests) >= 16);
  }
}

TEST_CASE("a write within a budget stops at the first failure") {
  const auto store = std::make_shared<testing::WatchedStore>();
  const Array array = create_array(store, "",
                                   {.shape = {400},
                                    .data_type = DataType::of<std::int32_t>(),
                                    .chunks = {2},
                                    .shards = {4},
                                    .context = Context({.threads = 8})});
  store->before_put = [](std::string_view /*key*/) { throw Error(Errc::io, "the disk is full"); };
  const std::vector<std::int32_t> values(400, 1);
  CHECK_ERROR(array.write({}, std::span(values), {.shard_memory_bytes = 0}), Errc::io, "is full");
  CHECK(store->puts <= 2);
}

}  // namespace
}  // namespace omnizarr
