// Lists, masks, points and batches against a model of NumPy's indexing.
#include <algorithm>
#include <numeric>
#include <set>

#include "core/view.hpp"
#include "omnizarr/omnizarr.hpp"
#include "tests/support/testing.hpp"
#include "tests/support/watched_store.hpp"
#include "zarr/engine/random_array_testing.hpp"

namespace omnizarr {
namespace {

using testing::pick;
using Positions = std::vector<std::int64_t>;

/// A selection, with the shape of NumPy's result and the flat position of each of its elements.
struct Indexed {
  Selection selection;
  Shape shape;
  Positions offsets{0};

  void add_result_axis(const Positions& steps) {
    shape.push_back(steps.size());
    Positions longer;
    for (const std::int64_t offset : offsets) {
      for (const std::int64_t step : steps) longer.push_back(offset + step);
    }
    offsets = std::move(longer);
  }
};

Positions random_list(std::mt19937_64& random, std::int64_t length, std::size_t count) {
  Positions list(count);
  for (std::int64_t& position : list) position = pick(random, -length, length - 1);
  if (random() % 4 == 0) std::sort(list.begin(), list.end());
  return list;
}

/// Returns a random entry for an axis, and sets `taken` to its positions.
Index random_entry(std::mt19937_64& random, std::int64_t length, std::optional<std::size_t> points,
                   std::size_t longest, Positions& taken) {
  const std::uint64_t kind = random() % 8;
  if (kind == 0) return (taken = random_list(random, length, 1))[0];
  if (kind < 4) {
    const std::int64_t step = kind == 1 ? 1 : pick(random, 1, 3) * (random() % 2 == 0 ? 1 : -1);
    const std::int64_t start = pick(random, 0, length - 1);
    const std::size_t count = 1 + random() % longest;
    std::int64_t at = start;
    for (; at >= 0 && at < length && taken.size() < count; at += step) taken.push_back(at);
    return range(start, at < 0 ? std::nullopt : std::optional(at), step);
  }
  if (points) return Index::coordinates(taken = random_list(random, length, *points));
  if (kind != 4) return Index::list(taken = random_list(random, length, random() % longest));
  std::vector<bool> flags;
  for (std::int64_t at = 0; at < length; ++at) {
    flags.push_back(random() % 3 != 0 && taken.size() < longest);
    if (flags.back()) taken.push_back(at);
  }
  return Index::mask(flags);
}

Indexed random_indexed(std::mt19937_64& random, const Dims& shape, std::size_t longest = 16) {
  std::optional<std::size_t> points;
  if (random() % 2 == 0) points = random() % (random() % 4 == 0 ? 10 * longest : longest);
  const Dims strides = packed_strides(shape, 1);
  Indexed indexed;
  std::vector<Positions> axes;
  std::optional<std::size_t> points_axis;
  std::string pattern;  // "x" for a position or coordinates, and ":" for a range.
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    Positions steps;
    const Index entry = random_entry(random, shape[axis], points, longest, steps);
    indexed.selection.push_back(entry);
    for (std::int64_t& step : steps) step = (step + shape[axis]) % shape[axis] * strides[axis];
    pattern += entry.kind == Index::Kind::range ? ":" : "x";
    if (entry.kind == Index::Kind::position) {
      indexed.offsets[0] += steps[0];
    } else if (entry.kind == Index::Kind::coordinates && points_axis) {
      for (std::size_t i = 0; i < steps.size(); ++i) axes[*points_axis][i] += steps[i];
    } else {
      if (entry.kind == Index::Kind::coordinates) points_axis = axes.size();
      axes.push_back(steps);
    }
  }
  if (points_axis && pattern.find(':', pattern.find('x')) < pattern.rfind('x'))
    std::rotate(axes.begin(), axes.begin() + *points_axis, axes.begin() + *points_axis + 1);
  for (const Positions& steps : axes) indexed.add_result_axis(steps);
  return indexed;
}

/// Gives each element its flat position as its value.
void number_elements(const Array& array) {
  std::vector<std::int32_t> values(array.size());
  std::iota(values.begin(), values.end(), 0);
  array.write({}, std::span(values), {.cast = Cast::exact});
}

template <class T>
bool matches(const NdArray<T>& found, const Indexed& expected) {
  return found.shape() == expected.shape &&
         std::equal(found.begin(), found.end(), expected.offsets.begin(), expected.offsets.end(),
                    [](T value, std::int64_t offset) { return value == static_cast<T>(offset); });
}

template <class T>
std::vector<T> listed(const NdArray<T>& values) {
  return {values.begin(), values.end()};
}

/// How many chunks of the shape `chunk` hold the elements at `offsets`.
std::size_t chunks_holding(const Positions& offsets, const Dims& shape, const Shape& chunk) {
  std::set<std::int64_t> chunks;
  for (const std::int64_t offset : offsets) {
    Dims index = unravel(offset, shape);
    for (std::size_t axis = 0; axis < shape.size(); ++axis)
      index[axis] /= static_cast<std::int64_t>(chunk[axis]);
    chunks.insert(ravel(index, shape));
  }
  return chunks.size();
}

TEST_CASE("lists, masks, points and batches match NumPy in any layout") {
  for (std::uint64_t seed = 0; seed < 150; ++seed) {
    std::mt19937_64 random(seed);
    Dims shape(1 + random() % 3, 0);
    for (std::int64_t& length : shape) length = pick(random, 1, 12);
    const std::string metadata = testing::random_metadata(random, shape);
    INFO("seed ", seed, ": ", metadata);
    const auto store = std::make_shared<testing::WatchedStore>(seed % 2 == 0 ? 0 : 4);
    number_elements(create_array(store, "", {.metadata = metadata}));
    const std::uint64_t cache_bytes = seed % 3 == 0 ? 0 : seed % 3 == 1 ? 64 << 20 : 4096;
    const Array array =
        open_array(store, "", {.context = Context({.threads = 2, .cache_bytes = cache_bytes})});
    std::pair<std::uint64_t, std::uint64_t> last;
    const auto keep = [&](std::uint64_t done, std::uint64_t total) { last = {done, total}; };
    std::vector<Indexed> cases;
    std::vector<Selection> selections;
    std::uint64_t bytes = 0;
    for (int step = 0; step < 5; ++step) {
      const Indexed& expected = cases.emplace_back(random_indexed(random, shape));
      const Selection& selection = selections.emplace_back(expected.selection);
      REQUIRE(matches(array.read<std::int32_t>(selection, {.progress = keep}), expected));
      REQUIRE(last.first == expected.offsets.size() * 4);
      bytes += last.first;
      REQUIRE(matches(array.read<double>(selection, {.cast = Cast::exact}), expected));
    }
    const auto results = read_batch<std::int32_t>(array, selections, {.progress = keep});
    for (std::size_t i = 0; i < cases.size(); ++i) REQUIRE(matches(results[i].values, cases[i]));
    REQUIRE(last == std::pair(bytes, bytes));
  }
}

TEST_CASE("lists and batches of large chunks, which are read in part, match NumPy") {
  const Dims shape{9, 200, 300};
  const std::vector<std::vector<std::string>> layouts{
      {"none"}, {"zstd:level=1"}, {"transpose:order=[2,0,1]", "bytes:endian=big"}};
  for (std::uint64_t seed = 0; seed < 2 * layouts.size(); ++seed) {
    INFO("seed ", seed);
    std::mt19937_64 random(seed);
    const auto store = std::make_shared<testing::WatchedStore>(seed % 2 == 0 ? 0 : 4);
    const Array array = create_array(store, "",
                                     {.shape = to_shape(shape),
                                      .data_type = DataType::of<std::int32_t>(),
                                      .chunks = {8, 200, 160},
                                      .shards = seed % 4 == 3 ? Shape{16, 200, 160} : Shape{},
                                      .codecs = layouts[seed / 2]});
    number_elements(array);
    for (int step = 0; step < 15; ++step) {
      const Indexed one = random_indexed(random, shape, step % 2 == 0 ? 4 : 20);
      const Indexed other = random_indexed(random, shape, 3);
      REQUIRE(matches(array.read<std::int32_t>(one.selection), one));
      const auto both = read_batch<std::int32_t>(array, {one.selection, other.selection});
      REQUIRE(matches(both[0].values, one));
      REQUIRE(matches(both[1].values, other));
    }
  }
}

TEST_CASE("each chunk that lists or a batch need is opened and decoded once, and no other") {
  const Dims shape{20, 21, 22};
  for (const Shape& shards : {Shape{}, Shape{8, 9, 10}}) {
    const auto store = std::make_shared<testing::WatchedStore>();
    const Context context({.threads = 2});
    number_elements(create_array(store, "",
                                 {.shape = to_shape(shape),
                                  .data_type = DataType::of<std::int32_t>(),
                                  .chunks = {4, 3, 5},
                                  .shards = shards}));
    const std::vector<Array> handles{open_array(store, "", {.context = context}),
                                     open_array(store, "", {.context = context})};
    std::mt19937_64 random(shards.size());
    for (std::size_t step = 0; step < 30; ++step) {
      Positions needed;
      std::vector<NdArray<std::int32_t>> results;
      std::vector<ReadRequest> requests;
      for (std::size_t i = 0; i <= step % 5; ++i) {
        const Indexed indexed = random_indexed(random, shape, 8);
        needed.insert(needed.end(), indexed.offsets.begin(), indexed.offsets.end());
        requests.push_back(
            {handles[i % 2], indexed.selection, results.emplace_back(indexed.shape).view()});
      }
      store->opens = 0;
      const std::uint64_t before = context.statistics().bytes_decoded;
      for (const auto& error : read_batch_into(requests)) REQUIRE(!error);
      Positions found;
      for (const auto& result : results) found.insert(found.end(), result.begin(), result.end());
      REQUIRE((found == needed));
      CHECK(context.statistics().bytes_decoded - before ==
            chunks_holding(needed, shape, {4, 3, 5}) * 4 * 3 * 5 * 4);
      CHECK(store->opens ==
            chunks_holding(needed, shape, shards.empty() ? Shape{4, 3, 5} : shards));
    }
  }
}

TEST_CASE("a batch shares chunks between handles opened by path, but not between stores") {
  const testing::TempDir folder;
  const ArrayOptions options{.shape = {4}, .data_type = DataType::of<std::int32_t>()};
  number_elements(create_array(folder / "a", options));
  const Context context({.threads = 1});
  const auto shared = read_many<std::int32_t>({open_array(folder / "a", {.context = context}),
                                               open_array(folder / "a", {.context = context})});
  CHECK(shared[1].values[3] == 3);
  CHECK(context.statistics().bytes_decoded == 16);

  const std::vector<Array> apart{create_array(memory_store(), "", options),
                                 create_array(memory_store(), "", options)};
  number_elements(apart[0]);
  const auto results = read_many<std::int32_t>(apart);
  CHECK(results[0].values[3] == 3);
  CHECK(results[1].values[3] == 0);
}

TEST_CASE("a few points of an uncompressed chunk fetch only their own bytes") {
  for (const unsigned requests : {0U, 4U}) {
    const Context context({.threads = 2});
    const Array array = create_array(std::make_shared<testing::WatchedStore>(requests), "",
                                     {.shape = {512, 512},
                                      .data_type = DataType::of<std::int32_t>(),
                                      .chunks = {512, 512},
                                      .codecs = {"none"},
                                      .context = context});
    number_elements(array);
    CHECK(listed(array.read<std::int32_t>(
              {Index::coordinates({-1, 0}), Index::coordinates({5, 7})})) ==
          std::vector<std::int32_t>{511 * 512 + 5, 7});
    CHECK(context.statistics().bytes_fetched == 8);
  }
}

TEST_CASE("an error in a batch fails only the requests that it concerns") {
  for (const std::uint64_t variant : {0, 1, 2, 3}) {
    INFO("variant ", variant);
    const auto store = std::make_shared<testing::WatchedStore>(variant % 2 == 0 ? 0 : 4);
    const Array array = create_array(store, "",
                                     {.shape = {400},
                                      .data_type = DataType::of<std::int32_t>(),
                                      .chunks = {10},
                                      .shards = {100},
                                      .codecs = {"bytes", "crc32c"},
                                      .context = Context({.cache_bytes = variant / 2 << 20})});
    number_elements(array);
    const Bytes intact = *array.read_encoded_chunk({0});
    std::string damaged(intact.text());
    damaged[2 * 44] ^= 1;
    array.write_encoded_chunk({0}, Bytes(damaged));
    array.write_encoded_chunk({3}, Bytes(std::string("no shard")));
    const std::vector<Selection> selections{
        {range(5, 20)}, {range(15, 25)}, {Index::list({99, 29})}, {Index::list({120, 30})},
        {127},          {128},           {Index::list({0, 400})}, {300}};
    const auto results = read_batch<std::int8_t>(array, selections, {.cast = Cast::exact});
    const auto code_of = [&](std::size_t i) { return results[i].error.value().code(); };
    CHECK(results[0].values[14] == 19);
    CHECK(code_of(1) == Errc::corrupt_data);
    CHECK(results[1].error->key().ends_with("c/0"));
    CHECK(results[1].error->cause().starts_with("inner chunk [2]: "));
    CHECK(code_of(2) == Errc::corrupt_data);
    CHECK(listed(results[3].values) == std::vector<std::int8_t>{120, 30});
    CHECK(results[4].values[0] == 127);
    CHECK(code_of(5) == Errc::out_of_range);
    CHECK(code_of(6) == Errc::invalid_argument);
    CHECK(code_of(7) == Errc::corrupt_data);

    array.write_encoded_chunk({0}, intact);
    CHECK(read_batch<std::int32_t>(array, selections)[2].values[1] == 29);
    std::stop_source stop;
    stop.request_stop();
    CHECK_ERROR(read_batch<std::int32_t>(array, selections, {.stop = stop.get_token()}),
                Errc::cancelled, "stop");
  }
}

TEST_CASE("a list that does not suit the array is refused before anything is read") {
  const auto store = std::make_shared<testing::WatchedStore>();
  const Array array = create_array(store, "", {.shape = {5, 8}, .data_type = DataType::of<int>()});
  const auto refuses = [&](const Selection& selection, std::string_view mention) {
    CHECK_ERROR(array.read<int>(selection), Errc::invalid_argument, mention);
  };
  refuses({all, Index::list({0, 8})}, "position 8 (entry 1 of the list) is outside axis 1");
  refuses({Index::list({}), Index::list({-9})}, "position -9");
  refuses({Index::list(std::vector<std::uint64_t>{~std::uint64_t{0}})}, "outside axis 0");
  refuses({Index::mask({true, false})}, "the mask has the length 2, but axis 0 has 5");
  refuses({Index::coordinates({1, 2}), Index::coordinates({1})}, "found 1 coordinates for axis 1");
  refuses({Index::coordinates({1}), Index::list({1})}, "cannot be mixed");
  CHECK_ERROR(array.prefetch({Index::list({1})}), Errc::unsupported, "found a list");
  CHECK(store->opens == 0);
  CHECK(array.shape_of({{3, 7}}) == Shape{});
  CHECK(array.shape_of(parse_selection("[3,7]")) == Shape{});
  CHECK(array.shape_of(parse_selection("[3,4],")) == Shape{2, 8});
  CHECK(array.shape_of(parse_selection("[[3,4]]")) == Shape{2, 8});
  CHECK(array.shape_of(parse_selection("[3, -1,], []")) == Shape{2, 0});
  CHECK_ERROR(parse_selection("[1,2:3],0"), Errc::invalid_argument, "2:3");
  CHECK_ERROR(parse_selection("0,[1,2"), Errc::invalid_argument, "does not end in ]");
}

TEST_CASE("lists read into strided views, strings and fields") {
  const Selection picked{Index::list({2, 0, 2}), Index::mask({false, true, true})};
  const Array numbers = create_array(
      memory_store(), "", {.shape = {3, 3}, .data_type = DataType::of<int>(), .chunks = {2, 2}});
  number_elements(numbers);
  std::vector<int> columns(6);
  numbers.read_into(picked, {&columns[3], DataType::of<int>(), {3, 2}, {4, -12}});
  CHECK(columns == std::vector{8, 2, 8, 7, 1, 7});

  const Array strings = create_array(memory_store(), "",
                                     {.shape = {3, 3},
                                      .data_type = DataType::of<std::string>(),
                                      .chunks = {2, 2},
                                      .fill_value = "-"});
  const std::vector<std::string> words{"a", "b", std::string(40, 'c')};
  strings.write({2}, std::span(words));
  CHECK(listed(strings.read<std::string>(picked)) ==
        std::vector<std::string>{"b", words[2], "-", "-", "b", words[2]});

  const auto store = memory_store();
  const std::vector<Bytes> document{Bytes(std::string(R"({"zarr_format": 2, "shape": [3],
      "chunks": [3], "dtype": [["a", "|u1"], ["b", "|u1", [2]]], "compressor": null,
      "filters": null, "fill_value": null, "order": "C"})"))};
  store->put(".zarray", document, {});
  store->put("0", std::vector{Bytes(std::string("abcdefghi"))}, {});
  const auto fields = read_batch<std::uint8_t>(open_array(store, ""), {{Index::list({-1, 0})}, {1}},
                                               {.field = {"b"}});
  CHECK(fields[0].values.shape() == Shape{2, 2});
  CHECK(listed(fields[0].values) == std::vector<std::uint8_t>{'h', 'i', 'b', 'c'});
  CHECK(listed(fields[1].values) == std::vector<std::uint8_t>{'e', 'f'});
}

TEST_CASE("points need no time or memory for the chunks that they miss") {
  constexpr std::int64_t side = std::int64_t{1} << 40;
  const Array array = create_array(
      memory_store(), "",
      {.shape = {side, side}, .data_type = DataType::of<int>(), .chunks = {1, 3}, .fill_value = 9});
  const std::vector<int> values{1, 2};
  array.write({side - 1, range(0, 2)}, std::span(values));
  const Selection points{Index::coordinates({-1, 0, -1, 5}), Index::coordinates({1, -1, 0, 0})};
  CHECK(listed(array.read<int>(points)) == std::vector{2, 9, 1, 9});
  const auto batch = read_batch<int>(array, {points, {Index::list({0, -1}), Index::list({-1, 1})}});
  CHECK(listed(batch[1].values) == std::vector{9, 9, 9, 2});
}

TEST_CASE("tiles of lists and points cover the result, and runs come in its order") {
  const Dims shape{7, 8, 9};
  const ArrayOptions options{
      .shape = to_shape(shape), .data_type = DataType::of<int>(), .chunks = {2, 3, 2}};
  const Array array = create_array(memory_store(), "", options);
  number_elements(array);
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    INFO("seed ", seed);
    std::mt19937_64 random(seed);
    Indexed expected = random_indexed(random, shape, 6);
    if (seed == 0) {
      // An ellipsis separates coordinates even if it stands for no axis.
      expected = {{range(0, 3), Index::coordinates({1, 2}), ellipsis, 0},
                  {2, 3},
                  {9, 81, 153, 18, 90, 162}};
    }
    const TileUnit unit = seed % 2 == 0 ? TileUnit::element : TileUnit::chunk;
    Positions found(expected.offsets.size(), -1);
    std::int64_t visited = 0;
    const auto copy_tile = [&](const Tile& tile) {
      const NdArray<int> values = array.read<int>(tile.selection);
      REQUIRE(values.shape() == tile.shape);
      const std::int64_t first = ravel(to_dims(tile.offset), to_dims(expected.shape));
      if (unit == TileUnit::element) REQUIRE(first == visited);
      for (std::int64_t i = 0; i < std::ssize(values); ++i, ++visited)
        found.at(first + ravel(unravel(i, to_dims(tile.shape)), to_dims(expected.shape))) =
            values[i];
    };
    for_each_tile(array, expected.selection, copy_tile, {.unit = unit, .target_bytes = 16});
    CHECK(visited == std::ssize(found));
    CHECK((found == expected.offsets));
  }
}

}  // namespace
}  // namespace omnizarr
