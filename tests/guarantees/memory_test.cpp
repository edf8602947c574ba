// The memory of `read` does not grow with the array, and `--memory` holds for strings too.
#include "tests/guarantees/guarantee_testing.hpp"

namespace omnizarr::testing {
namespace {

/// Returns the command's peak memory in KiB. The kernel's own figure for a child would include the
/// process that started it.
std::uint64_t peak_memory(const std::string& arguments, const TempDir& folder,
                          const std::string& environment = "") {
  shell_output(
      "rm -f log; " + on_faulty_disk("FAULT_LOG=log " + environment) + "omnizarr " + arguments,
      folder.path());
  const auto log = read_disk_log(folder / "log");
  REQUIRE(log.back().first == "peak");
  return log.back().second;
}

/// Creates an array with `rows` rows of 1 MiB, every chunk of which is stored.
void make_rows(const std::string& path, std::uint64_t rows, ArrayOptions options) {
  const std::uint64_t columns = (1 << 20) / options.data_type.size();
  options.shape = {rows, columns};
  options.overwrite = true;
  const Array array = create_array(path, options);
  const std::string element = "x" + std::string(options.data_type.size(), '\0');
  const Selection first = array.chunk_selection({0, 0});
  array.write(first, {element.data(), options.data_type, array.shape_of(first), {0, 0}});
  const Bytes chunk = array.read_encoded_chunk({0, 0}).value();
  const Shape grid = array.grid_shape();
  for (std::uint64_t i = 1; i < grid[0] * grid[1]; ++i)
    array.write_encoded_chunk({i / grid[1], i % grid[1]}, chunk);
}

TEST_CASE("memory: ten times the array takes at most 1.5 times as much" *
          doctest::skip(sanitized)) {
  const DataType byte = DataType::of<std::uint8_t>();
  const std::vector<std::pair<std::string, ArrayOptions>> cases{
      {"-o out.npy", {.data_type = byte, .chunks = {4, 1 << 18}}},
      {"-o out.npz --slice=::-1",
       {.data_type = byte, .chunks = {2, 1 << 16}, .shards = {8, 1 << 20}}},
      {"-o out.json",
       {.data_type = DataType::parse("S1024"), .chunks = {4, 256}, .format = Format::v2}},
  };
  for (const auto& [output, options] : cases) {
    INFO(output);
    const TempDir folder;
    make_rows(folder / "small", 16, options);
    make_rows(folder / "large", 160, options);
    const std::uint64_t small = peak_memory("read small " + output, folder);
    CHECK(peak_memory("read large " + output, folder) <= small * 3 / 2);
  }
}

/// Creates rows of 8 strings, one row per chunk. The first row is short and does not compress, so
/// it is the largest as stored. Each other row has 1 MiB in one string, in the column that
/// `column_of` gives.
void make_uneven_strings(const std::string& path, const std::string& type, std::uint64_t rows,
                         std::uint64_t (*column_of)(std::uint64_t row)) {
  const Array array = create_array(
      path, {.shape = {rows, 8}, .data_type = DataType::parse(type), .chunks = {1, 8}});
  std::mt19937_64 random(1);
  for (std::uint64_t row = 0; row < rows; ++row) {
    std::vector<std::string> strings(8);
    for (int i = 0; row == 0 && i < 200; ++i) strings[i % 8] += std::to_string(random());
    if (row != 0) strings[column_of(row)].assign(1 << 20, 'x');
    array.write({range(row, row + 1)}, std::span(strings));
  }
}

TEST_CASE("memory: long strings are read, converted and compared a few at a time" *
          doctest::skip(sanitized)) {
  const TempDir folder;
  make_uneven_strings(folder / "tiny", "string", 2, [](std::uint64_t row) { return row; });
  make_uneven_strings(folder / "a", "string", 96, [](std::uint64_t row) { return row % 8; });
  make_uneven_strings(folder / "b", "bytes", 96, [](std::uint64_t row) { return row * 0; });
  const std::uint64_t program = peak_memory("convert tiny tiny2 --chunks 2,1 --verify", folder);
  // 24 MiB for the work, and the idle buffers that the manual allows on top.
  const std::uint64_t allowed = program + (24 + 16) * 1024;
  for (const char* arguments : {
           "read a >/dev/null",
           "read b --check",
           "read b --slice=::-1,0 -o out.json",
           "convert a a2 --memory 24MiB --codec gzip:1 --verify",
           "convert a a3 --memory 24MiB --chunks 4,1 --shards 96,8 --verify",
           "convert b b2 --memory 24MiB --chunks 4,2 --verify",
           "diff b b2 --memory 24MiB",
       }) {
    INFO(arguments);
    CHECK(peak_memory(arguments, folder) <= allowed);
  }
  check_shell_fails("omnizarr convert b b3 --memory 24MiB --chunks 96,1", folder.path(), 1,
                    "but the cap is 24 MiB");
}

TEST_CASE("memory: many threads stay within the cap" * doctest::skip(sanitized)) {
  const TempDir folder;
  make_uneven_strings(folder / "tiny", "string", 2, [](std::uint64_t row) { return row; });
  make_uneven_strings(folder / "a", "string", 96, [](std::uint64_t row) { return row % 8; });
  const std::uint64_t program = peak_memory("convert tiny tiny2 --chunks 2,1 --verify", folder);
  for (const char* arguments : {
           "convert a b --memory 32MiB --chunks 4,1",
           "convert a c --memory 32MiB --chunks 2,2 --shards 96,8 --verify",
           "diff a b --memory 32MiB",
       }) {
    INFO(arguments);
    CHECK(peak_memory(arguments, folder, "OMNIZARR_THREADS=64") <= program + 32 * 1024);
  }
}

}  // namespace
}  // namespace omnizarr::testing
