// What the attributes of one group say in OME-Zarr 0.4 or 0.5, and where they depart from the spec.
// The rules are those of the spec's JSON schemas, and what its prose says with MUST.
// https://ngff.openmicroscopy.org/0.4/ and https://ngff.openmicroscopy.org/0.5/
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "omnizarr/error.hpp"
#include "omnizarr/ome.hpp"
#include "zarr/conventions/ome_version.hpp"

namespace omnizarr {

/// The path of another node, as the attributes give it.
struct OmeLink {
  /// Normalized, or "" if the path does not lead to a node below the group.
  std::string path;
  std::string pointer;
};

struct OmeMultiscale {
  /// As much as can be read. It has no axes unless each has a name, and only the levels that have a
  /// path. A level whose transformations cannot be read has no scale.
  OmeImageInfo info{};
  std::string pointer{};
  /// One for each level.
  std::vector<OmeLink> links{};
  /// The first reason why `info` is incomplete. Its pointer is within the attributes.
  std::optional<Error> obstacle{};
};

/// A field of view in a well.
struct OmeField {
  OmeLink image;
  std::optional<double> acquisition{};
  std::string acquisition_pointer{};
};

/// Unless the version is known, only `identity` is filled in.
struct OmeGroup {
  OmeIdentity identity{};
  std::vector<OmeFault> faults{};

  std::optional<std::vector<OmeMultiscale>> images{};
  bool is_label_image = false;
  std::optional<std::vector<OmeLink>> labels{};
  /// A plate has these two.
  std::optional<std::vector<OmeLink>> wells{};
  std::vector<double> acquisitions{};
  std::optional<std::vector<OmeField>> fields{};
  /// The root of a collection that bioformats2raw has written.
  bool is_collection = false;
  /// The paths are relative to the group's parent, which is that root.
  std::optional<std::vector<OmeLink>> series{};

  /// The pointer of one of the spec's members.
  std::string pointer_to(std::string_view member) const;
};

/// `attributes` is the text of a JSON object, and `name` is the group's own.
OmeGroup read_ome_group(std::string_view attributes, std::string_view name, Format format);

/// Returns the group's images that have no obstacle.
std::vector<OmeImageInfo> readable_ome_images(std::string_view attributes, Format format);

/// Says what the spec forbids in the number, types or order of an image's axes, or returns "".
std::string ome_axes_fault(const std::vector<OmeAxis>& axes);

}  // namespace omnizarr
