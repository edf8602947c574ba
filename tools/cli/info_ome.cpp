#include "tools/cli/info_ome.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <string_view>
#include <vector>

#include "core/dims.hpp"
#include "core/json.hpp"
#include "core/json_text.hpp"
#include "core/text.hpp"
#include "tools/cli/console.hpp"

namespace omnizarr::cli {
namespace {

std::optional<Shape> shape_of_level(const NodeInfo& group, const OmeLevel& level) {
  const NodeInfo* node = &group;
  for (const std::string_view name : split(level.path, '/')) {
    const auto found = std::ranges::find(node->children, name, &NodeInfo::name);
    if (found == node->children.end()) return std::nullopt;
    node = &*found;
  }
  return node->array ? node->array->shape : std::nullopt;
}

std::string ome_axis_text(const OmeAxis& axis) {
  const std::string details =
      axis.type + (axis.type.empty() || axis.unit.empty() ? "" : ", ") + axis.unit;
  return details.empty() ? axis.name : axis.name + " (" + details + ")";
}

void print_ome_image(const NodeInfo& group, const OmeImageInfo& image) {
  const auto row = [](const std::string& label, const std::string& value) {
    print(printable(fmt::format("  {:<9} {}", label, value)) + "\n");
  };
  print(fmt::format("\n{}: OME-Zarr {} image{}\n", printable(group.path), image.version,
                    image.name.empty() ? "" : printable(" \"" + image.name + "\"")));
  std::vector<std::string> axes(image.axes.size());
  std::ranges::transform(image.axes, axes.begin(), ome_axis_text);
  row("axes", fmt::format("{}", fmt::join(axes, ", ")));
  for (const OmeLevel& level : image.levels) {
    const std::optional<Shape> shape = shape_of_level(group, level);
    std::string text =
        fmt::format("{}  pixel size [{:.6g}]", shape ? to_string(*shape) : "not found",
                    fmt::join(level.scale, ", "));
    if (std::ranges::any_of(level.translation, [](double offset) { return offset != 0; }))
      text += fmt::format("  translation [{:.6g}]", fmt::join(level.translation, ", "));
    row("level " + level.path, text);
  }
}

std::string json_string_or_null(const std::string& text) {
  return text.empty() ? "null" : quote_json(text);
}

/// The product of two scales may have overflowed.
std::string json_numbers(const std::vector<double>& numbers) {
  std::vector<std::string> items(numbers.size());
  std::ranges::transform(numbers, items.begin(), [](double number) {
    return std::isfinite(number) ? fmt::format("{}", number) : "null";
  });
  return list_text(items);
}

std::string ome_image_json(const NodeInfo& group, const OmeImageInfo& image, int depth) {
  std::vector<std::string> axes(image.axes.size());
  std::ranges::transform(image.axes, axes.begin(), [](const OmeAxis& axis) {
    return ObjectText()
        .add("name", quote_json(axis.name))
        .add("type", json_string_or_null(axis.type))
        .add("unit", json_string_or_null(axis.unit))
        .line();
  });
  std::vector<std::string> levels(image.levels.size());
  std::ranges::transform(image.levels, levels.begin(), [&](const OmeLevel& level) {
    const std::optional<Shape> shape = shape_of_level(group, level);
    return ObjectText()
        .add("path", quote_json(level.path))
        .add("shape", shape ? to_string(*shape) : "null")
        .add("scale", json_numbers(level.scale))
        .add("translation", json_numbers(level.translation))
        .line();
  });
  return ObjectText()
      .add("version", quote_json(image.version))
      .add("name", json_string_or_null(image.name))
      .add("axes", list_text(axes))
      .add("levels", list_text(levels))
      .text(depth);
}

}  // namespace

void print_ome_images(const NodeInfo& node) {
  for (const OmeImageInfo& image : node.ome_images) print_ome_image(node, image);
  for (const NodeInfo& child : node.children) print_ome_images(child);
}

std::string ome_images_json(const NodeInfo& node, int depth) {
  std::vector<std::string> items(node.ome_images.size());
  std::ranges::transform(node.ome_images, items.begin(), [&](const OmeImageInfo& image) {
    return ome_image_json(node, image, depth);
  });
  return list_text(items);
}

}  // namespace omnizarr::cli
