#include "omnizarr/advise.hpp"

#include "tests/support/testing.hpp"

namespace omnizarr {
namespace {

using enum AccessPattern::Kind;

const Shape movie{1000, 512, 512};

ChunkLayout advised(const Shape& shape, const AdviceOptions& options) {
  return advise(shape, DataType::of<float>(), options).advised;
}

Array planned(Shape shape, Shape chunks = {}, Shape shards = {}) {
  return create_array(memory_store(), "",
                      {.shape = std::move(shape),
                       .data_type = DataType::of<float>(),
                       .chunks = std::move(chunks),
                       .shards = std::move(shards)});
}

TEST_CASE("advise: chunks follow the way of reading") {
  const ChunkLayout frames = advised(movie, {.pattern = {sequential, 0}});
  CHECK(frames.chunks == Shape{1, 512, 512});
  CHECK(frames.read_amplification == 1);
  CHECK(frames.files == 1000);
  CHECK(advised(movie, {.pattern = {sequential, 2}}).chunks[2] == 1);
  CHECK(advised(movie, {.pattern = {sparse, 0}}).chunks == Shape{1, 128, 128});
  CHECK(advised(movie, {.pattern = {sliding_window, 0}}).read_amplification < 1.1);
  CHECK(advised({4096, 4096}, {.pattern = {block}}).chunks == Shape{512, 512});
  CHECK(advised({4096, 4096}, {.pattern = {AccessPattern::Kind::random}}).chunks ==
        Shape{128, 128});
  CHECK(advised(movie, {.whole_axes = {0}}).chunks == Shape{1000, 16, 16});
  CHECK(advised(movie, {.target_bytes = 8, .whole_axes = {1}}).chunks == Shape{1, 512, 1});
  CHECK(advised(movie, {.selections = {{all, 5, 9}}}).chunks == Shape{1000, 16, 16});
  const ChunkLayout tiles = advised(
      {6000, 6000},
      {.selections = {{range(0, 300), range(600, 1200)}, {range(900, 1200), range(0, 600)}}});
  CHECK(tiles.chunks == Shape{300, 600});
  CHECK(tiles.read_amplification == 1);
}

TEST_CASE("advise: shards bring the files within bounds") {
  const ChunkLayout layout = advised(movie, {.pattern = {sequential, 0}, .max_files = 100});
  CHECK(layout.shards == Shape{16, 512, 512});
  CHECK(layout.files == 63);
}

TEST_CASE("advise: an array is judged by its recorded reads") {
  const Array array = planned({64, 32, 32}, {1, 32, 32}, {8, 32, 32});
  for (int i = 0; i < 5; ++i) array.read<float>({all, i, 2 * i});
  CHECK(recent_selections(array).size() == 5);
  const Advice advice = advise(array, {.target_bytes = 1024});
  CHECK(advice.current->read_amplification == 1024);
  CHECK(advice.current->files == 8);
  CHECK(advice.advised.chunks == Shape{64, 2, 2});
  CHECK(advice.advised.read_amplification == 4);
  CHECK(advice.advised.files == 256);
}

TEST_CASE("advise: create_array takes the default advice") {
  for (const Shape& shape :
       {movie, Shape{}, Shape{7}, Shape{0, 100}, Shape{1ULL << 62, 1ULL << 62}})
    CHECK(planned(shape).chunks() == advised(shape, {}).chunks);
  CHECK(planned({0, 100}).chunks() == Shape{2048, 100});
  CHECK(planned({5000, 5000}, {}, {2187, 2187}).chunks() == Shape{243, 729});
}

TEST_CASE("advise: any advice can be created, and keeps to its target") {
  std::mt19937_64 generator(6);
  const auto pick = [&](std::int64_t least, std::int64_t most) {
    return testing::pick(generator, least, most);
  };
  for (int round = 0; round < 200; ++round) {
    Shape shape(static_cast<std::size_t>(pick(1, 4)));
    Selection selection;
    for (std::uint64_t& length : shape) {
      length = static_cast<std::uint64_t>(pick(0, std::int64_t{1} << pick(1, 14)));
      selection.push_back(range(pick(0, 9), pick(5, 900), pick(1, 3)));
    }
    AdviceOptions options{.target_bytes = static_cast<std::uint64_t>(pick(4, 1 << 22))};
    options.pattern = {static_cast<AccessPattern::Kind>(pick(0, 5)), shape.size() - 1};
    if (options.pattern.kind == unknown) options.selections = {selection};
    const ChunkLayout layout = advised(shape, options);
    CHECK(element_count(layout.chunks) * 4 <= options.target_bytes);
    CHECK(layout.read_amplification >= 1);
    CHECK(element_count(planned(shape, layout.chunks, layout.shards).grid_shape()) == layout.files);
  }
}

TEST_CASE("advise: wrong options are refused") {
  CHECK_ERROR(advised(movie, {.whole_axes = {3}}), Errc::invalid_argument, "no axis 3");
  CHECK_ERROR(advised({}, {.pattern = {sequential}}), Errc::invalid_argument, "no axis 0");
  CHECK_ERROR(advised(movie, {.pattern = {block}, .whole_axes = {0}}), Errc::invalid_argument,
              "only one of");
  CHECK_ERROR(advised(movie, {.selections = {{1000}}}), Errc::invalid_argument, "outside axis 0");
}

}  // namespace
}  // namespace omnizarr
