// Writes with lists, masks and points. Results are read back as boxes, which share no code with
// them.
#include <algorithm>
#include <numeric>
#include <thread>

#include "core/dims.hpp"
#include "core/pick_walk.hpp"
#include "omnizarr/omnizarr.hpp"
#include "tests/support/testing.hpp"
#include "tests/support/watched_store.hpp"
#include "zarr/engine/random_array_testing.hpp"

namespace omnizarr::picked_writes {
namespace {

using testing::pick;
using Numbers = std::vector<std::int64_t>;

/// A selection, and for each axis of its result the offsets that it adds in the flat array.
struct Drawn {
  Selection selection{};
  std::vector<Numbers> axes{};
  std::int64_t base = 0;

  Shape shape() const {
    Shape lengths;
    for (const Numbers& axis : axes) lengths.push_back(axis.size());
    return lengths;
  }
  /// In the order in which NumPy assigns.
  Numbers offsets() const {
    Numbers found{base};
    for (const Numbers& axis : axes) {
      Numbers longer;
      for (const std::int64_t offset : found) {
        for (const std::int64_t more : axis) longer.push_back(offset + more);
      }
      found = std::move(longer);
    }
    return found;
  }
};

Drawn draw_selection(std::mt19937_64& random, const Dims& shape) {
  const bool has_points = random() % 3 == 0;
  const std::int64_t point_count = pick(random, 0, 40);
  Drawn drawn;
  std::optional<Numbers> points;
  std::size_t points_place = 0;
  // The axes that NumPy counts as advanced indices, if there are points.
  std::vector<std::size_t> advanced;
  std::int64_t stride = product(shape);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const std::int64_t length = shape[axis];
    stride /= length;
    const auto offset_of = [&](std::int64_t given) { return (given + length) % length * stride; };
    const std::int64_t kind = pick(random, 0, 7);
    Numbers given;
    if (kind == 0) {
      drawn.selection.emplace_back(pick(random, -length, length - 1));
      drawn.base += offset_of(*drawn.selection.back().start);
      advanced.push_back(axis);
      continue;
    }
    if (kind <= 2) {
      const std::int64_t step = kind == 1 ? 1 : pick(random, 1, 3) * (random() % 2 == 0 ? 1 : -1);
      const std::int64_t start = kind == 1 ? 0 : pick(random, 0, length - 1);
      for (std::int64_t at = start; at >= 0 && at < length; at += step) given.push_back(at);
      drawn.selection.push_back(range(start, {}, step));
    } else if (kind == 3 && !has_points) {
      std::vector<bool> flags;
      for (std::int64_t at = 0; at < length; ++at) {
        flags.push_back(random() % 4 != 0);
        if (flags.back()) given.push_back(at);
      }
      drawn.selection.push_back(Index::mask(flags));
    } else {
      given.resize(
          static_cast<std::size_t>(has_points ? point_count : pick(random, 0, 2 * length)));
      for (std::int64_t& position : given) position = pick(random, -length, length - 1);
      drawn.selection.push_back(has_points ? Index::coordinates(given) : Index::list(given));
    }
    for (std::int64_t& position : given) position = offset_of(position);
    if (kind <= 2 || !has_points) {
      drawn.axes.push_back(given);
      continue;
    }
    if (!points) points.emplace(given.size());
    std::transform(given.begin(), given.end(), points->begin(), points->begin(), std::plus<>());
    points_place = drawn.axes.size();
    advanced.push_back(axis);
  }
  if (points) {
    if (advanced.back() - advanced.front() + 1 != advanced.size()) points_place = 0;
    drawn.axes.insert(drawn.axes.begin() + static_cast<std::ptrdiff_t>(points_place), *points);
  }
  return drawn;
}

std::string with_strings(std::string metadata) {
  for (const auto& [old, replacement] : std::vector<std::pair<std::string, std::string>>{
           {R"("int32")", R"("string")"},
           {"-7", R"("-7")"},
           {R"(, "configuration": {"endian": "big"})", ""},
           {R"("bytes")", R"("vlen-utf8")"}}) {
    if (const std::size_t at = metadata.find(old); at != std::string::npos)
      metadata.replace(at, old.size(), replacement);
  }
  return metadata;
}

Numbers numbers_in(const Array& array) {
  Numbers found;
  if (array.data_type().is_variable_length()) {
    for (const std::string& text : array.read<std::string>()) found.push_back(std::stoll(text));
  } else {
    for (const std::int32_t number : array.read<std::int32_t>()) found.push_back(number);
  }
  return found;
}

/// Writes through a random selection in one of several ways, and does the same to `model`.
void write_at_random(std::mt19937_64& random, const Array& array, Numbers& model) {
  const Drawn drawn = draw_selection(random, to_dims(array.shape()));
  const Numbers offsets = drawn.offsets();
  REQUIRE(array.shape_of(drawn.selection) == drawn.shape());
  const bool is_broadcast = random() % 4 == 0;
  Numbers values(offsets.size(), random() % 2 == 0 ? -7 : pick(random, 0, 9));
  if (!is_broadcast) {
    for (std::int64_t& value : values) value = random() % 3 == 0 ? -7 : pick(random, 0, 1 << 30);
  }
  for (std::size_t i = 0; i < offsets.size(); ++i)
    model[static_cast<std::size_t>(offsets[i])] = values[i];

  const std::vector<std::int32_t> narrow(values.begin(), values.end());
  std::vector<std::string> texts;
  ConstArrayView view{narrow.data(), DataType::of<std::int32_t>(), drawn.shape()};
  if (array.data_type().is_variable_length()) {
    for (const std::int64_t value : values) texts.push_back(std::to_string(value));
    view = {texts.data(), array.data_type(), drawn.shape()};
  } else if (random() % 2 == 0) {
    view = {values.data(), DataType::of<std::int64_t>(), drawn.shape()};
  }
  if (is_broadcast) view.byte_strides.assign(view.shape.size(), 0);

  WriteOptions options{.cast = Cast::exact, .store_fill_chunks = random() % 8 == 0};
  if (random() % 5 == 0) {
    BufferedWriter writer(array, {.write = options});
    writer.write(drawn.selection, view);
    return writer.close();
  }
  std::vector<std::uint64_t> progress;
  options.progress = [&](std::uint64_t done, std::uint64_t) { progress.push_back(done); };
  array.write(drawn.selection, view, options);
  REQUIRE(std::ranges::is_sorted(progress));
  REQUIRE(progress.back() == offsets.size() * array.data_type().size());
}

TEST_CASE("random writes with lists, masks and points match NumPy's assignment") {
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    std::mt19937_64 random(seed);
    Dims shape(1 + random() % 3, 0);
    for (std::int64_t& length : shape) length = pick(random, 1, 10);
    std::string metadata = testing::random_metadata(random, shape);
    if (seed % 4 == 0) metadata = with_strings(metadata);
    INFO("seed ", seed, ": ", metadata);
    const auto store = memory_store();
    const Context context({.cache_bytes = seed % 3 == 0 ? 1U << 20 : 0U});
    const Array array = create_array(store, "", {.metadata = metadata, .context = context});
    Numbers model(array.size(), -7);
    for (int step = 0; step < 6; ++step) {
      write_at_random(random, array, model);
      REQUIRE((numbers_in(array) == model));
    }
    REQUIRE((numbers_in(open_array(store, "", {.strict = true})) == model));
  }
}

/// Sixteen numbers from 100 on, in chunks of four.
Array counting_array(const std::shared_ptr<Store>& store, const Shape& shards = {},
                     const Context& context = {}) {
  Array array = create_array(store, "",
                             {.shape = {16},
                              .data_type = DataType::of<std::int32_t>(),
                              .chunks = {4},
                              .shards = shards,
                              .context = context});
  std::vector<std::int32_t> values(16);
  std::iota(values.begin(), values.end(), 100);
  array.write({}, std::span(values));
  return array;
}

void write_list(const Array& array, const Numbers& positions,
                const std::vector<std::int32_t>& values) {
  array.write({Index::list(positions)}, std::span(values));
}

TEST_CASE("repeats that match a chunk's count and bounds do not drop its other elements") {
  for (const Shape& shards : {Shape{}, Shape{4}, Shape{8}}) {
    const Array array = counting_array(memory_store(), shards);
    write_list(array, {0, 3, 0, -13}, {1, 2, 3, 4});
    const Numbers found = numbers_in(array);
    CHECK(Numbers(found.begin(), found.begin() + 5) == Numbers{3, 101, 102, 4, 104});
  }
}

TEST_CASE("a list reads and puts each chunk once, and reads none that it replaces") {
  const auto store = std::make_shared<testing::WatchedStore>();
  const Array array = counting_array(store);
  store->opens = store->puts = 0;
  write_list(array, {13, 3, 1, 12, 0, 2, 3, 13}, {1, 2, 3, 4, 5, 6, 7, 8});
  CHECK(store->opens == 1);
  CHECK(store->puts == 2);

  write_list(array, {2, 0, 1, 3, 1}, {0, 0, 9, 0, 0});
  CHECK(!array.read_encoded_chunk(ChunkIndex{0}));
}

TEST_CASE("a list decodes only the inner chunks that it changes in part") {
  const auto store = std::make_shared<testing::WatchedStore>();
  const Context context(ContextOptions{});
  const Array array = counting_array(store, {16}, context);
  store->opens = store->puts = 0;
  const std::uint64_t before = context.statistics().bytes_decoded;
  write_list(array, {15, 0, 1, 2, 3, 13}, {1, 2, 3, 4, 5, 6});
  CHECK(context.statistics().bytes_decoded - before == 16);
  CHECK(store->opens == 1);
  CHECK(store->puts == 1);
}

TEST_CASE("a list that is refused writes nothing") {
  const auto store = std::make_shared<testing::WatchedStore>();
  const Array array = counting_array(store);
  store->puts = 0;
  CHECK_ERROR(write_list(array, {0, 16}, {1, 2}), Errc::invalid_argument, "16");
  const Numbers wide{1, std::int64_t{1} << 40};
  CHECK_ERROR(array.write({Index::list({0, 9})}, std::span(wide), {.cast = Cast::exact}),
              Errc::out_of_range, "int32");
  CHECK(store->puts == 0);

  open_array(store, "", {.mode = Mode::read_write}).resize({8});
  CHECK_ERROR(write_list(array, {0, -1}, {1, 2}), Errc::conflict, "shape");
  CHECK(numbers_in(open_array(store, ""))[0] == 100);
}

TEST_CASE("writers of disjoint lists lose nothing within one chunk or shard") {
  for (const Shape& shards : {Shape{}, Shape{16}}) {
    const testing::TempDir folder;
    const Array array = counting_array(directory_store(folder.path()), shards);
    std::vector<std::thread> writers;
    writers.reserve(4);
    for (std::int32_t first = 0; first < 4; ++first) {
      writers.emplace_back([&, first] {
        const Array own = open_array(folder.path(), {.mode = Mode::read_write});
        for (const std::int32_t at : {first, first + 4})
          write_list(own, {at + 8, at, at + 8}, {-1, at, at + 8});
      });
    }
    for (std::thread& writer : writers) writer.join();
    Numbers expected(16);
    std::iota(expected.begin(), expected.end(), 0);
    CHECK(numbers_in(array) == expected);
  }
}

TEST_CASE("a list that is sorted in several rounds still puts each chunk once") {
  constexpr std::int64_t length = 1000;
  const auto store = std::make_shared<testing::WatchedStore>();
  const Array array = create_array(
      store, "", {.shape = {length}, .data_type = DataType::of<std::int32_t>(), .chunks = {128}});
  Numbers positions(most_sorted_entries + 1000);
  std::vector<std::int32_t> values(positions.size());
  Numbers expected(length);
  for (std::size_t i = 0; i < positions.size(); ++i) {
    positions[i] = static_cast<std::int64_t>(i) * 7919 % length;
    expected[static_cast<std::size_t>(positions[i])] = values[i] = static_cast<std::int32_t>(i);
  }
  write_list(array, positions, values);
  CHECK((numbers_in(array) == expected));
  CHECK(store->puts == 8);
}

}  // namespace
}  // namespace omnizarr::picked_writes
