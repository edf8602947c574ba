// A child of fork() reads and writes, and disturbs nothing of its parent's.
#include <algorithm>
#include <thread>

#include "tests/guarantees/guarantee_testing.hpp"

namespace omnizarr::testing {
namespace {

/// Under ThreadSanitizer, the child of a process with threads cannot start a thread.
#if defined(__SANITIZE_THREAD__)
constexpr bool children_lack_threads = true;
#elif defined(__has_feature)
constexpr bool children_lack_threads = __has_feature(thread_sanitizer);
#else
constexpr bool children_lack_threads = false;
#endif

const ArrayOptions many_shards{.shape = {64, 64}, .chunks = {4, 16}, .shards = {8, 64}};

TEST_CASE("fork: handles that have used threads and a cache work in the child" *
          doctest::skip(children_lack_threads)) {
  const TempDir folder;
  counting_array(directory_store(folder.path()), "a", many_shards);
  std::vector<std::pair<std::string, std::size_t>> sources{{folder / "a", 4096}};
  convert(folder / "a", folder / "a.zip");
  sources.emplace_back(folder / "a.zip", 4096);
  if (has_hdf5) {
    write_file(folder / "f.h5", hdf5_file({"a"}));
    sources.emplace_back(folder / "f.h5/a", 8);
  }
  for (const auto& source : sources) {
    for (const std::uint64_t cache : {0, 4096}) {
      const OpenOptions options{.context = Context({.threads = 4, .cache_bytes = cache})};
      const Array array = open_array(source.first, options);
      const Numbers expected = counting(source.second);
      CHECK(numbers_of(array) == expected);
      in_processes(2, [&](int /*number*/) {
        return numbers_of(array) == expected &&
               numbers_of(open_array(source.first, options)) == expected;
      });
      CHECK(numbers_of(array) == expected);
    }
  }
}

// A sanitizer's own locks may be held at the fork.
TEST_CASE("fork: the child opens and reads, whatever other threads were doing" *
          doctest::skip(sanitized)) {
  const TempDir folder;
  const Context context({.threads = 3, .cache_bytes = 4096});
  counting_array(directory_store(folder.path()), "a", {.shape = {16}, .chunks = {4}});
  std::vector<std::string> paths{folder / "a"};
  convert(folder / "a", paths.emplace_back(folder / "a.zip"));
  const auto read_all = [&] {
    return std::ranges::all_of(paths, [&](const std::string& path) {
      return numbers_of(open_array(path, {.context = context})) == counting(16);
    });
  };
  CHECK(read_all());
  const std::jthread reader([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) read_all();
  });
  const std::jthread writer([&](const std::stop_token& stop) {
    while (!stop.stop_requested())
      counting_array(memory_store(), "", {.shape = {16}, .chunks = {4}, .context = context});
  });
  for (int round = 0; round < 50; ++round) in_processes(1, [&](int) { return read_all(); });
}

TEST_CASE("fork: the child uses a handle that other threads were using" *
          doctest::skip(sanitized)) {
  const TempDir folder;
  // An undeclared nested key is a quirk, so each read of this array also takes the lock of its log.
  save_tree(folder / "a",
            {{".zarray", zarray_with(R"({"shape": [1, 2], "chunks": [1, 2], "dtype": "<i4"})")},
             {"0/0", from_hex("01000000 02000000")}});
  const Context cached({.threads = 2, .cache_bytes = 4096});
  std::vector<Array> arrays{open_array(folder / "a"), open_array(folder / "a", {.context = cached}),
                            counting_array(memory_store(), "", {.shape = {2}})};
  convert(folder / "a", folder / "a.zip");
  arrays.push_back(open_array(folder / "a.zip"));
  const Array edited = create_array(folder / "edited", {.shape = {1}});
  const auto read_all = [&] {
    return std::ranges::all_of(arrays, [](const Array& array) {
      return numbers_of(array) == counting(2) && array.quirks().size() <= 1;
    });
  };
  std::vector<std::jthread> threads;
  threads.emplace_back([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) edited.refresh();
  });
  while (threads.size() < 4) {
    threads.emplace_back([&](const std::stop_token& stop) {
      while (!stop.stop_requested()) read_all();
    });
  }
  for (int round = 0; round < 100; ++round) {
    in_processes(1, [&](int /*number*/) {
      edited.set_dimension_names({"x"});
      return read_all();
    });
  }
}

TEST_CASE("fork: a child does not flush a buffered writer that it has not used") {
  const TempDir folder;
  const Array array =
      counting_array(directory_store(folder.path()), "a", {.shape = {0}, .chunks = {4}});
  std::optional<BufferedWriter> writer(array);
  const Numbers numbers = counting(3);
  writer->append(std::span(numbers).first(2));
  in_processes(1, [&](int /*number*/) {
    writer.reset();
    return true;
  });
  CHECK(open_array(folder / "a").size() == 0);
  writer->append(std::span(numbers).last(1));
  writer->close();
  CHECK(numbers_of(open_array(folder / "a")) == numbers);
}

TEST_CASE("fork: a child leaves alone the zip file that its parent is writing") {
  const TempDir folder;
  std::shared_ptr<Store> zip = zip_store(folder / "a.zip", Mode::read_write);
  zip->set("before", Bytes("1"));
  in_processes(1, [&](int /*number*/) {
    const bool reads = zip->get("before").value().text() == "1";
    zip.reset();
    return reads;
  });
  CHECK(!file_exists(folder / "a.zip"));
  zip->set("after", Bytes("2"));
  zip->flush();
  zip.reset();
  zip = zip_store(folder / "a.zip");
  CHECK((zip->get("before").has_value() && zip->get("after").has_value()));
}

}  // namespace
}  // namespace omnizarr::testing
