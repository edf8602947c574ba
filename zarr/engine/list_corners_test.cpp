// Lists, points and batches with the shapes, types and codecs that the random layouts lack.
#include <complex>
#include <numeric>
#include <string>
#include <vector>

#include "omnizarr/omnizarr.hpp"
#include "tests/support/testing.hpp"
#include "tests/support/watched_store.hpp"

namespace omnizarr {
namespace {

template <class T>
std::vector<T> elements_in(const NdArray<T>& values) {
  return {values.begin(), values.end()};
}

template <class T>
constexpr bool can_be_listed = requires(T value) {
  Index::list({value, value});
};
template <class T>
constexpr bool can_be_coordinates = requires(T value) {
  Index::coordinates({value, value});
};

TEST_CASE("braced booleans are not taken for the positions 0 and 1") {
  CHECK(can_be_listed<int>);
  CHECK(can_be_coordinates<int>);
  CHECK(!can_be_listed<bool>);
  CHECK(!can_be_coordinates<bool>);
}

TEST_CASE("a batch reads arrays with no axes, and with no elements") {
  const Array scalar = create_array(memory_store(), "", {.data_type = DataType::of<int>()});
  const std::vector<int> seven{7};
  scalar.write({}, std::span(seven));
  const auto scalars = read_batch<int>(scalar, {{}, {ellipsis}, {Index::list({0})}});
  CHECK(elements_in(scalars[0].values) == seven);
  CHECK(elements_in(scalars[1].values) == seven);
  CHECK(scalars[2].error.value().code() == Errc::invalid_argument);

  const Array empty = create_array(
      memory_store(), "", {.shape = {0, 3}, .data_type = DataType::of<int>(), .chunks = {2, 2}});
  const Selection nothing{Index::mask({}), Index::list({2, 0})};
  empty.write(nothing, std::span<const int>());
  const auto results = read_batch<int>(
      empty, {nothing, {Index::coordinates({}), Index::coordinates({})}, {Index::list({0})}});
  CHECK(results[0].values.shape() == Shape{0, 2});
  CHECK(results[1].values.shape() == Shape{0});
  CHECK(!results[1].error);
  CHECK(results[2].error.value().code() == Errc::invalid_argument);
}

TEST_CASE("a list keeps its axis in place, while points may move theirs") {
  const Array array =
      create_array(memory_store(), "", {.shape = {2, 3, 4, 5}, .data_type = DataType::of<int>()});
  CHECK(array.shape_of({0, ellipsis, Index::list({1, 2})}) == Shape{3, 4, 2});
  CHECK(array.shape_of({0, ellipsis, Index::coordinates({1, 2})}) == Shape{2, 3, 4});
  CHECK(array.shape_of({ellipsis, 0, Index::coordinates({1, 2})}) == Shape{2, 3, 2});
  CHECK(array.shape_of(parse_selection("0,:,[1,2]")) == Shape{3, 2, 5});
}

TEST_CASE("strings are written and read at points, in shards and in a batch") {
  for (const char* type : {"string", "U40"}) {
    INFO(type);
    const Array array = create_array(std::make_shared<testing::WatchedStore>(4), "",
                                     {.shape = {5, 5},
                                      .data_type = DataType::parse(type),
                                      .chunks = {2, 2},
                                      .shards = {4, 4},
                                      .fill_value = "-"});
    const std::vector<std::string> words{"lost", std::string(40, 'b'), "c", "d"};
    array.write({Index::coordinates({1, 0, -4, 4}), Index::coordinates({1, 3, 1, -1})},
                std::span(words), {.cast = Cast::exact});
    array.write({0, Index::list({2})}, std::span(words).last(1), {.cast = Cast::exact});
    const auto results = read_batch<std::string>(
        array, {{Index::list({1, 0}), range(3, 0, -1)}, {ellipsis, -1}, {1, 1}},
        {.cast = Cast::exact});
    CHECK(elements_in(results[0].values) ==
          std::vector<std::string>{"-", "-", "c", words[1], "d", "-"});
    CHECK(elements_in(results[1].values) == std::vector<std::string>{"-", "-", "-", "-", "d"});
    CHECK(results[2].values[0] == "c");
  }
}

TEST_CASE("points are cast from swapped complex numbers, and only those that are selected") {
  const Array array = create_array(memory_store(), "",
                                   {.shape = {4},
                                    .data_type = DataType::of<std::complex<double>>(),
                                    .codecs = {"bytes:endian=big"}});
  const std::vector<std::complex<double>> values{{1, 2}, {1e300, 0}, {0.1, 0}, {3, -4}};
  array.write({}, std::span(values));
  CHECK(
      elements_in(array.read<std::complex<float>>({Index::list({3, 0})}, {.cast = Cast::exact})) ==
      std::vector<std::complex<float>>{{3, -4}, {1, 2}});
}

TEST_CASE("a list that takes several rounds is read through a filter, alone and in a batch") {
  const Array array = create_array(memory_store(), "",
                                   {.shape = {600},
                                    .data_type = DataType::of<std::int16_t>(),
                                    .chunks = {100},
                                    .shards = {600},
                                    .codecs = {"delta", "bytes"}});
  std::vector<std::int16_t> values(600);
  std::iota(values.begin(), values.end(), std::int16_t{0});
  array.write({}, std::span(values));
  std::vector<std::int16_t> positions(800'000);
  for (std::size_t i = 0; i < positions.size(); ++i) positions[i] = values[i * 277 % 600];
  const Selection listed{Index::list(positions)};
  CHECK((elements_in(array.read<std::int16_t>(listed)) == positions));
  CHECK((elements_in(read_batch<std::int16_t>(array, {{5}, listed})[1].values) == positions));
}

}  // namespace
}  // namespace omnizarr
