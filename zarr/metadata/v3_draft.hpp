// Nodes of the 2020 draft of Zarr v3, as zarrita, xtensor-zarr and zarr-python 2 wrote it. The node
// "a/b" has its metadata in "meta/root/a/b.array.json" or ".group.json", and its chunks below
// "data/root/a/b/". Its location is "a/b" below the store's root, where nothing is stored.
#pragma once

#include "zarr/metadata/node.hpp"

namespace omnizarr {

/// The root node, if the `zarr.json` at `location` is the draft's entry point; otherwise null.
NodePtr find_draft_root(const Location& location);

/// The node at `location`, if the nearest `zarr.json` above it is the draft's; otherwise null.
NodePtr find_draft_member(const Location& location);

}  // namespace omnizarr
