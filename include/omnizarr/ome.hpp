#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "omnizarr/export.hpp"
#include "omnizarr/group.hpp"

namespace omnizarr {

/// An axis of an OME-Zarr image.
struct OmeAxis {
  std::string name{};
  std::string type{};  ///< "space", "time", "channel", a custom type, or "" if none is stated.
  std::string unit{};  ///< Such as "micrometer", or "" if none is stated.
};

/// One resolution of an image. The centre of the pixel at `index` lies at
/// `index * scale + translation` along each axis, in the axis's unit. Both lists have an entry for
/// each axis, and include the transformations that the image states for all its levels.
struct OmeLevel {
  std::string path{};  ///< The array's path within the image's group.
  std::vector<double> scale{};
  std::vector<double> translation{};
};

/// What a group's attributes say of one image.
struct OmeImageInfo {
  std::string version{};  ///< The version of OME-Zarr: "0.4" or "0.5".
  std::string name{};     ///< It is "" if the image has none.
  std::vector<OmeAxis> axes{};
  /// At least one level, in the stored order, which should be from the finest to the coarsest.
  std::vector<OmeLevel> levels{};
};

/// An OME-Zarr image. It may be copied, and any thread may call any const member.
class OMNIZARR_EXPORT OmeImage {
 public:
  /// Takes the image called `name` from the group's attributes, or the first image if `name` is "".
  /// Throws Errc::invalid_argument if the group has no such image, Errc::unsupported if the version
  /// is not 0.4 or 0.5, and Errc::invalid_metadata if the axes, paths or scales cannot be
  /// understood. Other departures from the spec are accepted; validate() reports them.
  explicit OmeImage(Group group, const std::string& name = {});

  const Group& group() const noexcept { return group_; }
  const OmeImageInfo& info() const noexcept { return info_; }

  /// Returns the number of the coarsest level whose pixels are no larger than `pixel_size` along
  /// the last two axes, in their units. If no level is that fine, it returns the finest. A pixel
  /// may be larger by one part in a million, since stored scales are often rounded.
  std::size_t level_for(double pixel_size) const;
  /// Works like level_for(), with a size for each axis. Give infinity for an axis that does not
  /// matter. Throws Errc::invalid_argument if the number of sizes is wrong, or one is NaN.
  std::size_t level_for_each_axis(const std::vector<double>& pixel_sizes) const;

  /// Opens a level's array. Throws Errc::invalid_argument if there is no level of that number, and
  /// Errc::invalid_metadata if the array's rank is not the number of axes.
  Array open_level(std::size_t level) const;

 private:
  Group group_;
  OmeImageInfo info_;
};

/// Opens the first image of the group at a path or URL.
OMNIZARR_EXPORT OmeImage open_ome_image(const std::string& path, const OpenOptions& options = {});

}  // namespace omnizarr
