// Datasets and groups of N5, with their axes reversed so that the slowest comes first.
#pragma once

#include "zarr/metadata/node.hpp"

namespace omnizarr {

/// The node whose `attributes.json` is at `location`, or null.
NodePtr find_n5_node(const Location& location);

/// A group for a folder that has no `attributes.json` but is part of an N5 hierarchy, or null.
NodePtr find_bare_n5_group(const Location& location);

}  // namespace omnizarr
