#include "omnizarr/tiles.hpp"

#include <algorithm>
#include <iterator>
#include <numeric>
#include <utility>

#include "tests/support/testing.hpp"

namespace omnizarr {
namespace {

/// Each element holds its own position in C order.
Array counting_array(const std::shared_ptr<Store>& store = memory_store()) {
  const Array array = create_array(store, "",
                                   {.shape = {13, 9, 11},
                                    .data_type = DataType::of<int>(),
                                    .chunks = {2, 3, 2},
                                    .shards = {4, 6, 4},
                                    .context = Context({.threads = 1})});
  std::vector<int> values(array.size());
  std::iota(values.begin(), values.end(), 0);
  array.write({}, std::span(values));
  return array;
}

std::vector<int> numbers_in(const Array& array, const Selection& selection) {
  const NdArray<int> values = array.read<int>(selection);
  return {values.begin(), values.end()};
}

std::vector<Tile> tiles_of(const Array& array, const Selection& selection,
                           const TileOptions& options) {
  std::vector<Tile> tiles;
  for_each_tile(
      array, selection, [&](const Tile& tile) { tiles.push_back(tile); }, options);
  return tiles;
}

/// Reads each tile into its place in the result, which must be still empty.
std::vector<int> assembled(const Array& array, const Shape& shape, const std::vector<Tile>& tiles) {
  std::vector<int> result(element_count(shape), -1);
  for (const Tile& tile : tiles) {
    REQUIRE(tile.shape == array.shape_of(tile.selection));
    const std::vector<int> values = numbers_in(array, tile.selection);
    REQUIRE(!values.empty());
    for (std::size_t i = 0; i < values.size(); ++i) {
      std::uint64_t position = 0;
      for (std::uint64_t axis = shape.size(), rest = i, stride = 1; axis-- > 0;) {
        position += (tile.offset[axis] + rest % tile.shape[axis]) * stride;
        rest /= tile.shape[axis];
        stride *= shape[axis];
      }
      REQUIRE(std::exchange(result.at(position), values[i]) == -1);
    }
  }
  return result;
}

TEST_CASE("tiles: they hold each selected element once, at its offset") {
  const Array array = counting_array();
  for (const char* text : {"", "::-1,4,1:10:3", "2:11,::-2", "5,5,5", "...,-1", "3:3"}) {
    const Selection selection = parse_selection(text);
    const std::vector<int> expected = numbers_in(array, selection);
    for (const TileUnit unit : {TileUnit::chunk, TileUnit::shard, TileUnit::element}) {
      for (const bool fortran_order : {false, true}) {
        INFO(std::string(text), " in unit ", static_cast<int>(unit));
        const auto tiles = tiles_of(array, selection, {unit, 200, fortran_order});
        CHECK(assembled(array, array.shape_of(selection), tiles) == expected);
      }
    }
  }
  CHECK_ERROR(tiles_of(array, {13}, {}), Errc::invalid_argument, "outside axis 0");
}

TEST_CASE("tiles: they are as many whole units as fit the target") {
  const Array array = counting_array();
  CHECK(tiles_of(array, {}, {}).size() == 1);
  CHECK(tiles_of(array, {}, {.target_bytes = 0})[0].shape == Shape{2, 3, 2});
  CHECK(tiles_of(array, {}, {.target_bytes = 100})[0].shape == Shape{2, 3, 4});
  CHECK(tiles_of(array, {}, {.target_bytes = 100, .fortran_order = true})[0].shape ==
        Shape{4, 3, 2});
  CHECK(tiles_of(array, {}, {.unit = TileUnit::shard, .target_bytes = 100})[0].shape ==
        Shape{4, 6, 4});
  // A selection that starts within a chunk is still cut where the chunks are.
  CHECK(tiles_of(array, {range(1, 5)}, {.target_bytes = 0})[0].shape == Shape{1, 3, 2});

  std::vector<int> in_turn;
  const Selection backwards = parse_selection("::-1,:,::-2");
  for (const Tile& tile : tiles_of(array, backwards, {TileUnit::element, 100})) {
    CHECK(element_count(tile.shape) <= 25);
    std::ranges::copy(numbers_in(array, tile.selection), std::back_inserter(in_turn));
  }
  CHECK(in_turn == numbers_in(array, backwards));
}

TEST_CASE("tiles: read_in_order gives the elements of a read") {
  const Array array = counting_array();
  for (const char* text : {"", "::-1,4,1:10:3", "5,5,5", "3:3"}) {
    std::vector<int> found;
    read_in_order(array, parse_selection(text), [&](const ConstArrayView& run) {
      std::copy_n(static_cast<const int*>(run.data), run.shape.at(0), std::back_inserter(found));
    });
    CHECK(found == numbers_in(array, parse_selection(text)));
  }
}

TEST_CASE("tiles: read_in_order splits a run of long strings") {
  constexpr std::size_t length = 1 << 20;
  const Array array = create_array(memory_store(), "",
                                   {.shape = {20, 2},
                                    .data_type = DataType::of<std::string>(),
                                    .chunks = {1, 2},
                                    .context = Context({.threads = 1})});
  for (int row = 0; row < 20; ++row) {
    const std::string text(length, static_cast<char>('a' + row));
    array.write({row, 1}, std::span(&text, 1));
  }
  std::string initials;
  read_in_order(array, {range({}, {}, -1), 1}, [&](const ConstArrayView& run) {
    CHECK(run.shape.at(0) <= 8);
    for (const std::string& text :
         std::span(static_cast<const std::string*>(run.data), run.shape[0]))
      initials += text.size() == length ? text[0] : '?';
  });
  CHECK(initials == "tsrqponmlkjihgfedcba");
}

TEST_CASE("tiles: read_and_discard finds a damaged chunk, also in a huge sparse array") {
  for (const std::uint64_t length : {std::uint64_t{8}, std::uint64_t{1} << 50}) {
    const auto store = memory_store();
    const Array array = create_array(
        store, "", {.shape = {length}, .data_type = DataType::of<int>(), .chunks = {2}});
    const int value = 5;
    array.write({6}, std::span(&value, 1));
    read_and_discard(array);
    store->set("c/3", Bytes(std::string("damaged")));
    CHECK_ERROR(read_and_discard(array), Errc::corrupt_data, "c/3");
  }
}

}  // namespace
}  // namespace omnizarr
