// The part that each node of a hierarchy plays in OME-Zarr, which its own metadata does not tell.
#pragma once

#include <vector>

#include "zarr/conventions/ome_version.hpp"

namespace omnizarr {

struct TreeNode;

struct OmeRole {
  /// For a group, the version that it follows. A group whose attributes are the same in several
  /// versions has that of the groups around it.
  OmeVersion version = OmeVersion::none;
  /// For an array that is a level of an image of a known version, the names of the image's axes.
  DimensionNames axes{};
  /// The level lies directly in the image's group. xarray cannot open such a group, since the
  /// levels give one name to axes of different lengths.
  bool is_in_image_group = false;
  bool is_label_level = false;
};

/// Gives roles to the first node of `tree`, which is a group, and to the nodes that it speaks of.
/// The groups below it must have had their turn.
void assign_ome_roles(std::vector<TreeNode>& tree);

}  // namespace omnizarr
