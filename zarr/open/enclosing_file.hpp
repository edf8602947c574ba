// Paths that lead to a file or into one, such as "scan.h5/group/dataset" or "refs.json/air".
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "zarr/metadata/node.hpp"

namespace omnizarr {

/// Which parts of a path are tried as a file. A local file is found whatever its name, but in other
/// stores each guess costs a request.
enum class FileNames {
  /// The names that end as those of HDF5, netCDF and reference files do.
  usual,
  /// The others for which is_suspect() holds, unless they are local.
  unusual,
};

/// At most one member is set.
struct EnclosingFile {
  /// The group or array, if the file is an HDF5 or netCDF-3 file.
  NodePtr node{};
  /// The place to look at instead, if the file holds kerchunk references.
  std::optional<Location> referred{};
  /// An Errc::not_found that says what the file is, if omnizarr cannot read it.
  std::optional<Error> refusal{};
};

/// Looks for a file at `location` or above it. Throws Errc::not_found if an HDF5 or netCDF-3 file
/// has nothing at that path.
EnclosingFile find_enclosing_file(const Location& location, FileNames names,
                                  const Context& context);

/// Whether `part`, which is `location` or lies above it, is worth a request once `location` has
/// turned out to hold no array or group.
bool is_suspect(const Location& part, const Location& location);

}  // namespace omnizarr
