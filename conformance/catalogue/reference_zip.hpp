// A second writer of zip files, which shares no code with the library's.
#pragma once

#include <string>

#include "conformance/files.hpp"

namespace omnizarr::conformance {

/// What the format leaves to a writer.
struct ZipStyle {
  bool deflates = false;
  bool is_zip64 = false;
  /// Sizes and checksums follow the data, as when a writer cannot seek.
  bool has_descriptors = false;
  /// Local headers have an extra field that the central directory lacks.
  bool pads_local_headers = false;
  std::string comment{};
};

/// A key that ends in "/" becomes the entry of a folder.
std::string zip_file(const Files& entries, const ZipStyle& style = {});

}  // namespace omnizarr::conformance
