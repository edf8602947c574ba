// 64 threads on one Context and one array. Most of the worth of these tests is in running them
// under ThreadSanitizer.
#include <algorithm>
#include <atomic>
#include <latch>
#include <numeric>
#include <thread>

#include "omnizarr/omnizarr.hpp"
#include "tests/support/testing.hpp"

namespace omnizarr {
namespace {

constexpr int crowd = 64;

/// Runs `work` on 64 threads at once, and returns how many of them found something wrong.
int failures_in_crowd(const std::function<bool(int)>& work) {
  std::atomic<int> failures = 0;
  std::latch start(crowd);
  std::vector<std::jthread> threads;
  threads.reserve(crowd);
  for (int number = 0; number < crowd; ++number) {
    threads.emplace_back([&, number] {
      start.arrive_and_wait();
      try {
        if (!work(number)) ++failures;
      } catch (const Error& error) {
        FAIL_CHECK(std::string(error.what()));
      }
    });
  }
  threads.clear();
  return failures;
}

/// Each thread writes its own row, whose chunks it shares with a neighbour. It must read back its
/// own row exactly, and in any other row only what that row's thread writes.
void share_an_array(const std::shared_ptr<Store>& store, const Context& context, Shape shards) {
  constexpr int columns = 16;
  constexpr int rounds = 4;
  const Array shared = create_array(store, "",
                                    {.shape = {crowd, columns},
                                     .data_type = DataType::of<std::int32_t>(),
                                     .chunks = {2, 4},
                                     .shards = std::move(shards),
                                     .context = context});
  const auto work = [&](int row) {
    std::mt19937_64 random(static_cast<std::uint64_t>(row));
    const Array array = row % 4 == 0
                            ? open_array(store, "", {.mode = Mode::read_write, .context = context})
                            : shared;
    bool is_right = true;
    for (int round = 1; round <= rounds; ++round) {
      const std::vector<std::int32_t> values(columns, 100 * row + round);
      array.write({row}, std::span(values));
      const std::int64_t other = testing::pick(random, 0, crowd - 1);
      array.prefetch({other});
      is_right &= std::ranges::equal(array.read<std::int32_t>({row}), values);
      for (const std::int32_t value : array.read<std::int32_t>({other}))
        is_right &= value == 0 || value / 100 == other;
      // These replace the handle's state, and empty the cache, under the other threads.
      if (row == 1) array.resize({crowd + static_cast<std::uint64_t>(2 * round), columns});
      if (row == 2) context.clear_cache();
      is_right &= recent_selections(array).size() <= 64;
    }
    return is_right;
  };
  CHECK(failures_in_crowd(work) == 0);
  CHECK(context.statistics().reads == 2 * rounds * crowd);
  const auto found = shared.read<std::int32_t>({range(0, crowd)});
  std::vector<std::int32_t> expected;
  for (int row = 0; row < crowd; ++row)
    expected.insert(expected.end(), columns, 100 * row + rounds);
  CHECK(std::ranges::equal(found, expected));
}

TEST_CASE("64 threads: callers read, write and prefetch one array") {
  for (const std::uint64_t cache_bytes : {0, 24 << 10, 1 << 20}) {
    for (const Shape& shards : {Shape(), Shape{4, 8}}) {
      CAPTURE(cache_bytes);
      CAPTURE(shards.size());
      const testing::TempDir folder;
      const Context context({.threads = crowd, .cache_bytes = cache_bytes, .max_open_files = 4});
      share_an_array(shards.empty() ? memory_store() : directory_store(folder.path()), context,
                     shards);
      CHECK(context.statistics().cached_bytes <= cache_bytes);
    }
  }
}

TEST_CASE("64 threads: one call works on shards of chunks that come from the buffer pool") {
  constexpr std::uint64_t chunk = 16 << 10;
  std::vector<std::int32_t> values(128 * chunk);
  std::iota(values.begin(), values.end(), 1);
  for (const std::uint64_t cache_bytes : {0, 1 << 20}) {
    const Array array =
        create_array(memory_store(), "",
                     {.shape = {values.size()},
                      .data_type = DataType::of<std::int32_t>(),
                      .chunks = {chunk},
                      .shards = {8 * chunk},
                      .context = Context({.threads = crowd, .cache_bytes = cache_bytes})});
    array.write({}, std::span(values));
    CHECK(std::ranges::equal(array.read<std::int32_t>(), values));
  }
}

TEST_CASE("64 threads: each chunk is decoded once, and the cache's accounts add up") {
  const Context context({.threads = crowd, .cache_bytes = 1 << 20, .read_ahead = false});
  std::vector<std::int32_t> values(256);
  std::iota(values.begin(), values.end(), 1);
  const Array array = create_array(memory_store(), "",
                                   {.shape = {values.size()},
                                    .data_type = DataType::of<std::int32_t>(),
                                    .chunks = {4},
                                    .shards = {16},
                                    .context = context});
  array.write({}, std::span(values));
  CHECK(failures_in_crowd(
            [&](int) { return std::ranges::equal(array.read<std::int32_t>(), values); }) == 0);
  const Statistics statistics = context.statistics();
  CHECK(statistics.misses == 64);
  CHECK(statistics.hits == 64 * (crowd - 1));
  CHECK(statistics.bytes_decoded == 4 * values.size());
  context.clear_cache();
  CHECK(context.statistics().cached_bytes == 0);
}

}  // namespace
}  // namespace omnizarr
