#include "zarr/store/zip_directory.hpp"

#include "core/error.hpp"
#include "core/fork_guard.hpp"

#ifndef OMNIZARR_HAS_ZIP

namespace omnizarr {

void require_zip_component() {
  fail(Errc::unsupported,
       "this build has no support for zip files; install libzip (Debian: libzip-dev) and build "
       "omnizarr again with -DOMNIZARR_WITH_ZIP=ON");
}

ZipDirectory read_zip_directory(const std::shared_ptr<const Blob>& /*file*/) {
  require_zip_component();
  return {};
}

}  // namespace omnizarr

#else

#include <zip.h>

#include <algorithm>
#include <exception>

namespace omnizarr {
namespace {

/// A blob as libzip reads it. A handle of libzip serves one thread, so entries are not read through
/// it; yet it has no call that says where an entry lies. It is therefore let read an entry's first
/// byte from a file that seems to hold only zeros, and so local headers of no variable length. That
/// shows the place, and costs no I/O.
class Source {
 public:
  explicit Source(const Blob& file) : file_(file) {}

  static zip_int64_t callback(void* self, void* data, zip_uint64_t length,
                              zip_source_cmd_t command) {
    auto& source = *static_cast<Source*>(self);
    try {
      return source.serve(data, length, command);
    } catch (...) {
      source.failure_ = std::current_exception();
      zip_error_set(&source.error_, ZIP_ER_READ, 0);
      return -1;
    }
  }

  /// Throws what the blob threw, if it did.
  void rethrow() const {
    if (failure_) std::rethrow_exception(failure_);
  }

  /// The offset of the entry's local header, or the file's end if libzip finds none.
  std::uint64_t locate(zip_t* archive, zip_uint64_t index) {
    gives_zeros_ = true;
    zip_file_t* const entry = zip_fopen_index(archive, index, ZIP_FL_COMPRESSED);
    if (entry == nullptr) return file_.size();
    last_read_ = 0;
    std::byte first{};
    zip_fread(entry, &first, 1);
    zip_fclose(entry);
    return last_read_ < zip_local_header_size ? file_.size() : last_read_ - zip_local_header_size;
  }

 private:
  zip_int64_t serve(void* data, zip_uint64_t length, zip_source_cmd_t command) {
    switch (command) {
      case ZIP_SOURCE_SUPPORTS: return ZIP_SOURCE_SUPPORTS_SEEKABLE;
      case ZIP_SOURCE_READ: return read(static_cast<std::byte*>(data), length);
      case ZIP_SOURCE_TELL: return static_cast<zip_int64_t>(position_);
      case ZIP_SOURCE_ERROR: return zip_error_to_data(&error_, data, length);
      case ZIP_SOURCE_SEEK: {
        const zip_int64_t to =
            zip_source_seek_compute_offset(position_, file_.size(), data, length, &error_);
        if (to < 0) return -1;
        position_ = static_cast<std::uint64_t>(to);
        return 0;
      }
      case ZIP_SOURCE_STAT: {
        auto* const status = static_cast<zip_stat_t*>(data);
        zip_stat_init(status);
        status->size = file_.size();
        status->valid |= ZIP_STAT_SIZE;
        return sizeof(zip_stat_t);
      }
      default: return 0;
    }
  }

  zip_int64_t read(std::byte* out, std::uint64_t length) {
    length = std::min(length, file_.size() - position_);
    if (gives_zeros_) {
      std::fill_n(out, length, std::byte{});
    } else if (length != 0) {
      std::copy_n(buffered(length), length, out);
    }
    last_read_ = position_;
    position_ += length;
    return static_cast<zip_int64_t>(length);
  }

  /// libzip reads a record at a time, and each read of a remote file is a request.
  const std::byte* buffered(std::uint64_t length) {
    constexpr std::uint64_t read_ahead = std::uint64_t{4} << 20;
    if (position_ < buffer_start_ || position_ + length > buffer_start_ + buffer_.size()) {
      buffer_ =
          file_.read(position_, std::min(std::max(length, read_ahead), file_.size() - position_));
      buffer_start_ = position_;
    }
    return buffer_.data() + (position_ - buffer_start_);
  }

  const Blob& file_;
  std::uint64_t position_ = 0;
  std::uint64_t last_read_ = 0;
  bool gives_zeros_ = false;
  Bytes buffer_;
  std::uint64_t buffer_start_ = 0;
  zip_error_t error_{};
  std::exception_ptr failure_;
};

using Archive = std::unique_ptr<zip_t, decltype(&zip_discard)>;

Archive open_archive(Source& source, std::uint64_t size) {
  zip_error_t error{};
  zip_source_t* const input = zip_source_function_create(Source::callback, &source, &error);
  if (input == nullptr) throw std::bad_alloc();
  Archive archive(zip_open_from_source(input, ZIP_RDONLY, &error), zip_discard);
  if (!archive) zip_source_free(input);
  source.rethrow();
  if (archive) return archive;
  const std::string reason = zip_error_strerror(&error);
  zip_error_fini(&error);
  fail(Errc::corrupt_data,
       "found no valid zip directory at the end of its {} bytes; it may be cut short ({})", size,
       reason);
}

}  // namespace

void require_zip_component() {}

ZipDirectory read_zip_directory(const std::shared_ptr<const Blob>& file) {
  if (file->size() == 0) fail(Errc::corrupt_data, "found 0 bytes, expected a zip file");
  const ForkGuard guard;  // libzip calls mktime, which locks the time zone.
  Source source(*file);
  const Archive archive = open_archive(source, file->size());
  ZipDirectory directory;
  int length = 0;
  if (const char* comment = zip_get_archive_comment(archive.get(), &length, ZIP_FL_ENC_RAW)) {
    directory.comment.assign(comment, static_cast<std::size_t>(length));
  }
  const auto count = static_cast<zip_uint64_t>(zip_get_num_entries(archive.get(), 0));
  directory.entries.reserve(count);
  for (zip_uint64_t index = 0; index < count; ++index) {
    zip_stat_t status;
    if (zip_stat_index(archive.get(), index, 0, &status) != 0) {
      fail(Errc::corrupt_data, "zip entry {}: {}", index, zip_strerror(archive.get()));
    }
    ZipEntry entry{.source = file,
                   .size = status.size,
                   .stored_size = status.comp_size,
                   .crc = status.crc,
                   .method = status.comp_method,
                   .encrypted = status.encryption_method != ZIP_EM_NONE,
                   .modified = status.mtime};
    zip_file_get_external_attributes(archive.get(), index, 0, &entry.system, &entry.attributes);
    if (entry.stored_size == 0) {
      entry.source = Blob::of({});
    } else {
      entry.offset = source.locate(archive.get(), index);
    }
    directory.entries.emplace_back(status.name, std::move(entry));
  }
  return directory;
}

}  // namespace omnizarr

#endif
