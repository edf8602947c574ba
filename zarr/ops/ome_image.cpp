#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <utility>

#include "core/error.hpp"
#include "core/json.hpp"
#include "omnizarr/ome.hpp"
#include "zarr/conventions/ome_group.hpp"

namespace omnizarr {
namespace {

OmeImageInfo find_ome_image(const Group& group, const std::string& name) {
  const Format format = group.format();
  const OmeGroup ome = read_ome_group(group.attributes_text(), "", format);
  if (ome.identity.version == OmeVersion::other) {
    fail(Errc::unsupported, "found {}; only the versions 0.4 and 0.5 are read as images",
         ome.identity.description);
  }
  if (!ome.images) {
    fail(Errc::invalid_argument, "the group is not an OME-Zarr image{}",
         ome.wells || ome.fields || ome.labels || ome.is_collection ? ", but it holds some" : "");
  }
  if (ome.images->empty()) fail(Errc::invalid_metadata, "\"multiscales\" lists no image");
  const auto found = std::ranges::find_if(*ome.images, [&](const OmeMultiscale& image) {
    return name.empty() || image.info.name == name;
  });
  if (found == ome.images->end())
    fail(Errc::invalid_argument, "the group has no image called {}", quote_json(name));
  if (const std::optional<Error>& obstacle = found->obstacle) {
    throw Error(obstacle->code(), obstacle->cause(),
                group.path() + (format == Format::v2 ? "/.zattrs" : "/zarr.json"),
                (format == Format::v2 ? "" : "/attributes") + obstacle->pointer());
  }
  return found->info;
}

}  // namespace

OmeImage::OmeImage(Group group, const std::string& name)
    : group_(std::move(group)),
      info_(with_key(group_.path(), [&] { return find_ome_image(group_, name); })) {}

std::size_t OmeImage::level_for(double pixel_size) const {
  const std::size_t rank = info_.axes.size();
  std::vector<double> sizes(rank - std::min<std::size_t>(rank, 2),
                            std::numeric_limits<double>::infinity());
  sizes.resize(rank, pixel_size);
  return level_for_each_axis(sizes);
}

std::size_t OmeImage::level_for_each_axis(const std::vector<double>& pixel_sizes) const {
  constexpr double tolerance = 1e-6;
  if (pixel_sizes.size() != info_.axes.size() ||
      std::ranges::any_of(pixel_sizes, [](double size) { return std::isnan(size); })) {
    throw Error(Errc::invalid_argument,
                fmt::format("expected a pixel size other than NaN for each of the {} axes",
                            info_.axes.size()),
                group_.path());
  }
  // The levels may be out of order, so they are compared by the volume of their pixels.
  std::vector<double> volumes(info_.levels.size(), 1);
  std::optional<std::size_t> best;
  for (std::size_t level = 0; level < volumes.size(); ++level) {
    bool is_fine_enough = true;
    for (std::size_t axis = 0; axis < pixel_sizes.size(); ++axis) {
      const double size = std::fabs(info_.levels[level].scale[axis]);
      if (size != 0) volumes[level] *= size;
      is_fine_enough &= size <= pixel_sizes[axis] * (1 + tolerance);
    }
    if (is_fine_enough && (!best || volumes[level] > volumes[*best])) best = level;
  }
  return best.value_or(
      static_cast<std::size_t>(std::ranges::min_element(volumes) - volumes.begin()));
}

Array OmeImage::open_level(std::size_t level) const {
  if (level >= info_.levels.size()) {
    throw Error(Errc::invalid_argument,
                fmt::format("found the level {}, expected 0 to {}", level, info_.levels.size() - 1),
                group_.path());
  }
  Array array = group_.open_array(info_.levels[level].path);
  if (array.rank() != info_.axes.size()) {
    throw Error(Errc::invalid_metadata,
                fmt::format("the array has rank {}, but its image has {} axes", array.rank(),
                            info_.axes.size()),
                array.path());
  }
  return array;
}

OmeImage open_ome_image(const std::string& path, const OpenOptions& options) {
  return OmeImage(open_group(path, options));
}

}  // namespace omnizarr
