// Writing a zip file from its start to its end, with Zip64 records where they are needed.
#pragma once

#include "core/os/file.hpp"
#include "zarr/zip/zip_entry.hpp"

namespace omnizarr {

/// One thread at a time may call it. The entries that it returns may be read meanwhile.
class ZipOutput {
 public:
  /// Creates the file `path`. Errors name `shown`.
  ZipOutput(const std::string& path, const std::string& shown);

  /// Writes `entry`, whose stored bytes are `parts`, and returns it as it now lies in this file.
  ZipEntry add(std::string_view name, ZipEntry entry, std::span<const Bytes> parts);
  /// Works like add() for an entry that lies in another file, and copies it a piece at a time.
  ZipEntry copy(std::string_view name, const ZipEntry& entry);
  bool holds(const ZipEntry& entry) const { return entry.source == written_; }
  std::uint64_t entry_count() const { return entry_count_; }

  /// Lists an entry of this file in the directory. Call it for each, after the last add() or
  /// copy().
  void list(std::string_view name, const ZipEntry& entry);
  /// Ends the directory and closes the file.
  void finish(std::string_view comment, bool durable, bool always_zip64 = false);

  File& file() { return file_; }

 private:
  void append(std::span<const Bytes> parts);
  void append_records();

  File file_;
  std::shared_ptr<const Blob> written_;
  std::uint64_t size_ = 0;
  std::uint64_t entry_count_ = 0;
  std::uint64_t directory_size_ = 0;
  std::string records_;  ///< Directory records that are not yet written.
};

}  // namespace omnizarr
