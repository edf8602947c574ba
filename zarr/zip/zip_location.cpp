#include "zarr/zip/zip_location.hpp"

#include <boost/filesystem/operations.hpp>

#include "core/error.hpp"
#include "core/file_blob.hpp"
#include "core/json.hpp"
#include "core/os/fork_guard.hpp"
#include "core/text.hpp"
#include "omnizarr/zip.hpp"
#include "zarr/store/directory_store.hpp"
#include "zarr/store/windowed_blob.hpp"
#include "zarr/zip/zip_writer.hpp"

namespace omnizarr {

/// The one writer that the process has for each file. Two would undo each other's changes.
class ZipWriters {
 public:
  static ZipWriters& instance() {
    // Never destroyed, so that a handle in a static variable may outlive it.
    static auto* const writers = new ZipWriters();
    return *writers;
  }

  /// Null if there is none and `mode` is Mode::read.
  std::shared_ptr<ZipWriter> of(const std::string& path, Mode mode) {
    const ForkSafeLock lock(mutex_);
    std::erase_if(by_path_, [](const auto& entry) { return entry.second.expired(); });
    const auto found = by_path_.find(path);
    std::shared_ptr<ZipWriter> writer = found == by_path_.end() ? nullptr : found->second.lock();
    if (writer) writer->refresh();
    if (writer || mode == Mode::read) return writer;
    writer = std::make_shared<ZipWriter>(path);
    by_path_[path] = writer;
    if (holder_ != nullptr) holder_->writers_.push_back(writer);
    return writer;
  }

  HeldZips* exchange_holder(HeldZips* holder) {
    const std::lock_guard lock(mutex_);
    return std::exchange(holder_, holder);
  }

 private:
  std::mutex mutex_;
  std::map<std::string, std::weak_ptr<ZipWriter>> by_path_;
  HeldZips* holder_ = nullptr;
};

namespace {

bool is_named_as_zip(const Location& location) {
  constexpr std::size_t ending = 4;
  const std::string name = location.name();
  return name.size() > ending && ends_with_any_case(name, ".zip");
}

/// An absolute path without its links, so that a rename replaces the file and not a link to it.
std::string resolved(const std::string& path) {
  boost::system::error_code error;
  const std::string target = boost::filesystem::weakly_canonical(path, error).string();
  return error ? path : target;
}

bool starts_as_zip(const std::string& path) {
  const std::shared_ptr<Blob> file = open_file_blob(path);
  return file && file->size() >= 4 && file->read(0, 4).text() == zip_local_signature;
}

/// The part of a local path that is a zip file, or is to be one.
std::optional<Location> local_zip(const DirectoryStore& files, const Location& path, Mode mode) {
  std::optional<Location> new_zip;
  for (std::optional<Location> next = path; next; next = next->parent()) {
    const std::string name = files.folder_of(next->prefix);
    if (const std::optional<FileStatus> status = status_of(name); !status) {
      if (mode != Mode::read && is_named_as_zip(*next)) new_zip = next;
      if (is_named_as_zip(*next) && ZipWriters::instance().of(resolved(name), Mode::read)) {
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

Location inside(std::shared_ptr<Store> zip, const Location& file, const Location& path) {
  return with_zip_quirks({std::move(zip), path.prefix.substr(file.prefix.size()), path.shown, 0});
}

}  // namespace

std::shared_ptr<Store> zip_store(const std::string& path, Mode mode) {
  if (path.empty()) fail(Errc::invalid_argument, "the path is empty");
  if (auto writer = ZipWriters::instance().of(resolved(absolute_path(path)), mode)) return writer;
  const std::shared_ptr<Blob> file = open_file_blob(path);
  if (!file) throw Error(Errc::not_found, "there is no such file", path);
  return read_zip(file, path);
}

Location through_zip(const Location& outer, Mode mode) {
  if (const auto* files = dynamic_cast<const DirectoryStore*>(outer.store.get())) {
    const std::optional<Location> file = local_zip(*files, outer, mode);
    return file ? inside(zip_store(files->folder_of(file->prefix), mode), *file, outer) : outer;
  }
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

Location with_zip_quirks(Location location) {
  location.quirks.clear();
  for (const Quirk& quirk : location.store->quirks()) {
    const auto kind = std::ranges::find(quirk_kinds(), quirk.id, &QuirkKind::name);
    if (kind == quirk_kinds().end())
      throw Error(Errc::invalid_argument,
                  "the store reports the unknown quirk " + quote_json(quirk.id), location.shown);
    location.quirks.push_back({kind->id, quirk.detail});
  }
  const std::string top = location.store->root_prefix();
  if (top.empty()) return location;
  location.quirks.push_back(
      {QuirkId::zip_top_folder, "everything in the zip file is under " + quote_json(top)});
  location.root_length = top.size();
  if (top.starts_with(location.prefix)) {
    location.prefix = top;
  } else if (!location.prefix.starts_with(top)) {
    location.prefix.insert(0, top);
  }
  return location;
}

HeldZips::HeldZips() : outer_(ZipWriters::instance().exchange_holder(this)) {}

HeldZips::~HeldZips() {
  ZipWriters::instance().exchange_holder(outer_);
  for (const auto& writer : writers_) writer->abandon();
}

void HeldZips::finish() {
  for (const auto& writer : writers_) writer->flush();
  writers_.clear();
}

ZipRollback::ZipRollback(const Location& location)
    : writer_(std::dynamic_pointer_cast<ZipWriter>(location.store)), prefix_(location.prefix) {
  if (writer_) before_ = std::make_unique<ZipContent>(writer_->snapshot(prefix_));
}

ZipRollback::~ZipRollback() {
  if (writer_) writer_->restore(prefix_, std::move(*before_));
}

}  // namespace omnizarr
