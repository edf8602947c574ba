#include "omnizarr/xtensor.hpp"

#if __has_include(<xtensor/views/xview.hpp>)
#include <xtensor/views/xview.hpp>
#else
#include <xtensor/xview.hpp>
#endif

#include "tests/support/testing.hpp"

namespace omnizarr {
namespace {

TEST_CASE("xtensor containers, views and expressions go in and out") {
  const Array array = create_array(
      memory_store(), "", {.shape = {2, 3}, .data_type = DataType::of<int>(), .chunks = {2, 2}});
  const xt::xarray<int, xt::layout_type::column_major> columns{{1, 2, 3}, {4, 5, 6}};
  write_xtensor(array, {}, columns);
  CHECK(array.read<int>()[1] == 2);

  write_xtensor(array, {1}, xt::view(columns, 0) * 10);
  write_xtensor(array, {all, 0}, xt::view(columns, xt::all(), 2));
  CHECK((read_xtensor<int>(array) == xt::xarray<int>{{3, 2, 3}, {6, 20, 30}}));

  xt::xarray<int> wide{{0, 0, 0, 0}, {0, 0, 0, 0}};
  read_into_xtensor(array, {all, range(1, 3)}, xt::view(wide, xt::all(), xt::range(1, 4, 2)));
  CHECK((wide == xt::xarray<int>{{0, 2, 0, 3}, {0, 20, 0, 30}}));
}

}  // namespace
}  // namespace omnizarr
