#include "core/copy.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "omnizarr/bytes.hpp"
#include "tests/support/testing.hpp"

namespace omnizarr {
namespace {

using testing::pick;

/// A view of `memory` with its axes in any order, some reversed, and some with gaps.
View random_view(std::mt19937_64& random, const Dims& shape, std::size_t size,
                 std::vector<std::byte>& memory) {
  Dims order = identity_permutation(shape.size());
  for (std::size_t i = 1; i < order.size() && random() % 2 == 0; ++i)
    std::swap(order[i], order[random() % (i + 1)]);
  Dims strides(shape.size(), 0);
  auto stride = static_cast<std::int64_t>(size);
  std::int64_t first = 0;
  for (const std::int64_t position : reversed(order)) {
    const auto axis = static_cast<std::size_t>(position);
    if (random() % 5 == 0) stride *= 2;
    strides[axis] = random() % 5 == 0 ? -stride : stride;
    if (strides[axis] < 0) first += stride * (shape[axis] - 1);
    stride *= shape[axis];
  }
  memory.resize(static_cast<std::size_t>(stride));
  for (std::byte& byte : memory) byte = static_cast<std::byte>(random());
  return {memory.data() + first, shape, strides};
}

TEST_CASE("a box is copied into a large volume, whether or not its rows are whole cache lines") {
  const Dims volume{3, 1024, 2048};
  const Buffer memory(static_cast<std::size_t>(product(volume)));
  std::mt19937_64 random(5);
  for (const auto& [left, width] : {std::pair{64, 128}, {0, 512}, {8, 128}, {64, 136}}) {
    INFO("left ", left, ", width ", width);
    const Dims box{2, 260, width};
    std::vector<std::byte> source(static_cast<std::size_t>(product(box)));
    for (std::byte& byte : source) byte = static_cast<std::byte>(random());
    std::vector<std::byte> expected(memory.size());
    std::memset(memory.data(), 0, memory.size());
    for (std::int64_t row = 0; row < box[0] * box[1]; ++row) {
      std::memcpy(&expected[((1 + row / 260) * 1024 + 7 + row % 260) * 2048 + left],
                  &source[row * width], width);
    }
    copy_elements(ConstView::packed(source.data(), box, 1),
                  View::packed(memory.data(), volume, 1).box({1, 7, left}, box), 1);
    CHECK(std::memcmp(memory.data(), expected.data(), expected.size()) == 0);
  }
}

TEST_CASE("a strided copy moves exactly the elements, whatever the layouts") {
  std::mt19937_64 random(3);
  for (int round = 0; round < 600; ++round) {
    INFO("round ", round);
    Dims shape(random() % 4, 0);
    for (std::int64_t& length : shape) length = random() % 6 == 0 ? 16 : pick(random, 1, 9);
    const std::size_t size = std::vector<std::size_t>{1, 2, 3, 4, 8, 16}[random() % 6];
    const std::size_t swap =
        size % 2 == 0 && random() % 3 == 0 ? std::min<std::size_t>(size, 8) : 0;
    std::vector<std::byte> source;
    std::vector<std::byte> found;
    View from = random_view(random, shape, size, source);
    if (round % 7 == 0) from = View::repeated(from.data, shape);
    const View to = random_view(random, shape, size, found);

    std::vector<std::byte> expected = found;
    for (std::int64_t i = 0; i < product(shape); ++i) {
      const std::byte* element = from.box(unravel(i, shape), shape).data;
      std::byte* place = expected.data() + (to.box(unravel(i, shape), shape).data - found.data());
      for (std::size_t at = 0; at < size; ++at)
        place[at] = element[swap == 0 ? at : at ^ (swap - 1)];
    }
    copy_elements(from.as_const(), to, size, swap);
    REQUIRE((found == expected));

    if (round % 7 != 0 || swap != 0) continue;
    CHECK(all_equal(to.as_const(), from.data, size));
    to.box(unravel(pick(random, 0, product(shape) - 1), shape), shape).data[size - 1] ^=
        std::byte{1};
    CHECK(!all_equal(to.as_const(), from.data, size));
  }
}

}  // namespace
}  // namespace omnizarr
