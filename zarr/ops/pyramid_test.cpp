#include "omnizarr/pyramid.hpp"

#include <algorithm>
#include <cstddef>

#include "tests/support/testing.hpp"
#include "zarr/ops/pyramid/blocks.hpp"

namespace omnizarr::testing {
namespace {

BlockRequest request_for_volume(const Shape& shape, const Shape& factors, const Shape& chunks,
                                const Shape& source_chunks, std::uint64_t memory_bytes) {
  return {.levels = level_shapes(shape, factors, chunks, 0),
          .is_space = {true, true, true},
          .chunks = chunks,
          .source_chunks = source_chunks,
          .element_bytes = 2,
          .threads = 2,
          .memory_bytes = memory_bytes};
}

TEST_CASE("a pyramid's blocks hold whole shards, windows and finer blocks") {
  std::mt19937_64 random(19);
  const auto any_shape = [&](int most) {
    Shape shape(3);
    for (std::uint64_t& length : shape) length = static_cast<std::uint64_t>(pick(random, 1, most));
    return shape;
  };
  for (int round = 0; round < 60; ++round) {
    const BlockRequest request{request_for_volume(any_shape(3000), any_shape(3), any_shape(20),
                                                  any_shape(60), std::uint64_t{8} << 20)};
    const BlockPlan plan = plan_blocks(request);
    bool holds = plan.memory_bytes <= static_cast<double>(request.memory_bytes);
    for (std::size_t number = 0; number < plan.levels.size(); ++number) {
      for (std::size_t axis = 0; axis < 3; ++axis) {
        const std::uint64_t block = plan.levels[number].block[axis];
        if (block == request.levels[number].shape[axis]) continue;
        holds &= block % plan.levels[number].shards[axis] == 0;
        if (number + 1 < plan.levels.size())
          holds &= block % request.levels[number + 1].factors[axis] == 0;
        if (number > 0)
          holds &=
              block * request.levels[number].factors[axis] % plan.levels[number - 1].block[axis] ==
              0;
      }
    }
    CHECK_MESSAGE(holds, round);
  }
}

TEST_CASE("a pyramid reads each chunk of a 1 GiB volume once within 256 MiB") {
  for (const Shape& source_chunks :
       {Shape{1, 1024, 1024}, Shape{64, 64, 64}, Shape{128, 128, 128}}) {
    const BlockPlan plan = plan_blocks(request_for_volume(
        {512, 1024, 1024}, {2, 2, 2}, {64, 64, 64}, source_chunks, std::uint64_t{256} << 20));
    CHECK(plan.reads_per_chunk == 1);
    CHECK(plan.levels.size() == 5);
  }
}

TEST_CASE("a pyramid that is stopped leaves nothing, and a finished one opens as an image") {
  const TempDir folder;
  const Array source = create_array(
      folder / "source",
      {.shape = {64, 64}, .data_type = DataType::of<int>(), .chunks = {8, 8}, .fill_value = 7});
  std::stop_source stopper;
  PyramidOptions options{.pixel_size = {0.5, 0.5}, .chunks = {8, 8}, .memory_bytes = 8 << 10};
  options.context = Context({.threads = 1});
  options.progress = [&](std::uint64_t, std::uint64_t) { stopper.request_stop(); };
  options.stop = stopper.get_token();
  CHECK_ERROR(build_pyramid(source, folder / "image", options), Errc::cancelled, "");
  CHECK(!file_exists(folder / "image"));

  std::vector<std::uint64_t> steps;
  options.progress = [&](std::uint64_t done, std::uint64_t) { steps.push_back(done); };
  options.stop = {};
  CHECK(build_pyramid(source, folder / "image", options).warnings.empty());
  CHECK(steps.size() > 1);
  CHECK(steps.back() == 64 * 64 * sizeof(int));
  const OmeImage image = open_ome_image(folder / "image");
  const NdArray<int> level = image.open_level(image.level_for(2)).read<int>();
  CHECK(level.shape() == Shape{16, 16});
  CHECK(std::ranges::count(level, 7) == 16 * 16);
}

}  // namespace
}  // namespace omnizarr::testing
