// Checking an entry's local header against the directory. Neither has a checksum, so damage to one
// shows only as a disagreement with the other.
#pragma once

#include "zarr/zip/zip_entry.hpp"

namespace omnizarr {

struct LocalHeaderCheck {
  /// How the header disagrees with the directory, or "".
  std::string fault{};
  /// This is also false if there is no header.
  bool has_same_name = false;
  /// The header's name, if nothing else disagrees.
  std::optional<std::string> other_name{};
  /// Where the header says that the stored bytes start.
  std::uint64_t data_offset = 0;
  /// Whether there is no fault, and the entry ends just where the next one starts.
  bool is_certain = false;
};

/// Reads the header, unless an earlier check was certain. `entry` must have an offset.
LocalHeaderCheck check_local_header(const ZipEntry& entry);

}  // namespace omnizarr
