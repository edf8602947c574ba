#include "core/zip_records.hpp"

#include <libdeflate.h>

#include <algorithm>

#include "core/bytes.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace omnizarr {
namespace {

/// A field that holds its greatest value has the true one in a Zip64 field or record.
constexpr std::uint64_t most_16 = 0xFFFF;
constexpr std::uint64_t most_32 = 0xFFFFFFFF;
constexpr unsigned plain_version = 20;
constexpr unsigned zip64_version = 45;

constexpr unsigned encrypted_flag = 1U << 0;
constexpr unsigned descriptor_flag = 1U << 3;
constexpr unsigned utf8_flag = 1U << 11;

constexpr std::uint16_t zip64_field_id = 0x0001;
constexpr std::uint16_t unicode_path_field_id = 0x7075;

/// Appends little-endian fields to some text. A number that is too large gives the greatest value.
class FieldWriter {
 public:
  explicit FieldWriter(std::string& out) : out_(out) {}

  FieldWriter& u16(std::uint64_t value) { return field(std::min(value, most_16), 2); }
  FieldWriter& u32(std::uint64_t value) { return field(std::min(value, most_32), 4); }
  FieldWriter& u64(std::uint64_t value) { return field(value, 8); }
  FieldWriter& text(std::string_view text) {
    out_ += text;
    return *this;
  }

 private:
  FieldWriter& field(std::uint64_t value, std::size_t size) {
    return text({reinterpret_cast<const char*>(&value), size});
  }

  std::string& out_;
};

/// Takes little-endian fields from the front of some text.
class FieldReader {
 public:
  explicit FieldReader(std::string_view in) : in_(in) {}

  std::uint8_t u8() { return field<std::uint8_t>(); }
  std::uint16_t u16() { return field<std::uint16_t>(); }
  std::uint32_t u32() { return field<std::uint32_t>(); }
  std::uint64_t u64() { return field<std::uint64_t>(); }
  std::string_view text(std::size_t size) {
    if (size > in_.size()) fail(Errc::corrupt_data, "a record of the zip file is cut short");
    const std::string_view taken = in_.substr(0, size);
    in_.remove_prefix(size);
    return taken;
  }
  FieldReader& skip(std::size_t size) {
    text(size);
    return *this;
  }
  std::size_t left() const { return in_.size(); }

 private:
  template <class T>
  T field() {
    return load_le<T>(as_bytes(text(sizeof(T))).data());
  }

  std::string_view in_;
};

/// Writes the fields that the local and the central header share. Returns the extra field, which
/// is to follow the name. `offset` is the local header's, in the central one.
std::string put_shared_fields(FieldWriter& header, std::string_view name, const ZipFields& fields,
                              std::uint64_t offset, bool always_zip64) {
  const bool is_large = always_zip64 || std::max(fields.size, fields.stored_size) >= most_32;
  std::string wide;
  if (is_large) FieldWriter(wide).u64(fields.size).u64(fields.stored_size);
  if (offset >= most_32) FieldWriter(wide).u64(offset);
  std::string extra;
  if (!wide.empty()) FieldWriter(extra).u16(zip64_field_id).u16(wide.size()).text(wide);
  header.u16(wide.empty() ? plain_version : zip64_version)
      .u16(is_utf8(name) ? utf8_flag : 0)
      .u16(fields.method)
      .u32(fields.modified)
      .u32(fields.crc)
      .u32(is_large ? most_32 : fields.stored_size)
      .u32(is_large ? most_32 : fields.size)
      .u16(name.size())
      .u16(extra.size());
  return extra;
}

struct SharedFields {
  ZipFields fields{};
  std::uint16_t flags = 0;
  std::uint16_t name_size = 0;
  std::uint16_t extra_size = 0;
};

SharedFields take_shared_fields(FieldReader& header) {
  SharedFields shared;
  shared.flags = header.skip(2).u16();  // The version that is needed says nothing new.
  shared.fields.encrypted = (shared.flags & encrypted_flag) != 0;
  shared.fields.method = header.u16();
  shared.fields.modified = header.u32();
  shared.fields.crc = header.u32();
  shared.fields.stored_size = header.u32();
  shared.fields.size = header.u32();
  shared.name_size = header.u16();
  shared.extra_size = header.u16();
  return shared;
}

/// The data of the first extra field with that id, or "". Some writers pad the fields with bytes
/// that are no field.
std::string_view extra_field(std::string_view extra, std::uint16_t id) {
  for (FieldReader fields(extra); fields.left() >= 4;) {
    const std::uint16_t found = fields.u16();
    const std::uint16_t size = fields.u16();
    if (size > fields.left()) break;
    const std::string_view data = fields.text(size);
    if (found == id) return data;
  }
  return {};
}

/// The field counts only if it was made for this name: a program may have renamed the entry since.
std::string_view unicode_name_in(std::string_view extra, std::string_view name) {
  FieldReader field(extra_field(extra, unicode_path_field_id));
  if (field.left() < 5 || field.u8() != 1 || field.u32() != zip_crc(0, as_bytes(name))) return {};
  const std::string_view unicode = field.text(field.left());
  return is_utf8(unicode) ? unicode : std::string_view();
}

}  // namespace

std::uint32_t zip_crc(std::uint32_t so_far, std::span<const std::byte> bytes) {
  return bytes.empty() ? so_far : libdeflate_crc32(so_far, bytes.data(), bytes.size());
}

std::string zip_local_header(std::string_view name, const ZipFields& fields, bool always_zip64) {
  if (name.size() > zip_longest_text) {
    fail(Errc::limit_exceeded, "a name of {} bytes does not fit a zip file", name.size());
  }
  std::string record(zip_local_signature);
  FieldWriter header(record);
  const std::string extra = put_shared_fields(header, name, fields, 0, always_zip64);
  header.text(name).text(extra);
  return record;
}

std::string zip_central_header(std::string_view name, const ZipFields& fields,
                               std::uint64_t offset) {
  std::string record(zip_central_signature);
  FieldWriter header(record);
  header.u16(fields.system << 8 | zip64_version);
  const std::string extra = put_shared_fields(header, name, fields, offset, false);
  // No comment, the first disk, and not marked as text.
  header.u16(0).u16(0).u16(0).u32(fields.attributes).u32(offset).text(name).text(extra);
  return record;
}

std::string zip_end_records(std::uint64_t entries, std::uint64_t directory_offset,
                            std::uint64_t directory_size, std::string_view comment,
                            bool always_zip64) {
  const std::uint64_t directory_end = directory_offset + directory_size;
  std::string records;
  FieldWriter end(records);
  if (always_zip64 || entries >= most_16 || directory_end >= most_32) {
    // The size leaves out the signature and the size field itself.
    end.text(zip64_end_signature).u64(zip64_end_size - 12).u16(zip64_version).u16(zip64_version);
    end.u32(0).u32(0).u64(entries).u64(entries).u64(directory_size).u64(directory_offset);
    end.text(zip64_locator_signature).u32(0).u64(directory_end).u32(1);
  }
  end.text(zip_end_signature).u16(0).u16(0).u16(entries).u16(entries);
  end.u32(directory_size).u32(directory_offset).u16(comment.size()).text(comment);
  return records;
}

std::uint64_t full_size_of_zip_local_header(std::string_view record) {
  const SharedFields shared = take_shared_fields(FieldReader(record).skip(4));
  return zip_local_header_size + shared.name_size + shared.extra_size;
}

std::uint64_t full_size_of_zip_central_header(std::string_view record) {
  FieldReader in(record);
  const SharedFields shared = take_shared_fields(in.skip(6));
  return zip_central_header_size + shared.name_size + shared.extra_size + in.u16();
}

std::uint64_t full_size_of_zip_end(std::string_view record) {
  return zip_end_size + FieldReader(record).skip(zip_end_size - 2).u16();
}

ZipHeader parse_zip_local_header(std::string_view record) {
  FieldReader in(record);
  const SharedFields shared = take_shared_fields(in.skip(4));
  const std::string_view name = in.text(shared.name_size);
  const std::string_view extra = in.text(shared.extra_size);
  ZipHeader header{shared.fields, name, unicode_name_in(extra, name)};
  // Here the Zip64 field has both sizes or neither.
  FieldReader wide(extra_field(extra, zip64_field_id));
  const bool is_wide = wide.left() >= 16;
  for (std::uint64_t* size : {&header.fields.size, &header.fields.stored_size}) {
    const std::uint64_t wide_size = is_wide ? wide.u64() : most_32;
    if (*size == most_32) *size = wide_size;
  }
  // It has a signature, the CRC and the two sizes.
  if ((shared.flags & descriptor_flag) != 0) header.descriptor_size = is_wide ? 24 : 16;
  return header;
}

ZipHeader parse_zip_central_header(std::string_view record) {
  FieldReader in(record);
  const std::uint8_t system = in.skip(5).u8();
  SharedFields shared = take_shared_fields(in);
  shared.fields.system = system;
  // The comment's size, the disk and the internal attributes are not needed.
  shared.fields.attributes = in.skip(6).u32();
  const std::uint32_t offset = in.u32();
  const std::string_view name = in.text(shared.name_size);
  const std::string_view extra = in.text(shared.extra_size);
  ZipHeader header{shared.fields, name, unicode_name_in(extra, name), offset};
  // The Zip64 field has only the numbers that need it, but some writers put all three there.
  FieldReader wide(extra_field(extra, zip64_field_id));
  const bool has_all = wide.left() >= 24;
  for (std::uint64_t* number : {&header.fields.size, &header.fields.stored_size, &header.offset}) {
    if (*number == most_32 && wide.left() != 0) {
      *number = wide.u64();
    } else if (has_all) {
      wide.skip(8);
    }
  }
  return header;
}

ZipEnd parse_zip_end(std::string_view record) {
  FieldReader in(record);
  // The two disk numbers are read as one. A braced list is evaluated from left to right.
  return {in.skip(4).u32() != 0, in.u16(), in.u16(), in.u32(), in.u32()};
}

ZipEnd parse_zip64_end(std::string_view record) {
  FieldReader in(record);
  return {in.skip(16).u64() != 0, in.u64(), in.u64(), in.u64(), in.u64()};
}

std::uint64_t parse_zip64_locator(std::string_view record) {
  return FieldReader(record).skip(8).u64();
}

}  // namespace omnizarr
