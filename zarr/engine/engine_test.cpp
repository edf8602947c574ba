// Seeded random arrays against a plain in-memory model.

#include "core/dims.hpp"
#include "omnizarr/omnizarr.hpp"
#include "tests/support/testing.hpp"
#include "tests/support/watched_store.hpp"
#include "zarr/engine/random_array_testing.hpp"
#include "zarr/engine/reader.hpp"
#include "zarr/handles/handles.hpp"

namespace omnizarr {
namespace {

using testing::pick;
using testing::random_metadata;
using Values = std::vector<std::int32_t>;

constexpr std::int32_t fill = -7;

/// The positions that a Python slice takes, found by walking.
std::vector<std::int64_t> positions_of(const Index& index, std::int64_t length) {
  const auto from_end = [&](std::int64_t bound) { return bound < 0 ? bound + length : bound; };
  if (index.kind == Index::Kind::position) return {from_end(*index.start)};
  const bool forwards = index.step > 0;
  std::int64_t at = from_end(index.start.value_or(forwards ? 0 : -1));
  at = forwards ? std::max<std::int64_t>(at, 0) : std::min(at, length - 1);
  std::vector<std::int64_t> positions;
  for (; at >= 0 && at < length; at += index.step) {
    if (index.stop && (forwards ? at >= from_end(*index.stop) : at <= from_end(*index.stop))) break;
    positions.push_back(at);
  }
  return positions;
}

struct Model {
  Dims shape;
  Values values = Values(static_cast<std::size_t>(product(shape)), fill);

  std::vector<std::size_t> offsets(const Selection& selection) const {
    std::vector<std::size_t> offsets{0};
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      const auto positions =
          positions_of(axis < selection.size() ? selection[axis] : all, shape[axis]);
      std::vector<std::size_t> longer;
      for (const std::size_t offset : offsets) {
        for (const std::int64_t position : positions)
          longer.push_back(offset * shape[axis] + position);
      }
      offsets = std::move(longer);
    }
    return offsets;
  }

  Values read(const Selection& selection) const {
    Values found;
    for (const std::size_t offset : offsets(selection)) found.push_back(values[offset]);
    return found;
  }

  void write(const Selection& selection, const Values& given) {
    auto next = given.begin();
    for (const std::size_t offset : offsets(selection)) values[offset] = *next++;
  }

  void resize(const Dims& lengths) {
    Selection common;
    for (std::size_t axis = 0; axis < shape.size(); ++axis)
      common.push_back(range(0, std::min(shape[axis], lengths[axis])));
    Model resized{lengths};
    resized.write(common, read(common));
    *this = resized;
  }
};

Selection random_selection(std::mt19937_64& random, const Dims& shape) {
  Selection selection;
  for (const std::int64_t length : shape) {
    const auto bound = [&] {
      return random() % 2 == 0 ? std::nullopt
                               : std::optional(pick(random, -length - 1, length + 1));
    };
    const std::int64_t step =
        (random() % 2 == 0 ? 1 : pick(random, 1, 5)) * (random() % 4 == 0 ? -1 : 1);
    const auto start = bound();
    selection.push_back(length > 0 && random() % 6 == 0 ? Index(pick(random, -length, length - 1))
                                                        : range(start, bound(), step));
  }
  return selection;
}

Values random_values(std::mt19937_64& random, std::size_t count) {
  Values values(count, fill);
  if (random() % 5 != 0)
    std::generate(values.begin(), values.end(),
                  [&] { return static_cast<std::int32_t>(random()); });
  return values;
}

Values read(const Array& array, const Selection& selection) {
  const NdArray<std::int32_t> found = array.read<std::int32_t>(selection);
  return {found.begin(), found.end()};
}

void change_at_random(std::mt19937_64& random, const Array& array, Model& model) {
  const std::int64_t action = pick(random, 0, 7);
  Dims shape = model.shape;
  if (action == 0) {
    for (std::int64_t& length : shape) length = pick(random, 0, 16);
    array.resize(to_shape(shape));
    model.resize(shape);
  } else if (action == 1 && !shape.empty()) {
    const std::size_t axis = random() % shape.size();
    Selection added(axis + 1);
    added[axis] = range(shape[axis], {});
    shape[axis] += pick(random, 0, 4);
    model.resize(shape);
    const Values values = random_values(random, model.offsets(added).size());
    shape[axis] -= *added[axis].start;
    array.append({values.data(), array.data_type(), to_shape(shape)}, axis);
    model.write(added, values);
  } else {
    const Selection selection = random_selection(random, shape);
    const Values values = random_values(random, model.offsets(selection).size());
    array.write(selection, std::span(values));
    model.write(selection, values);
  }
}

TEST_CASE("random writes, resizes and reads match a model") {
  for (std::uint64_t seed = 0; seed < 300; ++seed) {
    std::mt19937_64 random(seed);
    Dims shape(random() % 4, 0);
    for (std::int64_t& length : shape) length = pick(random, 0, 12);
    const std::string metadata = random_metadata(random, shape);
    INFO("seed ", seed, ": ", metadata);
    const auto store = memory_store();
    const Array array = create_array(store, "", {.metadata = metadata});
    Model model{shape};
    for (int step = 0; step < 8; ++step) {
      change_at_random(random, array, model);
      const Selection selection = random_selection(random, model.shape);
      REQUIRE((read(array, selection) == model.read(selection)));
    }
    REQUIRE((read(open_array(store, "", {.strict = true}), {}) == model.values));
  }
}

TEST_CASE("uncached, cached and prefetched reads match a model, and report all their progress") {
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    std::mt19937_64 random(seed);
    Dims shape(random() % 4, 0);
    for (std::int64_t& length : shape) length = pick(random, 1, 12);
    const std::string metadata = random_metadata(random, shape);
    INFO("seed ", seed, ": ", metadata);
    // A store with latency has the ranges of its shards merged.
    const auto store = std::make_shared<testing::WatchedStore>(seed % 2 == 0 ? 0 : 4);
    const Array uncached = create_array(store, "", {.metadata = metadata});
    const auto opened_in = [&](const Context& context) {
      return open_array(store, "", {.context = context});
    };
    const Array roomy = opened_in(Context({.threads = 2, .cache_bytes = 64 << 20}));
    const Array cramped = opened_in(Context({.threads = 2, .cache_bytes = 1024 * (1 + seed % 12)}));
    // With one thread, prefetch() loads the chunks before it returns.
    const Context single({.threads = 1, .cache_bytes = 64 << 20});
    const Array prefetched = opened_in(single);
    Model model{shape};
    for (int step = 0; step < 4; ++step) {
      const Selection written = random_selection(random, shape);
      const Values values = random_values(random, model.offsets(written).size());
      std::pair<std::uint64_t, std::uint64_t> last;
      const auto keep = [&](std::uint64_t done, std::uint64_t total) { last = {done, total}; };
      uncached.write(written, std::span(values), {.progress = keep});
      model.write(written, values);
      CHECK(last == std::pair<std::uint64_t, std::uint64_t>(4 * values.size(), 4 * values.size()));

      const Selection selection = step == 0 ? Selection() : random_selection(random, shape);
      const Values expected = model.read(selection);
      for (const Array& array : {uncached, roomy, roomy, cramped, cramped}) {
        Values found(expected.size());
        array.read_into(selection, std::span(found), {.progress = keep});
        REQUIRE((found == expected));
        CHECK(last == std::pair<std::uint64_t, std::uint64_t>(4 * found.size(), 4 * found.size()));
      }
      prefetched.prefetch(selection);
      REQUIRE((read(prefetched, selection) == expected));
      CHECK(single.statistics().misses == 0);
      CHECK(single.statistics().read_aheads == single.statistics().read_aheads_used);
      cramped.prefetch({});
    }
  }
}

TEST_CASE("a string sink can tell decoded strings from the fill value by their owner") {
  const DataType type = DataType::of<std::string>();
  const Array array =
      create_array(memory_store(), "", {.shape = {2}, .data_type = type, .chunks = {1}});
  const std::vector<std::string> text{"stored"};
  array.write({range(0, 1)}, std::span(text));
  std::vector<bool> has_owner;
  const StringSink sink = [&](const Block& block, const View&) {
    has_owner.push_back(block.owner != nullptr);
  };
  const auto state = Access::of(array).state();
  QuirkLog quirks(false, true);
  read_region(state->metadata, *state->chunks, Region::whole({2}),
              {View::repeated(nullptr, {2}), type, Cast::none, &sink}, {Scheduler(), quirks});
  CHECK(has_owner == std::vector{true, false});
}

TEST_CASE("parts of chunks that are large enough to be streamed match a model") {
  const std::vector<std::vector<std::string>> chains{
      {"none"},   {"bytes:endian=big"},           {"transpose"},
      {"zstd:1"}, {"zstd:level=1,checksum=true"}, {"zstd:1", "crc32c"},
      {"blosc"},  {"blosc:shuffle=bitshuffle"},   {"transpose", "blosc"}};
  std::mt19937_64 random(11);
  Model model{{42, 130, 130}};
  for (std::size_t i = 0; i < model.values.size(); ++i)
    model.values[i] = static_cast<std::int32_t>(i * 3 % 70001);
  for (const auto& codecs : chains) {
    for (const Shape& chunks : {Shape{40, 128, 128}, Shape{24, 64, 96}}) {
      INFO(codecs[0], " in ", to_string(chunks));
      const Array array = create_array(memory_store(), "",
                                       {.shape = to_shape(model.shape),
                                        .data_type = DataType::of<std::int32_t>(),
                                        .chunks = chunks,
                                        .codecs = codecs});
      array.write({}, std::span(model.values));
      CHECK((read(array, {}) == model.values));
      for (int round = 0; round < 6; ++round) {
        const Selection selection = random_selection(random, model.shape);
        CHECK((read(array, selection) == model.read(selection)));
      }
    }
  }
}

TEST_CASE("reading the start of a large chunk still finds a bad checksum or a missing end") {
  for (const std::uint64_t length : {100'000, 1'000'000}) {
    for (const std::string codec : {"zstd:checksum=true", "zstd", "gzip", "blosc", "crc32c"}) {
      INFO(codec, ", ", length);
      const Array array = create_array(memory_store(), "a",
                                       {.shape = {length},
                                        .data_type = DataType::of<std::int32_t>(),
                                        .chunks = {length},
                                        .codecs = {codec}});
      const Values values(length, 5);
      array.write({}, std::span(values));
      std::string stored(array.read_encoded_chunk({0})->text());
      if (codec == "zstd" || codec == "blosc") {
        stored.pop_back();
      } else {
        stored.back() ^= 1;
      }
      array.write_encoded_chunk({0}, Bytes(stored));
      CHECK_ERROR(read(array, {range(0, 4)}), Errc::corrupt_data, "a/c/0");
    }
  }
}

TEST_CASE("a large read of one layer of chunks fills every page of the output") {
  const Array array = create_array(memory_store(), "",
                                   {.shape = {4, 1100, 1000},
                                    .data_type = DataType::of<std::int32_t>(),
                                    .chunks = {4, 550, 500},
                                    .context = Context({.threads = 2})});
  const Values values(array.size(), -1);
  array.write({}, std::span(values));
  CHECK(read(array, {}) == values);
}

}  // namespace
}  // namespace omnizarr
