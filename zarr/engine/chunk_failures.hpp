// The requests of a batch that fail within one stored chunk, while the others go on.
#pragma once

#include <mutex>
#include <utility>
#include <vector>

#include "core/error.hpp"
#include "zarr/engine/demands.hpp"

namespace omnizarr {

/// Holds the failures of one attempt to read a stored chunk, since a later attempt may succeed.
/// Several threads may call add() at once.
class ChunkFailures {
 public:
  /// Whether `error` concerns the whole attempt, whichever part of the chunk has met it.
  static bool ends_attempt(const Error& error) {
    return error.code() == Errc::conflict || error.code() == Errc::cancelled;
  }

  void add(std::size_t item, const Error& error) {
    const std::lock_guard lock(mutex_);
    failures_.emplace_back(item, error);
  }
  void clear() { failures_.clear(); }

  /// Throws one of the failures, if there are any. It prefers one that the stored chunk is to blame
  /// for, since a cache must then forget the chunk.
  void throw_any() const {
    for (const auto& [item, error] : failures_) {
      if (error.code() != Errc::out_of_range) throw error;
    }
    if (!failures_.empty()) throw Error(failures_.front().second);
  }
  void report_to(ItemErrors& errors) const {
    for (const auto& [item, error] : failures_) errors.record(item, error);
  }

 private:
  std::mutex mutex_;
  std::vector<std::pair<std::size_t, Error>> failures_;
};

}  // namespace omnizarr
