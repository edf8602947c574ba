#include "zarr/zip/zip_output.hpp"

#include <limits>
#include <utility>

#include "core/bytes.hpp"
#include "core/error.hpp"

namespace omnizarr {
namespace {

constexpr std::uint64_t piece_bytes = std::uint64_t{1} << 20;

/// A file that is still growing. Only what has been written is asked for.
class GrowingFile final : public Blob {
 public:
  GrowingFile(const std::string& path, const std::string& shown) : file_(path, File::Open::read) {
    file_.show_as(shown);
    file_.require_open("open");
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
    : file_(path, File::Open::create_new) {
  file_.show_as(shown);
  file_.require_open("create");
  written_ = std::make_shared<GrowingFile>(path, shown);
}

void ZipOutput::append(std::span<const Bytes> parts) {
  file_.write(parts);
  size_ += total_size(parts);
}

ZipEntry ZipOutput::add(std::string_view name, ZipEntry entry, std::span<const Bytes> parts) {
  Parts joined{Bytes(zip_local_header(name, entry))};
  joined.insert(joined.end(), parts.begin(), parts.end());
  entry.source = written_;
  entry.offset = size_;
  entry.listing = nullptr;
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
  records_ += zip_central_header(name, entry, entry.offset.value());
  if (records_.size() >= piece_bytes) append_records();
}

void ZipOutput::append_records() {
  directory_size_ += records_.size();
  append(Parts{Bytes(std::exchange(records_, {}))});
}

void ZipOutput::finish(std::string_view comment, bool durable, bool always_zip64) {
  append_records();
  const std::uint64_t start = size_ - directory_size_;
  append(
      Parts{Bytes(zip_end_records(entry_count_, start, directory_size_, comment, always_zip64))});
  if (durable) file_.sync();
  file_.close();
}

}  // namespace omnizarr
