// Finding and parsing the central directory of a zip file.
#pragma once

#include <vector>

#include "zarr/zip/zip_entry.hpp"

namespace omnizarr {

/// The end records are looked for in this many bytes at the end of the file.
inline constexpr std::uint64_t zip_tail_bytes = 65 << 10;
/// A larger directory is refused. A directory of this size holds some 60 million entries.
inline constexpr std::uint64_t most_zip_directory_bytes = std::uint64_t{4} << 30;

using NamedZipEntries = std::vector<std::pair<std::string, ZipEntry>>;

struct ZipDirectory {
  /// The entries in the directory's order, with their names in UTF-8.
  NamedZipEntries entries;
  std::string comment;
};

/// Reads no local header. Other data may precede the archive in `file`, or else follow it.
ZipDirectory read_zip_directory(const std::shared_ptr<const Blob>& file);

}  // namespace omnizarr
