// The layout of a zip file's records, after sections 4.3 to 4.6 of PKWARE's APPNOTE:
// https://pkware.cachefly.net/webdocs/casestudies/APPNOTE.TXT
//
// Each entry is a local header, the stored bytes, and perhaps a data descriptor. The directory
// follows, with a central header for each entry, and then the end records, which locate it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace omnizarr {

inline constexpr std::string_view zip_local_signature = "PK\3\4";
inline constexpr std::string_view zip_central_signature = "PK\1\2";
inline constexpr std::string_view zip_end_signature = "PK\5\6";
inline constexpr std::string_view zip64_end_signature = "PK\6\6";
inline constexpr std::string_view zip64_locator_signature = "PK\6\7";

// The sizes of the records, without the names, extra fields and comments that follow them.
inline constexpr std::uint64_t zip_local_header_size = 30;
inline constexpr std::uint64_t zip_central_header_size = 46;
inline constexpr std::uint64_t zip_end_size = 22;
inline constexpr std::uint64_t zip64_end_size = 56;
inline constexpr std::uint64_t zip64_locator_size = 20;

/// The longest name or comment.
inline constexpr std::uint64_t zip_longest_text = 0xFFFF;

/// What the headers say about an entry's content.
struct ZipFields {
  static constexpr std::uint16_t stored = 0;
  static constexpr std::uint16_t deflated = 8;
  static constexpr std::uint8_t unix_system = 3;

  std::uint64_t size = 0;
  std::uint64_t stored_size = 0;
  std::uint32_t crc = 0;
  std::uint16_t method = stored;
  bool encrypted = false;
  /// The system that made it, and the file's attributes there: by default rw-r--r--. A local header
  /// has neither.
  std::uint8_t system = unix_system;
  std::uint32_t attributes = 0100644U << 16;
  /// MS-DOS's date in the upper half, and its time in the lower. The default is the earliest,
  /// 1980-01-01, so that the bytes of a file are reproducible.
  std::uint32_t modified = 1U << 21 | 1U << 16;
};

/// A local or central header as it was read. The views point into the parsed record.
struct ZipHeader {
  ZipFields fields;
  /// In an encoding that the file need not state.
  std::string_view name;
  /// The name in Info-ZIP's Unicode Path extra field, or "".
  std::string_view unicode_name;
  /// Only in a central header: where the local header is.
  std::uint64_t offset = 0;
  /// Only in a local header: the usual size of the data descriptor that follows the stored bytes,
  /// or 0. If there is one, it holds the CRC and the sizes in place of the header.
  std::uint64_t descriptor_size = 0;
};

/// What an end record, plain or Zip64, says about the directory.
struct ZipEnd {
  bool is_split = false;  ///< Across several files, which the format calls disks.
  std::uint64_t entries_on_disk = 0;
  std::uint64_t entries = 0;
  std::uint64_t directory_size = 0;
  std::uint64_t directory_offset = 0;
};

std::uint32_t zip_crc(std::uint32_t so_far, std::span<const std::byte> bytes);

// Writing. Zip64 fields and records are added where a number needs them.

/// With `always_zip64`, the header's size does not depend on the entry's.
std::string zip_local_header(std::string_view name, const ZipFields& fields,
                             bool always_zip64 = false);
std::string zip_central_header(std::string_view name, const ZipFields& fields,
                               std::uint64_t offset);
/// These directly follow the directory.
std::string zip_end_records(std::uint64_t entries, std::uint64_t directory_offset,
                            std::uint64_t directory_size, std::string_view comment,
                            bool always_zip64 = false);

// Reading. Each function is given the bytes from the record's signature on, which the caller has
// checked. It throws Errc::corrupt_data if they end too early.

/// These need only the fixed part of the record, and give its size with all that follows it.
std::uint64_t full_size_of_zip_local_header(std::string_view record);
std::uint64_t full_size_of_zip_central_header(std::string_view record);
std::uint64_t full_size_of_zip_end(std::string_view record);

ZipHeader parse_zip_local_header(std::string_view record);
ZipHeader parse_zip_central_header(std::string_view record);
ZipEnd parse_zip_end(std::string_view record);
ZipEnd parse_zip64_end(std::string_view record);
/// The offset of the Zip64 end record.
std::uint64_t parse_zip64_locator(std::string_view record);

}  // namespace omnizarr
