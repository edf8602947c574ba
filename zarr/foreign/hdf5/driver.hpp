// A file driver through which libhdf5 reads a Blob. Metadata and chunks thus come from one version
// of the file, in any store, and libhdf5 cannot open another HDF5 file on its own.
#pragma once

#include <optional>

#include "omnizarr/store.hpp"
#include "zarr/foreign/hdf5/library.hpp"

namespace omnizarr::hdf5 {

Handle open_file(const std::shared_ptr<const Blob>& content);

/// While a ReadTrap exists, the driver skips a read whose destination is exactly `bait`, and
/// records its offset. That finds a chunk's place in the file at the cost of one lookup, whereas
/// H5Dget_chunk_info_by_coord walks the whole index.
class ReadTrap {
 public:
  explicit ReadTrap(std::span<std::byte> bait);
  ReadTrap(const ReadTrap&) = delete;
  ReadTrap& operator=(const ReadTrap&) = delete;
  ~ReadTrap();

  /// Records the offset and returns true if `out` is the bait.
  bool catches(std::uint64_t offset, std::span<std::byte> out);
  /// The offset in the file of the skipped read, or nothing if libhdf5 filled the bait in some
  /// other way.
  std::optional<std::uint64_t> offset() const { return offset_; }

 private:
  std::span<std::byte> bait_;
  std::optional<std::uint64_t> offset_;
};

}  // namespace omnizarr::hdf5
