#include "zarr/zip/zip_location.hpp"

#include "core/error.hpp"
#include "core/file_blob.hpp"
#include "core/local_paths.hpp"
#include "core/os/fork_guard.hpp"
#include "core/text.hpp"
#include "omnizarr/zip.hpp"
#include "zarr/store/keys.hpp"
#include "zarr/store/links.hpp"
#include "zarr/store/windowed_blob.hpp"
#include "zarr/zip/zip_writer.hpp"

namespace omnizarr {
namespace {

/// The registry of writers. The process has one writer for each file, since two would undo each
/// other's changes.
struct ZipWriters {
  std::mutex mutex;
  std::map<std::string, std::weak_ptr<ZipWriter>> by_path;
};

/// Returns the file's writer. In Mode::read it creates none, and may return null.
std::shared_ptr<ZipWriter> zip_writer_of(const std::string& path, Mode mode) {
  // Never destroyed, so that a handle in a static variable may outlive it.
  static auto& writers = *new ZipWriters();
  const ForkSafeLock lock(writers.mutex);
  std::erase_if(writers.by_path, [](const auto& entry) { return entry.second.expired(); });
  const auto found = writers.by_path.find(path);
  std::shared_ptr<ZipWriter> writer =
      found == writers.by_path.end() ? nullptr : found->second.lock();
  if (writer) writer->refresh();
  if (writer || mode == Mode::read) return writer;
  writer = std::make_shared<ZipWriter>(path);
  writers.by_path[path] = writer;
  return writer;
}

bool is_named_as_zip(const Location& location) {
  constexpr std::size_t ending = 4;
  const std::string name = location.name();
  return name.size() > ending && has_zip_ending(name);
}

bool starts_as_zip(const std::string& path) {
  const std::shared_ptr<Blob> file = open_file_blob(path);
  return file && file->size() >= 4 && file->read(0, 4).text() == zip_local_signature;
}

/// Returns the part of a local path that is a zip file, or is to become one.
std::optional<Location> local_zip(const Location& path, Mode mode) {
  std::optional<Location> new_zip;
  for (std::optional<Location> next = path; next; next = next->parent()) {
    const std::string name = local_folder(*next).value();
    if (const std::optional<FileStatus> status = status_of(name); !status) {
      if (mode != Mode::read && is_named_as_zip(*next)) new_zip = next;
      if (is_named_as_zip(*next) && zip_writer_of(without_links(name), Mode::read)) {
        return next;
      }
    } else if (status->is_regular() && (is_named_as_zip(*next) || starts_as_zip(name))) {
      return next;
    } else {
      break;
    }
  }
  return new_zip;
}

/// A value that is opened for each read, since a process cannot keep every chunk open.
class ReopenedValue final : public Blob {
 public:
  ReopenedValue(std::shared_ptr<Store> store, std::string key, std::uint64_t size)
      : store_(std::move(store)), key_(std::move(key)), size_(size) {}

  std::uint64_t size() const override { return size_; }
  std::string version() const override { return {}; }
  void read_into(std::uint64_t offset, std::span<std::byte> out) const override {
    const std::shared_ptr<Blob> value = store_->open(key_, {});
    if (!value || value->size() != size_)
      throw Error(Errc::conflict, "it changed while it was being packed", store_->describe(key_));
    value->read_into(offset, out);
  }

 private:
  std::shared_ptr<Store> store_;
  std::string key_;
  std::uint64_t size_;
};

Location inside(std::shared_ptr<Store> zip, const Location& file, const Location& path) {
  return with_store_quirks({std::move(zip), path.prefix.substr(file.prefix.size()), path.shown, 0});
}

}  // namespace

std::shared_ptr<Store> zip_store(const std::string& path, Mode mode) {
  if (path.empty()) fail(Errc::invalid_argument, "the path is empty");
  if (auto writer = zip_writer_of(without_links(absolute_path(path)), mode)) return writer;
  const std::shared_ptr<Blob> file = open_file_blob(path);
  if (!file) throw Error(Errc::not_found, "there is no such file", path);
  return read_zip(file, path);
}

Location through_local_zip(const Location& outer, Mode mode) {
  const std::optional<Location> file = local_zip(outer, mode);
  return file ? inside(zip_store(local_folder(*file).value(), mode), *file, outer) : outer;
}

Location through_remote_zip(const Location& outer, Mode mode) {
  for (std::optional<Location> next = outer; next; next = next->parent()) {
    if (!is_named_as_zip(*next)) continue;
    if (mode != Mode::read) {
      throw Error(Errc::read_only,
                  "a zip file at a URL cannot be written; write it locally, and upload it",
                  next->shown);
    }
    const std::string key = next->prefix.substr(0, next->prefix.size() - 1);
    if (const auto file = outer.store->open(key, {FirstRead::Part::tail, zip_tail_bytes})) {
      return inside(
          read_zip(with_read_windows(file), next->shown, outer.store->concurrent_requests()), *next,
          outer);
    }
  }
  return outer;
}

void pack_into_zip(const Location& from, const std::string& path, const std::string& prefix,
                   bool durable) {
  const std::shared_ptr<ZipWriter> zip = zip_writer_of(path, Mode::read_write);
  walk_keys(*from.store, from.prefix, [&](const std::string& key, std::uint64_t size) {
    // In a .ozx file the metadata comes first, so what is copied now would be copied again.
    if (ends_with_any_case(path, ".ozx")) {
      zip->put_at_flush(prefix + key,
                        std::make_shared<ReopenedValue>(from.store, from.key(key), size), durable);
    } else {
      zip->put_from(prefix + key, from.store->open(from.key(key), {}), durable);
    }
    return true;
  });
}

}  // namespace omnizarr
