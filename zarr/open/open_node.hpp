// From a place in a store to the node that is there, in whichever dialect it has.
#pragma once

#include "zarr/metadata/node.hpp"
#include "zarr/open/locate.hpp"

namespace omnizarr {

/// Returns the node at a path or URL, or at a place in a store. Throws Errc::not_found.
NodePtr open_node(const std::string& path, const OpenOptions& options);
NodePtr open_node(const Location& location, const OpenOptions& options);

}  // namespace omnizarr
