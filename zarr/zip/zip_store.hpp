// A zip file as a store.
#pragma once

#include <map>

#include "omnizarr/store.hpp"
#include "zarr/zip/zip_audit.hpp"

namespace omnizarr {

/// What a zip file holds.
struct ZipContent {
  using Entries = std::map<std::string, ZipEntry, std::less<>>;

  static ZipContent read(const std::shared_ptr<const Blob>& file, bool is_remote);

  std::shared_ptr<Blob> open(std::string_view key) const;
  std::vector<StoreEntry> list(std::string_view prefix) const;
  /// Returns the prefix below which the whole hierarchy lies, or "".
  std::string top_folder() const;
  /// Returns `quirks`, and that of a top folder.
  std::vector<Quirk> all_quirks() const;
  /// Returns an error for each entry below `prefix` whose local header disagrees with the
  /// directory. It reads every such header that has not been read yet.
  std::vector<Error> faults(std::string_view prefix) const;

  Entries keys;
  /// Folders, macOS's metadata, and names that lead outside: never read, but kept in a rewrite.
  Entries others;
  std::string comment;
  std::vector<Quirk> quirks;
  /// The audit is null if the entries are known to be sound.
  std::shared_ptr<const ZipAudit> audit;
};

class ZipStore : public Store {
 public:
  /// `shown` is the file's path or URL, as messages show it.
  explicit ZipStore(std::string shown) : shown_(std::move(shown)) {}

  std::string describe(std::string_view key) const final { return shown_ + "/" + std::string(key); }
  const std::string& shown() const { return shown_; }

 private:
  std::string shown_;
};

/// A read-only store over `file`, which may be remote. Reads take no lock.
std::shared_ptr<ZipStore> read_zip(const std::shared_ptr<const Blob>& file, std::string shown,
                                   unsigned concurrent_requests = 0);

}  // namespace omnizarr
