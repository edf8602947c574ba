#include "zarr/ops/pyramid/levels.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <utility>

#include "core/error.hpp"
#include "core/json.hpp"
#include "core/json_text.hpp"

namespace omnizarr {
namespace {

std::string transformation_text(const std::string& type, const std::vector<double>& numbers) {
  std::vector<std::string> items(numbers.size());
  std::ranges::transform(numbers, items.begin(), [&](double number) {
    if (!std::isfinite(number)) fail(Errc::invalid_argument, "a level's {} is too large", type);
    // Some readers insist on floats.
    const std::string text = fmt::format("{}", number);
    return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
  });
  return ObjectText().add("type", quote_json(type)).add(type, list_text(items)).line();
}

std::string dataset_text(const OmeLevel& level) {
  return ObjectText()
      .add("path", quote_json(level.path))
      .add("coordinateTransformations",
           list_text({transformation_text("scale", level.scale),
                      transformation_text("translation", level.translation)}))
      .text(4);
}

std::string axis_object_text(const OmeAxis& axis) {
  ObjectText object;
  object.add("name", quote_json(axis.name));
  if (!axis.type.empty()) object.add("type", quote_json(axis.type));
  if (!axis.unit.empty()) object.add("unit", quote_json(axis.unit));
  return object.line();
}

}  // namespace

std::vector<LevelShape> level_shapes(const Shape& shape, const Shape& factors, const Shape& chunks,
                                     std::uint64_t count) {
  std::vector<LevelShape> levels{{shape, Shape(shape.size(), 1)}};
  while (levels.size() != count) {
    LevelShape next{levels.back().shape, Shape(shape.size(), 1)};
    bool is_wanted = false;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      std::uint64_t& length = next.shape[axis];
      if (factors[axis] == 1 || length <= 1) continue;
      is_wanted |= count != 0 || length > chunks[axis];
      next.factors[axis] = factors[axis];
      length = (length - 1) / factors[axis] + 1;
    }
    if (!is_wanted) break;
    levels.push_back(std::move(next));
  }
  return levels;
}

std::vector<OmeLevel> place_levels(const OmeLevel& first, const std::vector<LevelShape>& levels,
                                   Downsampling method) {
  std::vector<OmeLevel> placed(levels.size(), first);
  std::vector<double> spans(first.scale.size(), 1);  // In pixels of the first level.
  for (std::size_t number = 0; number < levels.size(); ++number) {
    OmeLevel& level = placed[number];
    level.path = std::to_string(number);
    for (std::size_t axis = 0; axis < spans.size(); ++axis) {
      spans[axis] *= static_cast<double>(levels[number].factors[axis]);
      level.scale[axis] *= spans[axis];
      // A pixel's centre is that of its window, unless the pixel is the window's first.
      if (method != Downsampling::nearest)
        level.translation[axis] += (spans[axis] - 1) / 2 * first.scale[axis];
    }
  }
  return placed;
}

std::string multiscales_text(const OmeImageInfo& image, Downsampling method) {
  std::vector<std::string> axes(image.axes.size());
  std::ranges::transform(image.axes, axes.begin(), axis_object_text);
  std::vector<std::string> datasets(image.levels.size());
  std::ranges::transform(image.levels, datasets.begin(), dataset_text);
  const char* const type = method == Downsampling::mean   ? "mean"
                           : method == Downsampling::mode ? "mode"
                                                          : "nearest";
  return list_text({ObjectText()
                        .add("name", quote_json(image.name))
                        .add("axes", list_text(axes))
                        .add("datasets", list_text(datasets))
                        .add("type", quote_json(type))
                        .add("metadata", R"({"method": "omnizarr pyramid"})")
                        .text(3)});
}

}  // namespace omnizarr
