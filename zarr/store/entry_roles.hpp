// What the entries of an array's or group's folder are, apart from the nodes within it.
//
// A *sidecar* is a file that belongs to the data although Zarr does not describe it, such as
// SpatialData's Parquet tables or bioformats2raw's OME/METADATA.ome.xml. No list of those could be
// complete, so every file is one unless it is known to be something else.
#pragma once

#include <string_view>

#include "zarr/store/location.hpp"

namespace omnizarr {

enum class EntryRole {
  sidecar,
  document,
  /// It is named as chunks are, or as the folders that hold them.
  chunk,
  /// An unfinished file or folder of omnizarr's own.
  temporary,
  /// A file manager, an editor or an interrupted writer has left it.
  litter,
  /// The folder of a version control system. It is neither data nor litter.
  history,
  /// A dangling or circular link, a special file, or a folder with the name of a document.
  unusable,
};

/// `entry` comes from a listing of `folder`.
EntryRole role_of(const Location& folder, const StoreEntry& entry);

/// Whether a key below an array, which is not that of one of its chunks, belongs to nothing.
bool is_stray_in_array(std::string_view key);

/// Whether a folder of this name is never a member of its group, whatever it holds.
bool is_never_member(std::string_view name);

}  // namespace omnizarr
