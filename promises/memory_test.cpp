// The memory of `read -o` does not grow with the array.
#include "promises/promise_testing.hpp"

namespace omnizarr::testing {
namespace {

/// In KiB. The kernel's own figure for a child would count the process that started it.
std::uint64_t peak_memory(const std::string& arguments, const TempDir& folder) {
  shell_output("rm -f log; " + on_faulty_disk("FAULT_LOG=log") + "omnizarr " + arguments,
               folder.path());
  const auto log = read_disk_log(folder / "log");
  REQUIRE(log.back().first == "peak");
  return log.back().second;
}

/// So many rows of 1 MiB, every chunk of which is stored.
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

}  // namespace
}  // namespace omnizarr::testing
