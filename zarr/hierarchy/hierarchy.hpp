// Putting nodes into a hierarchy and taking them out, with its other documents kept right.
#pragma once

#include <optional>

#include "zarr/hierarchy/object_draft.hpp"
#include "zarr/metadata/authoring.hpp"
#include "zarr/store/location.hpp"
#include "zarr/store/staging_folder.hpp"
#include "zarr/zip/zip_location.hpp"

namespace omnizarr {

/// The folders from the parent of `node` up to the root of its hierarchy. Unless the location says
/// where that is, it is the nearest folder that is a group of `format` or is named "*.zarr", or
/// else the last of an unbroken line of groups above that one. Empty if there is none.
std::vector<Location> ancestors_in_hierarchy(const Location& node, Format format);

/// The format for a new node that is given none: that of the hierarchy that it joins, or else v3.
Format inherited_format(const Location& node);

/// Whether there is a `zarr.json` whose start says that it is a group's. The rest, which may be
/// large consolidated metadata or damaged, is not read.
bool begins_as_v3_group(const Location& location);

/// Whether a document there is Zarr's, even if damaged, and not some other file of that name.
bool has_zarr_metadata(const Location& location);

/// Checks that a node of `format` can be made at `location`, whatever is there now.
void require_room(const Location& location, Format format);
/// Throws Errc::already_exists if the place is taken, unless by a node and `overwrite` is set.
void require_vacant(const Location& location, bool overwrite);

/// Makes a group of each of ancestors_in_hierarchy.
void ensure_ancestors(const Location& location, Format format, bool durable);
/// Gives a folder the metadata of an empty group, unless it has metadata.
void ensure_group(const Location& location, Format format, bool durable);

/// A node that is being made. In a directory it is built out of sight and appears, or replaces the
/// old one, in one step; for S3, see ObjectDraft. Elsewhere the old one is erased first, and the
/// metadata is put last; in a zip file, the old one comes back unless the new one is published.
class NewNode {
 public:
  /// Throws as require_room and require_vacant.
  NewNode(Location destination, Format format, bool overwrite, bool durable);

  /// Where its chunks and members are to be put before publish().
  const Location& workplace();
  /// Puts the metadata and makes the node, and the groups above it, appear. `attributes` is the
  /// text of a v2 `.zattrs`, or "".
  void publish(bool is_array, const std::string& document, const std::string& attributes = {});

 private:
  Location destination_;
  Location workplace_;
  Format format_;
  bool durable_;
  bool replaces_ = false;
  std::optional<DraftFolder> draft_;
  std::optional<ObjectDraft> objects_;
  ZipRollback rollback_;
};

/// Makes a group. A folder that has no metadata becomes one, whatever is in it.
void create_group_node(const Location& location, Format format, bool overwrite, bool durable);

/// Removes a node and all that is below it.
void erase_node(const Location& location, Format format, bool durable);

}  // namespace omnizarr
