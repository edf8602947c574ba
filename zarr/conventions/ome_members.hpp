// The members and files that the attributes of an OME-Zarr or SpatialData group lead to, for a
// store that cannot list them.
// https://ngff.openmicroscopy.org/0.4/ and https://ngff.openmicroscopy.org/0.5/
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/function_ref.hpp"
#include "core/json_cursor.hpp"

namespace omnizarr {

/// Returns the attributes of the node at a path below the group, or nothing if there is no node.
using AttributesAt = FunctionRef<std::optional<JsonCursor>(const std::string& path)>;

/// Returns the normalized paths of the nodes that a group's `attributes` name: the levels of an
/// image, label images, wells and fields. The nodes that the spec puts in fixed places (`labels`,
/// `OME` and the numbered series of bioformats2raw) are looked for with `attributes_at`. Returns
/// nothing if the attributes are not OME-Zarr's. A malformed entry, or a path that leads out of the
/// group, is skipped.
std::optional<std::vector<std::string>> ome_member_paths(const JsonCursor& attributes,
                                                         AttributesAt attributes_at);

/// Calls `take` with the path of each file that such a group may have. `take` returns whether the
/// file is there. `name` is the group's own.
void find_conventional_files(const JsonCursor& attributes, const std::string& name,
                             FunctionRef<bool(const std::string& path)> take);

}  // namespace omnizarr
