// How `omnizarr info` shows OME-Zarr images.
#pragma once

#include <string>

#include "omnizarr/info.hpp"

namespace omnizarr::cli {

/// Prints the axes and levels of each image at or below `node`.
void print_ome_images(const NodeInfo& node);

/// Returns the JSON list of the node's own images, for a member that stands `depth` levels deep.
std::string ome_images_json(const NodeInfo& node, int depth);

}  // namespace omnizarr::cli
