// A file driver through which libhdf5 reads a Blob. Metadata and chunks thus come from one version
// of the file, in any store, and libhdf5 cannot open another HDF5 file on its own.
#pragma once

#include <optional>

#include "omnizarr/store.hpp"
#include "zarr/foreign/hdf5/library.hpp"

namespace omnizarr::hdf5 {

Handle open_file(const std::shared_ptr<const Blob>& content);

/// While it lives, a read that is to fill exactly `bait` is noted instead of done. That tells where
/// a chunk lies at the cost of one lookup; H5Dget_chunk_info_by_coord walks the whole index.
class ReadTrap {
 public:
  explicit ReadTrap(std::span<std::byte> bait);
  ReadTrap(const ReadTrap&) = delete;
  ReadTrap& operator=(const ReadTrap&) = delete;
  ~ReadTrap();

  /// Whether it takes this read.
  bool catches(std::uint64_t offset, std::span<std::byte> out);
  /// In the file. Nothing if libhdf5 has filled the bait some other way.
  std::optional<std::uint64_t> offset() const { return offset_; }

 private:
  std::span<std::byte> bait_;
  std::optional<std::uint64_t> offset_;
};

}  // namespace omnizarr::hdf5
