// One entry of a zip file, and reading its value.
#pragma once

#include <atomic>

#include "core/zip_records.hpp"
#include "omnizarr/store.hpp"

namespace omnizarr {

/// What an entry's local header is checked against, besides its fields.
struct ZipListing {
  /// The zip_name_digest() of its name in UTF-8, and that of the name's stored bytes.
  std::uint32_t name_digest = 0;
  std::uint32_t stored_name_digest = 0;
  /// Where the next entry, or the directory, starts.
  std::uint64_t end = 0;
  /// Where the stored bytes start. It is 0 until a check has found that beyond doubt.
  mutable std::atomic<std::uint64_t> data_offset = 0;
};

struct ZipEntry : ZipFields {
  /// The zip file, or the value alone if the entry is in no file yet.
  std::shared_ptr<const Blob> source{};
  /// The offset of the local header, if `source` is a zip file.
  std::optional<std::uint64_t> offset{};
  /// Null unless the entry was read from a directory.
  std::shared_ptr<const ZipListing> listing{};

  /// Whether these members are all that its headers need to say.
  bool is_plain() const { return !encrypted && (method == stored || method == deflated); }
};

/// The CRC of a value, which is read a piece at a time.
std::uint32_t zip_crc_of(const Blob& value);

/// The entry's bytes as they are stored, still compressed. Throws Errc::corrupt_data if its local
/// header is missing or has another name.
std::shared_ptr<const Blob> stored_bytes_of(const ZipEntry& entry);

/// The entry's value. A stored one is read in place, and its CRC is checked by the read that
/// completes it. A compressed one is decoded, and checked, by the first read.
std::shared_ptr<Blob> open_zip_entry(const ZipEntry& entry);

}  // namespace omnizarr
