// Telling every cache of the process, whatever its Context, that chunks have changed.
#pragma once

#include <mutex>

#include "core/dims.hpp"
#include "zarr/store/location.hpp"

namespace omnizarr {

class ChunkCache;

/// Makes `cache` one of those that are told, for as long as it lives.
void watch_for_changes(const std::shared_ptr<ChunkCache>& cache);

/// The name of a folder in the caches, which is the same however it was reached. Those of the
/// folders below it begin with it. Unless the store is a directory, other stores may have it too.
std::string cache_folder(const Location& location);

/// A folder that is written to. While the process has no cache, it costs nothing.
class ChangingFolder {
 public:
  /// `location` must outlive it.
  explicit ChangingFolder(const Location& location) : location_(location) {}

  /// Its name in the caches, as of the first call.
  const std::string& name() const;

 private:
  const Location& location_;
  mutable std::once_flag once_;
  mutable std::string name_;
};

/// Lives while a chunk, or all in and below a folder, is changed. The caches forget that at its
/// end, even after a failure, since the change may have been made all the same.
class Change {
 public:
  explicit Change(const ChangingFolder& folder, const Dims* chunk = nullptr);
  Change(const Change&) = delete;
  Change& operator=(const Change&) = delete;
  ~Change();

 private:
  const ChangingFolder& folder_;
  const Dims* chunk_;
};

}  // namespace omnizarr
