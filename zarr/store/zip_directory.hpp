// The central directory of a zip file. This is all that libzip is used for.
#pragma once

#include <vector>

#include "zarr/store/zip_entry.hpp"

namespace omnizarr {

struct ZipDirectory {
  /// In the file's order, by their names in UTF-8.
  std::vector<std::pair<std::string, ZipEntry>> entries;
  std::string comment;
};

/// Throws Errc::unsupported, saying how to get it, if this build has no libzip.
void require_zip_component();

ZipDirectory read_zip_directory(const std::shared_ptr<const Blob>& file);

}  // namespace omnizarr
