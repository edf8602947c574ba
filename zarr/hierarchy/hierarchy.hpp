// Where a node stands in its hierarchy, and the groups above it.
#pragma once

#include <optional>

#include "zarr/metadata/authoring.hpp"
#include "zarr/store/location.hpp"

namespace omnizarr {

/// Returns the folders from the parent of `node` up to the root of its hierarchy, or none if it is
/// in no hierarchy. The location may say where the root is. Otherwise the hierarchy begins at the
/// nearest folder that is a group of `format` or is named "*.zarr", and extends up through any
/// unbroken line of groups.
std::vector<Location> ancestors_in_hierarchy(const Location& node, Format format);

/// Returns the format for a new node that is given none: that of the hierarchy that it joins, or
/// else v3.
Format inherited_format(const Location& node);

/// Whether there is a `zarr.json` whose start says that it is a group's. The rest, which may be
/// large consolidated metadata or damaged, is not read.
bool begins_as_v3_group(const Location& location);

/// Whether the folder has any of node_document_names.
bool is_node(const Location& location);
/// Whether a document there is Zarr's, even if damaged, and not some other file of that name.
bool has_zarr_metadata(const Location& location);

/// Checks that a node of `format` can be made at `location`, whatever is there now.
void require_room(const Location& location, Format format);

/// Makes a group of each of ancestors_in_hierarchy.
void ensure_ancestors(const Location& location, Format format, bool durable);
/// Gives a folder the metadata of an empty group, unless it has metadata.
void ensure_group(const Location& location, Format format, bool durable);

/// Works like write_consolidated(), but first gives an implicit group its metadata.
std::size_t consolidate(const Location& group, Format format, bool durable);

}  // namespace omnizarr
