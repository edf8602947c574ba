#include "omnizarr/stack.hpp"

#include <atomic>

#include "tests/support/testing.hpp"

namespace omnizarr {
namespace {

/// Item j of row i is 1000 i + j.
std::vector<StackRow> numbered_rows(int count, std::uint64_t length,
                                    std::atomic<std::uint64_t>* longest_read = nullptr) {
  std::vector<StackRow> rows;
  for (int i = 0; i < count; ++i) {
    const auto read = [=](std::uint64_t start, const ArrayView& out) {
      if (longest_read != nullptr && out.shape[0] > *longest_read) *longest_read = out.shape[0];
      for (std::uint64_t j = 0; j < out.shape[0]; ++j)
        static_cast<int*>(out.data)[j] = 1000 * i + static_cast<int>(start + j);
    };
    rows.push_back({"row" + std::to_string(i), DataType::of<int>(), length, read});
  }
  return rows;
}

TEST_CASE("stack: the matrix is built in stripes that fit the memory") {
  const testing::TempDir dir;
  std::atomic<std::uint64_t> longest_read = 0;
  std::uint64_t reported = 0;
  const Group group =
      stack(dir / "s", numbered_rows(5, 999, &longest_read),
            {.memory_bytes = 4000,
             .chunk_bytes = 400,
             .progress = [&](std::uint64_t done, std::uint64_t /*total*/) { reported = done; }});
  CHECK(longest_read * 5 * sizeof(int) <= 4000);
  CHECK(reported == 5 * 999 * sizeof(int));
  const Array values = group.open_array("values");
  CHECK(values.chunks() == Shape{5, 20});
  const auto matrix = values.read<int>();
  int wrong = 0;
  for (int i = 0; i < 5 * 999; ++i) wrong += matrix(i / 999, i % 999) != i / 999 * 1000 + i % 999;
  CHECK(wrong == 0);
  CHECK(group.open_array("names").read<std::string>()[4] == "row4");
}

TEST_CASE("stack: a stop request leaves nothing behind") {
  const testing::TempDir dir;
  std::stop_source source;
  const StackOptions options{
      .memory_bytes = 4000,
      .chunk_bytes = 400,
      .progress = [&](std::uint64_t, std::uint64_t) { source.request_stop(); },
      .stop = source.get_token()};
  CHECK_ERROR(stack(dir / "s", numbered_rows(5, 999), options), Errc::cancelled, "stop");
  CHECK(!testing::file_exists(dir / "s"));
}

TEST_CASE("stack: the format is that of the group above") {
  const testing::TempDir dir;
  create_group(dir / "old", {.format = Format::v2});
  CHECK(stack(dir / "old/s", numbered_rows(1, 2)).format() == Format::v2);
  CHECK(stack(dir / "s", numbered_rows(1, 2)).format() == Format::v3);
}

TEST_CASE("stack: a failure names the row, and leaves what was there") {
  const testing::TempDir dir;
  std::vector<StackRow> rows = numbered_rows(3, 40000);
  CHECK_ERROR(stack(dir / "s", {rows[0]},
                    {.data_type = DataType::of<std::int16_t>(), .memory_bytes = 9999}),
              Errc::out_of_range, "row0: 32768 does not fit int16");
  CHECK(!testing::file_exists(dir / "s"));
  stack(dir / "s", numbered_rows(1, 0));
  CHECK_ERROR(stack(dir / "s", rows), Errc::already_exists, "overwrite");
  rows[2].length = 7;
  CHECK_ERROR(stack(dir / "s", rows, {.overwrite = true}), Errc::invalid_argument,
              "row2: found 7 items, but row0 has 40000");
  CHECK_ERROR(stack(dir / "t", {}), Errc::invalid_argument, "no rows");
  CHECK(open_array(dir / "s/values").shape() == Shape{1, 0});
}

}  // namespace
}  // namespace omnizarr
