// Writers of disjoint regions lose nothing, even within one chunk, and readers see no torn one.
#include <algorithm>
#include <future>
#include <latch>

#include "tests/guarantees/guarantee_testing.hpp"

namespace omnizarr::testing {
namespace {

constexpr int writer_count = 4;
constexpr std::int32_t shared_length = 128;

/// Arrays that are stored as a single file: a v3 chunk, a v2 chunk, and a shard.
std::vector<ArrayOptions> single_files() {
  const DataType type = DataType::of<std::int32_t>();
  return {{.shape = {shared_length}, .data_type = type, .chunks = {shared_length}},
          {.shape = {shared_length},
           .data_type = type,
           .chunks = {shared_length},
           .format = Format::v2},
          {.shape = {shared_length}, .data_type = type, .chunks = {16}, .shards = {shared_length}}};
}

/// Writes every fourth element, one at a time. Each is first set and cleared again, so that the
/// file is also erased and recreated while other writers change it. Returns whether every element
/// kept its value.
bool write_own_elements(const Array& array, int writer) {
  bool stayed = true;
  const auto set = [&](std::int32_t at, const std::int32_t value) {
    array.write({at}, std::span(&value, 1));
    stayed = stayed && numbers_of(array, {at}) == Numbers{value};
  };
  for (std::int32_t at = writer; at < shared_length; at += writer_count) {
    set(at, -1);
    set(at, 0);
  }
  for (std::int32_t at = writer; at < shared_length; at += writer_count) set(at, at + 1);
  return stayed;
}

/// Returns whether every thread returned true.
bool in_threads(int count, const std::function<bool(int)>& body) {
  std::latch start(count);
  std::vector<std::future<bool>> threads;
  threads.reserve(count);
  for (int number = 0; number < count; ++number) {
    threads.push_back(std::async(std::launch::async, [&, number] {
      start.arrive_and_wait();
      return body(number);
    }));
  }
  return std::ranges::count(threads, true, &std::future<bool>::get) == count;
}

/// Rewrites a shard with one value throughout while other threads or processes read it. The encoded
/// sizes vary, so every inner chunk moves. `run` runs the writer and the readers at once.
void check_never_torn(const std::function<void(int, const std::function<bool(int)>&)>& run) {
  constexpr int last_round = 150;
  const TempDir folder;
  const Array array = create_array(folder / "a", {.shape = {64},
                                                  .data_type = DataType::of<std::string>(),
                                                  .chunks = {4},
                                                  .shards = {64},
                                                  .codecs = {"none"}});
  run(3, [&](int number) {
    if (number == 0) {
      for (int round = 1; round <= last_round; ++round) {
        const std::vector values(63, std::string(round, 'x'));
        array.write({range(1, 64)}, std::span(values));
      }
      return true;
    }
    const Context context({.cache_bytes = number == 1 ? 0U : 1U << 20, .revalidate_cache = true});
    const Array own = open_array(folder / "a", {.context = context});
    for (std::size_t seen = 0; seen != last_round;) {
      const NdArray<std::string> values = own.read<std::string>({range(1, 64)});
      if (values[0].size() < seen || std::ranges::count(values, values[0]) != 63) return false;
      seen = values[0].size();
    }
    return true;
  });
}

constexpr std::int32_t appends_each = 25;

/// Appends its own share of counting(), a number at a time.
bool append_own_numbers(const Array& array, int writer) {
  for (const std::int32_t number : counting(appends_each, 1 + writer * appends_each))
    array.append(std::span(&number, 1));
  return true;
}

void check_all_appended(const Array& array) {
  array.refresh();
  Numbers found = numbers_of(array);
  std::ranges::sort(found);
  CHECK(found == counting(writer_count * appends_each));
}

TEST_CASE("writers: four processes that append lose nothing") {
  for (ArrayOptions options : single_files()) {
    const TempDir folder;
    options.shape = {0};
    const Array array = create_array(folder / "a", options);
    in_processes(writer_count, [&](int writer) { return append_own_numbers(array, writer); });
    check_all_appended(array);
    const Tree files = load_tree(folder.path());
    CHECK(differences(files, without_hidden(files)) == "");
  }
}

TEST_CASE("writers: four threads that append lose nothing" * doctest::test_suite("threads")) {
  const auto store = memory_store();
  const Array shared =
      create_array(store, "", {.shape = {0}, .data_type = DataType::of<int>(), .chunks = {1}});
  CHECK(in_threads(writer_count, [&](int writer) {
    return append_own_numbers(
        writer < 2 ? shared : open_array(store, "", {.mode = Mode::read_write}), writer);
  }));
  check_all_appended(shared);
}

TEST_CASE("writers: four processes in one chunk or shard lose nothing") {
  for (const ArrayOptions& options : single_files()) {
    const TempDir folder;
    create_array(folder / "a", options);
    in_processes(writer_count, [&](int writer) {
      return write_own_elements(open_array(folder / "a", {.mode = Mode::read_write}), writer);
    });
    CHECK(numbers_of(open_array(folder / "a")) == counting(shared_length));
  }
}

TEST_CASE("writers: four processes that set attributes and add members lose nothing") {
  const TempDir folder;
  create_group(folder / "g");
  shell_output(R"(omnizarr consolidate g
      for w in 1 2 3 4; do
        for i in 1 2 3; do omnizarr attrs g --set "k$w$i=1"; done &
      done; wait)",
               folder.path());
  in_processes(writer_count, [&](int writer) {
    for (int i = 0; i < 5; ++i)
      create_array(folder / fmt::format("g/new/a{}{}", writer, i), {.shape = {1}});
    return true;
  });
  CHECK(shell_output("omnizarr attrs g | grep -c k", folder.path()) == "12\n");
  CHECK(open_group(folder / "g").open_group("new").children().size() == 20);
}

TEST_CASE("writers: another process never reads a torn shard") { check_never_torn(in_processes); }

TEST_CASE("writers: four threads in one chunk or shard lose nothing" *
          doctest::test_suite("threads")) {
  for (const ArrayOptions& options : single_files()) {
    const TempDir folder;
    for (const auto& store : {directory_store(folder.path()), memory_store()}) {
      const Array shared = create_array(store, "a", options);
      CHECK(in_threads(writer_count, [&](int writer) {
        return write_own_elements(
            writer < 2 ? shared : open_array(store, "a", {.mode = Mode::read_write}), writer);
      }));
      CHECK(numbers_of(shared) == counting(shared_length));
    }
  }
}

TEST_CASE("writers: another thread never reads a torn shard" * doctest::test_suite("threads")) {
  check_never_torn([](int count, const auto& body) { CHECK(in_threads(count, body)); });
}

}  // namespace
}  // namespace omnizarr::testing
