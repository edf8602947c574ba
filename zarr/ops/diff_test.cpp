#include "omnizarr/diff.hpp"

#include <cmath>

#include "omnizarr/group.hpp"
#include "tests/support/testing.hpp"

namespace omnizarr {
namespace {

using namespace testing;

template <class T>
void make(const std::string& path, const std::vector<T>& values, ArrayOptions options = {}) {
  options.data_type = DataType::of<T>();
  if (options.shape.empty()) options.shape = {values.size()};
  create_array(path, options).write({}, std::span(values));
}

std::string listed(const std::vector<MetadataDifference>& differences) {
  std::string text;
  for (const auto& [path, member, a, b] : differences)
    text.append(path).append(" ").append(member).append(" ").append(a).append("|").append(b) += ";";
  return text;
}

TEST_CASE("diff finds what a plain loop finds, in any chunkings") {
  std::mt19937_64 random(11);
  for (int round = 0; round < 40; ++round) {
    INFO(round);
    const TempDir dir;
    const auto length = [&] { return static_cast<std::uint64_t>(pick(random, 3, 30)); };
    const Shape shape{length(), length()};
    // Mostly the fill value in every other round, so that few chunks exist.
    std::vector<std::int16_t> a(element_count(shape), static_cast<std::int16_t>(round % 2));
    std::vector<float> b(a.begin(), a.end());
    const auto anywhere = [&] { return pick(random, 0, static_cast<std::int64_t>(a.size()) - 1); };
    for (int change = 0; change < 3; ++change) {
      a[anywhere()] = static_cast<std::int16_t>(pick(random, -50, 50));
      b[anywhere()] = static_cast<float>(pick(random, -50, 50));
    }
    make(dir / "a", a, {.shape = shape, .chunks = {length() / 3, 4}, .format = Format::v2});
    make(dir / "b", b, {.shape = shape, .chunks = {3, 2}, .shards = {6, 8}});

    std::vector<Shape> expected;
    double largest = 0;
    for (std::size_t at = 0; at < a.size(); ++at) {
      if (a[at] != b[at]) expected.push_back({at / shape[1], at % shape[1]});
      largest = std::max(largest, std::abs(static_cast<double>(a[at]) - b[at]));
    }
    const ValueComparison found =
        diff(dir / "a", dir / "b", {.max_listed = 4, .memory_bytes = 2000}).arrays.at(0);
    CHECK(found.elements == a.size());
    CHECK(found.differing == expected.size());
    CHECK(found.largest_error == largest);
    REQUIRE(found.first.size() == std::min<std::size_t>(expected.size(), 4));
    for (std::size_t i = 0; i < found.first.size(); ++i) CHECK(found.first[i].index == expected[i]);
  }
}

TEST_CASE("NaN equals NaN, and a tolerance never covers a NaN or an infinity") {
  const TempDir dir;
  make<double>(dir / "a", {NAN, INFINITY, 0.0, 100, 1, 1});
  make<double>(dir / "b", {-NAN, INFINITY, -0.0, 101, NAN, INFINITY});
  const auto differing = [&](const DiffOptions& options) {
    return diff(dir / "a", dir / "b", options).arrays.at(0).differing;
  };
  CHECK(differing({}) == 3);
  CHECK(differing({.atol = 0.99}) == 3);
  CHECK(differing({.atol = 1}) == 2);
  CHECK(differing({.rtol = 0.01}) == 2);
  CHECK_ERROR(differing({.rtol = -1}), Errc::invalid_argument, "tolerances");
}

TEST_CASE("an error is compared with its tolerance before it is rounded or overflows") {
  const TempDir dir;
  const auto differing = [&](const char* a, const char* b, const DiffOptions& options) {
    return diff(dir / a, dir / b, options).arrays.at(0).differing;
  };
  make<std::uint64_t>(dir / "a", {(1ULL << 63) + 1, ~0ULL});
  make<std::uint64_t>(dir / "b", {0, ~0ULL - 3});
  CHECK(differing("a", "b", {.atol = 2}) == 2);
  CHECK(differing("a", "b", {.atol = 3}) == 1);
  CHECK(differing("a", "b", {.atol = 0x1p63}) == 1);
  CHECK(differing("a", "b", {.atol = 0x1p63 + 2048}) == 0);
  make<double>(dir / "c", {1.7e308, 13});
  make<double>(dir / "d", {-1.7e308, 10});
  CHECK(differing("c", "d", {.rtol = 0.3}) == 2);  // The double 0.3 is less than 3/10.
  CHECK(differing("c", "d", {.rtol = 1.99}) == 1);
  CHECK(differing("c", "d", {.rtol = 2}) == 0);
}

TEST_CASE("wide integers, complex numbers and strings are compared exactly") {
  const TempDir dir;
  make<std::uint64_t>(dir / "a", {(1ULL << 63) + 1, ~0ULL});
  make<double>(dir / "b", {0x1p63, -1});
  CHECK(diff(dir / "a", dir / "b").arrays.at(0).first.at(0).a == "9223372036854775809");
  make<std::complex<float>>(dir / "c", {{0x1p63, 0}, {2, 4}});
  CHECK(diff(dir / "b", dir / "c").arrays.at(0).largest_error == 5);
  make<std::string>(dir / "d", {"same", "one"});
  make<std::string>(dir / "e", {"same", "two"});
  CHECK(diff(dir / "d", dir / "e").arrays.at(0).first.at(0).b == R"("two")");
  CHECK(listed(diff(dir / "b", dir / "d", {.values_only = true}).metadata) ==
        R"( data_type "float64"|"string";)");
}

TEST_CASE("where no chunk exists, the fill values are compared once") {
  const TempDir dir;
  constexpr std::uint64_t length = std::uint64_t{1} << 30;
  create_array(dir / "a", {.shape = {length, length}, .chunks = {2, 2}, .fill_value = "1"});
  const double one = 1;
  create_array(dir / "b", {.shape = {length, length}, .chunks = {2, 2}})
      .write({0, 1}, std::span(&one, 1));
  const ValueComparison found = diff(dir / "a", dir / "b", {.max_listed = 3}).arrays.at(0);
  CHECK(found.differing == length * length - 1);
  CHECK(found.first.at(1).index == Shape{0, 2});
  CHECK(found.first.at(2).index == Shape{0, 3});
}

TEST_CASE("hierarchies differ by what they mean, not by how they are stored") {
  const TempDir dir;
  make<int>(dir / "a.zarr/x", {1, 2}, {.dimension_names = {"t"}, .format = Format::v2});
  make<int>(dir / "b.zarr/x", {1, 2}, {.chunks = {1}, .dimension_names = {"t"}});
  const DiffReport same = diff(dir / "a.zarr", dir / "b.zarr");
  CHECK(same.equal);
  CHECK(listed(same.storage).find("x chunks [2]|[1]") != std::string::npos);

  write_file(dir / "a.zarr/.zattrs", R"({"id": 100000000000000000000001, "o": {"a": 1, "b": 2}})");
  write_file(dir / "b.zarr/zarr.json", R"({"zarr_format": 3, "node_type": "group", "attributes":
    {"o": {"b": 2, "a": 1}, "id": 100000000000000000000002}})");
  CHECK(diff(dir / "a.zarr", dir / "b.zarr").metadata.size() == 1);
  CHECK(diff(dir / "a.zarr", dir / "b.zarr", {.values_only = true}).equal);

  make<int>(dir / "b.zarr/y", {1});
  open_array(dir / "b.zarr/x", {.mode = Mode::read_write}).resize({3});
  CHECK(listed(diff(dir / "a.zarr", dir / "b.zarr", {.values_only = true}).metadata) ==
        R"(x shape [2]|[3];y node |"array";)");
}

}  // namespace
}  // namespace omnizarr
