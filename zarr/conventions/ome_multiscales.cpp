// The member "multiscales": the axes of an image, its levels, and their transformations.
#include <algorithm>
#include <cmath>
#include <cstddef>
#include <utility>

#include "core/error.hpp"
#include "zarr/conventions/ome_reader.hpp"

namespace omnizarr {
namespace {

constexpr std::string_view transformations_member = "coordinateTransformations";

class MultiscaleReader {
 public:
  MultiscaleReader(const OmeReader& reader, OmeMultiscale& image)
      : reader_(reader), image_(image) {}

  void read(const JsonCursor& entry) {
    image_.pointer = entry.pointer();
    image_.info.version = ome_version_name(reader_.version());
    reader_.check_version(entry);
    reader_.check_strings(entry, {"name"});
    if (entry["name"].is_string()) image_.info.name = entry["name"].string();
    essential([&] { read_axes(entry["axes"]); });
    essential([&] { read_datasets(entry["datasets"]); });
    const JsonCursor shared = entry[transformations_member];
    if (shared.exists()) essential([&] { transform(shared, image_.info.levels); });
  }

 private:
  /// Attempts a step without which the image cannot be understood.
  void essential(FunctionRef<void()> step) {
    std::optional<Error> error = reader_.attempt(step);
    if (!image_.obstacle) image_.obstacle = std::move(error);
  }

  void read_axes(const JsonCursor& list) {
    std::vector<OmeAxis> axes;
    std::set<std::string> names;
    const std::vector<JsonCursor> items = list.items();
    if (items.empty()) list.expected("2 to 5 axes");
    for (const JsonCursor& item : items) {
      OmeReader::require_object(item);
      OmeAxis axis{item["name"].string()};
      reader_.check_unique(item["name"], names);
      if (!item["type"].is_null()) reader_.check_strings(item, {"type"});
      if (item["type"].is_string()) axis.type = item["type"].string();
      if (!item["unit"].is_null() || axis.type == "space") reader_.check_strings(item, {"unit"});
      if (item["unit"].is_string()) axis.unit = item["unit"].string();
      axes.push_back(std::move(axis));
    }
    if (const std::string fault = ome_axes_fault(axes); !fault.empty()) reader_.fault(list, fault);
    image_.info.axes = std::move(axes);
  }

  void read_datasets(const JsonCursor& list) {
    const std::vector<JsonCursor> items = list.items();
    if (items.empty()) list.expected("at least one level");
    std::set<std::string> paths;
    for (const JsonCursor& item : items) essential([&] { read_dataset(item, paths); });
  }

  void read_dataset(const JsonCursor& dataset, std::set<std::string>& paths) {
    OmeReader::require_object(dataset);
    const OmeLink link = OmeReader::link(dataset["path"]);
    image_.links.push_back(link);
    if (link.path.empty() && !image_.obstacle)
      image_.obstacle = dataset["path"].error("the path does not lead below the group");
    reader_.check_unique(dataset["path"], paths);
    OmeLevel& level = image_.info.levels.emplace_back(OmeLevel{link.path});
    const std::size_t rank = image_.info.axes.size();
    std::vector<OmeLevel> placed{
        {link.path, std::vector<double>(rank, 1), std::vector<double>(rank, 0)}};
    transform(dataset[transformations_member], placed);
    level = std::move(placed.front());
  }

  /// Applies a list of transformations to each of `levels`.
  void transform(const JsonCursor& list, std::vector<OmeLevel>& levels) {
    int scales = 0;
    int translations = 0;
    for (const JsonCursor& step : list.items()) {
      OmeReader::require_object(step);
      const JsonCursor type = step["type"];
      const bool is_scale = type.is("scale");
      if (type.is("identity")) {
        reader_.fault(type, R"(found "identity", expected "scale" or "translation")");
        continue;
      }
      if (!is_scale && !type.is("translation")) type.expected(R"("scale" or "translation")");
      if (++(is_scale ? scales : translations) > 1) {
        reader_.fault(step, "found a second " + type.string());
      } else if (is_scale && translations != 0) {
        reader_.fault(step, "the scale must come before the translation");
      }
      const std::vector<double> numbers = vector_of(step, type.string());
      for (OmeLevel& level : levels) apply(numbers, is_scale, level);
    }
    if (scales == 0) list.refuse("found no transformation of the type \"scale\"");
  }

  static void apply(const std::vector<double>& numbers, bool is_scale, OmeLevel& level) {
    if (numbers.size() != level.scale.size()) {
      level.scale.clear();
      level.translation.clear();
    }
    for (std::size_t axis = 0; axis < level.scale.size(); ++axis) {
      double& offset = level.translation[axis];
      offset = is_scale ? offset * numbers[axis] : offset + numbers[axis];
      if (is_scale) level.scale[axis] *= numbers[axis];
    }
  }

  /// Returns no numbers if they are stored elsewhere, which the spec's prose allows.
  std::vector<double> vector_of(const JsonCursor& step, const std::string& name) {
    const JsonCursor list = step[name];
    if (!list.exists() && step["path"].is_string()) {
      if (!image_.obstacle)
        image_.obstacle = step.error("a " + name + " at a path is not read", Errc::unsupported);
      return {};
    }
    std::vector<double> numbers;
    for (const JsonCursor& item : list.items()) {
      numbers.push_back(static_cast<double>(item.number()));
      if (!std::isfinite(numbers.back())) item.expected("a finite number");
    }
    const std::size_t rank = image_.info.axes.size();
    if (rank != 0 && numbers.size() != rank)
      list.expected(fmt::format("a number for each of the {} axes", rank));
    return numbers;
  }

  const OmeReader& reader_;
  OmeMultiscale& image_;
};

}  // namespace

std::string ome_axes_fault(const std::vector<OmeAxis>& axes) {
  // The axes must be in the order of these kinds.
  enum AxisKind { time_axis, channel_or_custom_axis, space_axis };
  std::vector<AxisKind> kinds(axes.size());
  std::ranges::transform(axes, kinds.begin(), [](const OmeAxis& axis) {
    return axis.type == "time"    ? time_axis
           : axis.type == "space" ? space_axis
                                  : channel_or_custom_axis;
  });
  if (axes.size() < 2 || axes.size() > 5)
    return fmt::format("the number of axes is {}, expected 2 to 5", axes.size());
  if (const auto count = std::ranges::count(kinds, space_axis); count < 2 || count > 3)
    return fmt::format("the number of axes of the type \"space\" is {}, expected 2 or 3", count);
  if (std::ranges::count(kinds, time_axis) > 1) return "found more than one axis of time";
  if (std::ranges::count(kinds, channel_or_custom_axis) > 1)
    return "found more than one axis whose type is \"channel\", custom or missing";
  if (!std::ranges::is_sorted(kinds))
    return "the axes must be in the order time, channel or custom, space";
  return "";
}

void read_ome_multiscales(const OmeReader& reader, const JsonCursor& multiscales, OmeGroup& group) {
  std::vector<OmeMultiscale>& images = group.images.emplace();
  std::set<std::string> seen;
  reader.for_each_object(multiscales, OmeReader::Length::at_least_one,
                         [&](const JsonCursor& entry) {
                           reader.check_unique(entry, seen);
                           MultiscaleReader(reader, images.emplace_back()).read(entry);
                         });
}

}  // namespace omnizarr
