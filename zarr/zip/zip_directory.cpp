#include "zarr/zip/zip_directory.hpp"

#include <algorithm>
#include <array>

#include "core/error.hpp"
#include "zarr/zip/zip_names.hpp"

namespace omnizarr {
namespace {

/// Reads a file in large pieces, since each read of a remote one is a request.
class PieceReader {
 public:
  explicit PieceReader(const Blob& file) : file_(file) {}

  /// The bytes are valid until the next call. They end early if the file does.
  std::string_view at(std::uint64_t offset, std::uint64_t length) {
    constexpr std::uint64_t read_ahead = std::uint64_t{4} << 20;
    if (offset >= file_.size()) return {};
    const std::uint64_t left = file_.size() - offset;
    length = std::min(length, left);
    if (offset < start_ || offset + length > start_ + piece_.size()) {
      piece_ = file_.read(offset, std::min(std::max(length, read_ahead), left));
      start_ = offset;
    }
    return piece_.text().substr(offset - start_, length);
  }

  bool has(std::string_view signature, std::uint64_t offset) {
    return at(offset, signature.size()) == signature;
  }

 private:
  const Blob& file_;
  Bytes piece_;
  std::uint64_t start_ = 0;
};

/// The end records, as they were found.
struct FoundEnd {
  ZipEnd record{};
  /// The offset of the first end record, which is where the directory normally ends.
  std::uint64_t offset = 0;
  bool is_zip64 = false;
  bool ends_file = false;
  std::string comment{};
};

/// The position of the end record in the file's tail. A comment, or a zip file that is stored in
/// this one, may hold the same signature. The record is therefore the first that reaches just to
/// the end of the file. If other data follow the archive, it is the last that fits.
std::optional<std::size_t> end_record_in(std::string_view tail) {
  std::optional<std::size_t> last;
  for (std::size_t at = tail.find(zip_end_signature);
       at != std::string_view::npos && tail.size() - at >= zip_end_size;
       at = tail.find(zip_end_signature, at + 1)) {
    const std::uint64_t end = at + full_size_of_zip_end(tail.substr(at));
    if (end == tail.size()) return at;
    if (end < tail.size()) last = at;
  }
  return last;
}

/// Takes the Zip64 end record in place of the plain one, if there is one.
void read_zip64_end(PieceReader& file, FoundEnd& end) {
  if (end.offset < zip64_end_size + zip64_locator_size) return;
  const std::uint64_t locator = end.offset - zip64_locator_size;
  if (!file.has(zip64_locator_signature, locator)) return;
  const std::uint64_t stated = parse_zip64_locator(file.at(locator, zip64_locator_size));
  // The stated offset is too low if data were put ahead of the archive.
  const std::uint64_t usual = locator - zip64_end_size;
  end.offset = file.has(zip64_end_signature, usual) ? usual : stated;
  if (end.offset > usual || !file.has(zip64_end_signature, end.offset)) {
    fail(Errc::corrupt_data, "found no Zip64 end record at offset {}", stated);
  }
  end.record = parse_zip64_end(file.at(end.offset, zip64_end_size));
  end.is_zip64 = true;
}

FoundEnd read_end_records(PieceReader& file, std::uint64_t size) {
  const std::uint64_t tail_offset = size - std::min(size, zip_tail_bytes);
  const std::string_view tail = file.at(tail_offset, zip_tail_bytes);
  const std::optional<std::size_t> at = end_record_in(tail);
  if (!at) {
    fail(Errc::corrupt_data,
         "found no valid zip directory at the end of its {} bytes; it may be cut short", size);
  }
  const std::string_view record = tail.substr(*at, full_size_of_zip_end(tail.substr(*at)));
  FoundEnd end{.record = parse_zip_end(record),
               .offset = tail_offset + *at,
               .ends_file = *at + record.size() == tail.size(),
               .comment = std::string(record.substr(zip_end_size))};
  read_zip64_end(file, end);
  if (end.record.is_split) {
    fail(Errc::unsupported,
         "it is one part of a zip file that is split into several; join them with `zip -s 0`");
  }
  return end;
}

/// Where the directory starts. That is later than stated if data were put ahead of the archive.
std::uint64_t find_directory(PieceReader& file, const FoundEnd& end) {
  const std::uint64_t size = end.record.directory_size;
  const std::uint64_t stated = end.record.directory_offset;
  if (size <= end.offset && stated <= end.offset - size) {
    if (size > most_zip_directory_bytes) {
      fail(Errc::limit_exceeded, "the zip directory has {} bytes, and the limit is {}", size,
           most_zip_directory_bytes);
    }
    const std::uint64_t usual = end.offset - size;
    if (size == 0 && stated == usual) return stated;
    // An end record that does not end the file may be that of a zip file within this one.
    if (size != 0 && end.ends_file && file.has(zip_central_signature, usual)) return usual;
    if (size != 0 && file.has(zip_central_signature, stated)) return stated;
  }
  fail(Errc::corrupt_data,
       "found no valid zip directory of {} bytes at offset {}; the file may be cut short, or be a "
       "part of a larger one",
       size, stated);
}

/// Info-ZIP, without Zip64, keeps only the lowest 16 bits of the count.
void require_entry_count(const FoundEnd& end, std::uint64_t found) {
  for (const std::uint64_t stated : {end.record.entries, end.record.entries_on_disk}) {
    if (stated == (end.is_zip64 ? found : found & 0xFFFF)) continue;
    fail(Errc::corrupt_data, "the zip directory has {} entries, but its end record says {}", found,
         stated);
  }
}

/// The whole record at `offset`, which must not reach beyond `end`.
std::string_view central_header_at(PieceReader& file, std::uint64_t offset, std::uint64_t end) {
  if (end - offset >= zip_central_header_size && file.has(zip_central_signature, offset)) {
    const std::uint64_t size =
        full_size_of_zip_central_header(file.at(offset, zip_central_header_size));
    if (size <= end - offset) return file.at(offset, size);
  }
  fail(Errc::corrupt_data, "found no valid entry of the zip directory at offset {}", offset);
}

/// Gives each entry its ZipListing. `digests` has the two of each entry's name.
void add_listings(NamedZipEntries& entries,
                  const std::vector<std::array<std::uint32_t, 2>>& digests,
                  std::uint64_t directory_offset) {
  std::vector<std::uint64_t> starts{directory_offset};
  for (const auto& [name, entry] : entries) starts.push_back(*entry.offset);
  std::stable_sort(starts.begin(), starts.end());
  const auto listings = std::make_shared<std::vector<ZipListing>>(entries.size());
  for (std::size_t i = 0; i < entries.size(); ++i) {
    ZipEntry& entry = entries[i].second;
    ZipListing& listing = (*listings)[i];
    listing.name_digest = digests[i][0];
    listing.stored_name_digest = digests[i][1];
    const auto next = std::upper_bound(starts.begin(), starts.end(), *entry.offset);
    listing.end = next == starts.end() ? 0 : *next;
    entry.listing = {listings, &listing};
  }
}

}  // namespace

ZipDirectory read_zip_directory(const std::shared_ptr<const Blob>& file) {
  if (file->size() == 0) fail(Errc::corrupt_data, "found 0 bytes, expected a zip file");
  PieceReader reader(*file);
  const FoundEnd end = read_end_records(reader, file->size());
  const std::uint64_t start = find_directory(reader, end);
  const std::uint64_t size = end.record.directory_size;

  const std::uint64_t bytes_ahead = start - end.record.directory_offset;
  ZipDirectory directory{{}, end.comment};
  std::vector<std::array<std::uint32_t, 2>> digests;
  for (std::uint64_t offset = start; offset < start + size;) {
    const std::string_view record = central_header_at(reader, offset, start + size);
    const ZipHeader header = parse_zip_central_header(record);
    std::string name = zip_name_of(header);
    digests.push_back({zip_name_digest(name), zip_name_digest(header.name)});
    directory.entries.emplace_back(std::move(name),
                                   ZipEntry{header.fields, file, header.offset + bytes_ahead});
    offset += record.size();
  }
  require_entry_count(end, directory.entries.size());
  add_listings(directory.entries, digests, start);
  return directory;
}

}  // namespace omnizarr
