#include <limits>
#include <string>
#include <vector>

#include "omnizarr/ome.hpp"
#include "tests/support/testing.hpp"

namespace omnizarr::testing {
namespace {

Group group_with_ome(const std::string& members) {
  const Group group = create_group(memory_store(), "");
  group.update_attributes_text(R"({"ome": {)" + members + "}}");
  return group;
}

Group group_with_three_levels() {
  return group_with_ome(R"("version": "0.5", "multiscales": [{"name": "volume",
    "axes": [{"name": "z", "type": "space"}, {"name": "y", "type": "space", "unit": "nanometer"},
             {"name": "x", "type": "space"}],
    "datasets": [
      {"path": "./a", "coordinateTransformations": [{"type": "scale", "scale": [1, 1, 1]}]},
      {"path": "b", "coordinateTransformations": [{"type": "scale", "scale": [1, 3, 3]},
                                                  {"type": "translation", "translation": [0, 1, 1]}]},
      {"path": "c", "coordinateTransformations": [{"type": "scale", "scale": [2, 6, 6]}]}],
    "coordinateTransformations": [{"type": "scale", "scale": [5, 0.1, 0.1]},
                                  {"type": "translation", "translation": [7, 0, 0]}]}])");
}

TEST_CASE("an OME-Zarr level includes the transformations of its image") {
  const OmeImage image(group_with_three_levels(), "volume");
  CHECK(image.info().version == "0.5");
  CHECK(image.info().axes[1].unit == "nanometer");
  CHECK(image.info().levels[1].scale == std::vector<double>{5, 3 * 0.1, 3 * 0.1});
  CHECK(image.info().levels[1].translation == std::vector<double>{7, 0.1, 0.1});
}

TEST_CASE("the OME-Zarr level for a scale is the coarsest that is fine enough") {
  const OmeImage image(group_with_three_levels());
  CHECK(image.level_for(0.01) == 0);
  CHECK(image.level_for(0.29) == 0);
  CHECK(image.level_for(0.3) == 1);  // The stored product is a little more than 0.3.
  CHECK(image.level_for(100) == 2);
  constexpr double any = std::numeric_limits<double>::infinity();
  CHECK(image.level_for_each_axis({5, any, any}) == 1);
  CHECK_ERROR(image.level_for_each_axis({5}), Errc::invalid_argument, "each of the 3 axes");
}

TEST_CASE("an OME-Zarr level must have its image's rank") {
  const OmeImage image(group_with_three_levels());
  image.group().create_array("a", {.shape = {2, 6, 6}, .data_type = DataType::of<float>()});
  image.group().create_array("b", {.shape = {2, 2}, .data_type = DataType::of<float>()});
  CHECK(image.open_level(0).shape() == Shape{2, 6, 6});
  CHECK_ERROR(image.open_level(1), Errc::invalid_metadata, "rank 2");
  CHECK_ERROR(image.open_level(3), Errc::invalid_argument, "expected 0 to 2");
}

TEST_CASE("what is not an OME-Zarr image of a known version is refused") {
  CHECK_ERROR(OmeImage(group_with_three_levels(), "other"), Errc::invalid_argument, "\"other\"");
  CHECK_ERROR(OmeImage(group_with_ome(R"("version": "0.6")")), Errc::unsupported, "OME-Zarr 0.6");
  CHECK_ERROR(OmeImage(group_with_ome(R"("version": "0.5", "labels": [])")), Errc::invalid_argument,
              "holds some");
  CHECK_ERROR(OmeImage(group_with_ome(R"("version": "0.5", "multiscales": [{}])")),
              Errc::invalid_metadata, "/attributes/ome/multiscales/0/axes");
}

}  // namespace
}  // namespace omnizarr::testing
