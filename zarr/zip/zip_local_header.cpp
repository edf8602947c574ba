#include "zarr/zip/zip_local_header.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "core/json.hpp"
#include "zarr/zip/zip_names.hpp"

namespace omnizarr {
namespace {

/// Returns the whole header, or nothing if there is none.
std::optional<Bytes> read_local_header(const ZipEntry& entry) {
  constexpr std::uint64_t usual_most_bytes = 256;
  const Blob& file = *entry.source;
  const std::uint64_t left = file.size() - std::min(file.size(), *entry.offset);
  if (left < zip_local_header_size) return std::nullopt;
  // The size of a file that is still being written is not known.
  Bytes record = file.read(
      *entry.offset, entry.listing ? std::min(left, usual_most_bytes) : zip_local_header_size);
  if (!record.text().starts_with(zip_local_signature)) return std::nullopt;
  const std::uint64_t size = full_size_of_zip_local_header(record.text());
  if (size > left) return std::nullopt;
  return size <= record.size() ? record.first(size) : file.read(*entry.offset, size);
}

bool has_listed_name(const ZipHeader& header, const ZipListing& listing) {
  // A writer may give the Unicode name only in the directory.
  if (header.unicode_name.empty() && zip_name_digest(header.name) == listing.stored_name_digest) {
    return true;
  }
  return zip_name_digest(zip_name_of(header)) == listing.name_digest;
}

/// The first field on which the two disagree, as a message, or "".
std::string differing_field(const ZipHeader& header, const ZipFields& listed) {
  const auto differs = [](std::string_view field, auto in_directory, auto in_header) {
    return fmt::format("the zip entry's {} is {} in the directory, but {} in its local header",
                       field, in_directory, in_header);
  };
  const ZipFields& local = header.fields;
  if (local.method != listed.method) return differs("method", listed.method, local.method);
  if (local.encrypted != listed.encrypted) {
    return differs("encryption flag", listed.encrypted, local.encrypted);
  }
  if (header.descriptor_size != 0) return "";
  if (local.size != listed.size) return differs("size", listed.size, local.size);
  if (local.stored_size != listed.stored_size) {
    return differs("stored size", listed.stored_size, local.stored_size);
  }
  if (local.crc == listed.crc) return "";
  return differs("CRC", fmt::format("{:#010x}", listed.crc), fmt::format("{:#010x}", local.crc));
}

/// Java and Go widen the descriptor of a large entry without saying so in its header.
std::uint64_t descriptor_size_of(const ZipHeader& header, const ZipFields& listed) {
  const bool is_large = std::max(listed.size, listed.stored_size) >= 0xFFFFFFFF;
  return header.descriptor_size != 0 && is_large ? 24 : header.descriptor_size;
}

}  // namespace

LocalHeaderCheck check_local_header(const ZipEntry& entry) {
  const ZipListing* listing = entry.listing.get();
  if (const std::uint64_t known = listing != nullptr ? listing->data_offset.load() : 0) {
    return {.has_same_name = true, .data_offset = known, .is_certain = true};
  }
  const std::optional<Bytes> record = read_local_header(entry);
  if (!record) return {fmt::format("found no header of a zip entry at offset {}", *entry.offset)};
  LocalHeaderCheck check{.has_same_name = true, .data_offset = *entry.offset + record->size()};
  if (listing == nullptr) {
    check.is_certain = true;  // This process has just written it.
    return check;
  }

  const ZipHeader header = parse_zip_local_header(record->text());
  check.fault = differing_field(header, entry);
  check.has_same_name = has_listed_name(header, *listing);
  if (!check.has_same_name) {
    const std::string name = zip_name_of(header);
    if (check.fault.empty()) check.other_name = name;
    check.fault =
        fmt::format("the zip entry has the name {} in its local header", quote_json(name));
  }
  const std::uint64_t end =
      check.data_offset + entry.stored_size + descriptor_size_of(header, entry);
  check.is_certain = check.fault.empty() && end == listing->end;
  if (check.is_certain) listing->data_offset = check.data_offset;
  return check;
}

}  // namespace omnizarr
