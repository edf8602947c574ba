#include "zarr/store/zip_output.hpp"

#include <fcntl.h>

#include <limits>

#include "core/bytes.hpp"
#include "core/error.hpp"
#include "core/fork_guard.hpp"
#include "core/text.hpp"

namespace omnizarr {
namespace {

/// A field that holds its greatest value has the true one in a Zip64 record.
constexpr std::uint64_t most_16 = 0xFFFF;
constexpr std::uint64_t most_32 = 0xFFFFFFFF;
constexpr unsigned plain_version = 20;
constexpr unsigned zip64_version = 45;
constexpr std::uint64_t piece_bytes = std::uint64_t{1} << 20;

/// Appends little-endian fields to some text. A number that is too large gives the greatest value.
class Record {
 public:
  explicit Record(std::string& out) : out_(out) {}

  Record& u16(std::uint64_t value) { return field(std::min(value, most_16), 2); }
  Record& u32(std::uint64_t value) { return field(std::min(value, most_32), 4); }
  Record& u64(std::uint64_t value) { return field(value, 8); }
  Record& text(std::string_view text) {
    out_ += text;
    return *this;
  }

 private:
  Record& field(std::uint64_t value, std::size_t size) {
    return text({reinterpret_cast<const char*>(&value), size});
  }

  std::string& out_;
};

/// MS-DOS's date in the upper half, and its time in the lower.
std::uint32_t dos_time(std::time_t time) {
  constexpr int first_year = 80;
  std::tm local{};
  const ForkGuard guard;  // localtime_r locks the time zone.
  if (time == 0 || localtime_r(&time, &local) == nullptr || local.tm_year < first_year) {
    return 1U << 21 | 1U << 16;
  }
  return static_cast<std::uint32_t>(local.tm_year - first_year) << 25 | (local.tm_mon + 1) << 21 |
         local.tm_mday << 16 | local.tm_hour << 11 | local.tm_min << 5 | local.tm_sec / 2;
}

/// The fields that the local and the central header share. Returns the extra field, which is to
/// follow the name. `offset` is the local header's, in the central one.
std::string put_shared_fields(Record& header, std::string_view name, const ZipEntry& entry,
                              std::uint64_t offset) {
  constexpr unsigned utf8_flag = 1U << 11;
  const bool is_large = std::max(entry.size, entry.stored_size) >= most_32;
  std::string wide;
  if (is_large) Record(wide).u64(entry.size).u64(entry.stored_size);
  if (offset >= most_32) Record(wide).u64(offset);
  std::string extra;
  if (!wide.empty()) Record(extra).u16(1).u16(wide.size()).text(wide);
  header.u16(wide.empty() ? plain_version : zip64_version)
      .u16(is_utf8(name) ? utf8_flag : 0)
      .u16(entry.method)
      .u32(dos_time(entry.modified))
      .u32(entry.crc)
      .u32(is_large ? most_32 : entry.stored_size)
      .u32(is_large ? most_32 : entry.size)
      .u16(name.size())
      .u16(extra.size());
  return extra;
}

/// A file that is still growing. Only what has been written is asked for.
class GrowingFile final : public Blob {
 public:
  GrowingFile(const std::string& path, const std::string& shown) : file_(path, O_RDONLY) {
    if (!file_.is_open()) fail_errno("open", shown);
    file_.show_as(shown);
  }

  std::uint64_t size() const override { return std::numeric_limits<std::int64_t>::max(); }
  std::string version() const override { return {}; }
  void read_into(std::uint64_t offset, std::span<std::byte> out) const override {
    file_.read_at(offset, out);
  }

 private:
  File file_;
};

}  // namespace

ZipOutput::ZipOutput(const std::string& path, const std::string& shown)
    : file_(path, O_WRONLY | O_CREAT | O_EXCL) {
  if (!file_.is_open()) fail_errno("create", shown);
  file_.show_as(shown);
  written_ = std::make_shared<GrowingFile>(path, shown);
}

void ZipOutput::append(std::span<const Bytes> parts) {
  file_.write(parts);
  size_ += total_size(parts);
}

ZipEntry ZipOutput::add(std::string_view name, ZipEntry entry, std::span<const Bytes> parts) {
  if (name.size() > most_16) {
    fail(Errc::limit_exceeded, "a name of {} bytes does not fit a zip file", name.size());
  }
  std::string text;
  Record header(text);
  const std::string extra = put_shared_fields(header.u32(zip_local_signature), name, entry, 0);
  header.text(name).text(extra);
  Parts joined{Bytes::borrow(as_bytes(text))};
  joined.insert(joined.end(), parts.begin(), parts.end());
  entry.source = written_;
  entry.offset = size_;
  append(joined);
  ++entry_count_;
  return entry;
}

ZipEntry ZipOutput::copy(std::string_view name, const ZipEntry& entry) {
  const std::shared_ptr<const Blob> stored = stored_bytes_of(entry);
  const auto piece_at = [&](std::uint64_t offset) {
    return Parts{stored->read(offset, std::min(piece_bytes, stored->size() - offset))};
  };
  ZipEntry copied = add(name, entry, piece_at(0));
  for (std::uint64_t done = piece_bytes; done < stored->size(); done += piece_bytes) {
    append(piece_at(done));
  }
  return copied;
}

void ZipOutput::list(std::string_view name, const ZipEntry& entry) {
  constexpr std::uint32_t central_signature = 0x02014B50;
  Record header(records_);
  header.u32(central_signature).u16(entry.system << 8 | zip64_version);
  const std::string extra = put_shared_fields(header, name, entry, entry.offset.value());
  // No comment, the first disk, and not marked as text.
  header.u16(0).u16(0).u16(0).u32(entry.attributes).u32(*entry.offset).text(name).text(extra);
  if (records_.size() >= piece_bytes) append_records();
}

void ZipOutput::append_records() {
  directory_size_ += records_.size();
  append(Parts{Bytes(std::exchange(records_, {}))});
}

void ZipOutput::finish(std::string_view comment, bool durable) {
  constexpr std::uint32_t zip64_end_signature = 0x06064B50;
  constexpr std::uint64_t zip64_end_size = 44;
  constexpr std::uint32_t zip64_locator_signature = 0x07064B50;
  constexpr std::uint32_t end_signature = 0x06054B50;
  append_records();
  const std::uint64_t start = size_ - directory_size_;
  std::string text;
  Record end(text);
  if (entry_count_ >= most_16 || size_ >= most_32) {
    end.u32(zip64_end_signature).u64(zip64_end_size).u16(zip64_version).u16(zip64_version);
    end.u32(0).u32(0).u64(entry_count_).u64(entry_count_).u64(directory_size_).u64(start);
    end.u32(zip64_locator_signature).u32(0).u64(size_).u32(1);
  }
  end.u32(end_signature).u16(0).u16(0).u16(entry_count_).u16(entry_count_);
  end.u32(directory_size_).u32(start).u16(comment.size()).text(comment);
  append(Parts{Bytes(std::move(text))});
  if (durable) file_.sync();
  file_.close();
}

}  // namespace omnizarr
