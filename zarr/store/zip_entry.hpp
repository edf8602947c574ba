// One entry of a zip file: https://pkware.cachefly.net/webdocs/casestudies/APPNOTE.TXT
#pragma once

#include <ctime>

#include "omnizarr/store.hpp"

namespace omnizarr {

inline constexpr std::uint32_t zip_local_signature = 0x04034B50;
/// Of a local header, without the name and the extra fields that follow it.
inline constexpr std::uint64_t zip_local_header_size = 30;

struct ZipEntry {
  static constexpr std::uint16_t stored = 0;
  static constexpr std::uint16_t deflated = 8;

  /// The zip file, or the value alone if the entry is in no file yet.
  std::shared_ptr<const Blob> source;
  /// Of its local header, if `source` is a zip file.
  std::optional<std::uint64_t> offset{};
  std::uint64_t size = 0;
  std::uint64_t stored_size = 0;
  std::uint32_t crc = 0;
  std::uint16_t method = stored;
  bool encrypted = false;
  /// The system that made it, and the file's attributes there: by default Unix and rw-r--r--.
  std::uint8_t system = 3;
  std::uint32_t attributes = 0100644U << 16;
  /// 0 gives the earliest time that a zip file can hold, so that its bytes are reproducible.
  std::time_t modified = 0;

  /// Whether these members are all that its headers need to say.
  bool is_plain() const { return !encrypted && (method == stored || method == deflated); }
};

std::uint32_t zip_crc(std::uint32_t so_far, std::span<const std::byte> bytes);

/// The entry's bytes as they are stored, still compressed and unchecked.
std::shared_ptr<const Blob> stored_bytes_of(const ZipEntry& entry);

/// The entry's value. A stored one is read in place, and its CRC is checked by the read that
/// completes it. A compressed one is decoded, and checked, by the first read.
std::shared_ptr<Blob> open_zip_entry(const ZipEntry& entry);

}  // namespace omnizarr
