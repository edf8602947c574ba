#include <algorithm>
#include <cstdint>
#include <numeric>
#include <random>
#include <vector>

#include "omnizarr/omnizarr.hpp"
#include "tests/support/testing.hpp"

namespace omnizarr {
namespace {

Array numbered_for_masks(const Shape& shape) {
  const Array array = create_array(
      memory_store(), "",
      {.shape = shape, .data_type = DataType::of<int>(), .chunks = Shape(shape.size(), 2)});
  NdArray<int> values(shape);
  std::iota(values.begin(), values.end(), 0);
  array.write({}, values);
  return array;
}

TEST_CASE("a mask of the first axes selects what NumPy's a[mask] does") {
  std::mt19937_64 random(15);
  for (int round = 0; round < 60; ++round) {
    Shape shape(static_cast<std::size_t>(testing::pick(random, 1, 4)));
    for (std::uint64_t& length : shape)
      length = static_cast<std::uint64_t>(testing::pick(random, round % 10 == 0 ? 0 : 1, 5));
    const auto split = shape.begin() + testing::pick(random, 1, std::ssize(shape));
    NdArray<bool> mask(Shape(shape.begin(), split));
    Shape selected(split, shape.end());
    const auto row = static_cast<int>(element_count(selected));
    std::vector<int> expected;
    for (std::size_t i = 0; i < mask.size(); ++i) {
      mask[i] = random() % 3 == 0;
      for (int k = 0; mask[i] && k < row; ++k) expected.push_back(static_cast<int>(i) * row + k);
    }
    selected.insert(selected.begin(), static_cast<std::uint64_t>(std::ranges::count(mask, true)));

    const Array array = numbered_for_masks(shape);
    const Selection selection = array.mask_selection(mask);
    NdArray<int> values = array.read<int>(selection);
    CHECK(values.shape() == selected);
    CHECK(std::ranges::equal(values, expected));

    std::ranges::fill(values, -1);
    array.write(selection, values);
    std::vector<int> changed(array.size());
    std::iota(changed.begin(), changed.end(), 0);
    for (const int position : expected) changed[static_cast<std::size_t>(position)] = -1;
    CHECK(std::ranges::equal(array.read<int>(), changed));
  }
}

TEST_CASE("a mask may be strided, and must suit the array") {
  const Array array = numbered_for_masks({2, 3});
  const bool flags[] = {false, true, true, false, false, true};
  const DataType type = DataType::of<bool>();
  const auto read = [&](const ConstArrayView& mask) {
    const NdArray<int> values = array.read<int>(array.mask_selection(mask));
    return std::vector<int>(values.begin(), values.end());
  };
  CHECK(read({flags, type, {2, 3}, {1, 2}}) == std::vector{1, 3, 5});
  CHECK(read({flags + 5, type, {2, 3}, {-3, -1}}) == std::vector{0, 3, 4});
  for (const Shape& shape : {Shape{}, Shape{6}, Shape{3, 2}, Shape{2, 3, 1}})
    CHECK_ERROR(read({flags, type, shape}), Errc::invalid_argument, "[2, 3]");
  CHECK_ERROR(read({flags, DataType::of<std::uint8_t>(), {2, 3}}), Errc::invalid_argument, "uint8");
  CHECK_ERROR(read({nullptr, type, {2, 3}}), Errc::invalid_argument, "null");
}

}  // namespace
}  // namespace omnizarr
