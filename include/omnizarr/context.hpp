#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>

#include "omnizarr/codec.hpp"
#include "omnizarr/remote.hpp"

namespace omnizarr {

/// The host's own thread pool, to be used in place of omnizarr's.
class Executor {
 public:
  virtual ~Executor() = default;
  /// Runs `task` on another thread, at any later time. The task does not throw. No call waits for
  /// a task to start, so a busy pool costs only speed.
  virtual void submit(std::function<void()> task) = 0;
};

struct ContextOptions {
  /// The most threads that decode or encode for one call, the caller's included. With 1 omnizarr
  /// starts no thread. 0 means $OMNIZARR_THREADS, or else the cores that the process may use.
  unsigned threads = 0;
  std::shared_ptr<Executor> executor{};
  /// An array whose decoded chunk, or shard index, would be larger is refused.
  std::uint64_t max_chunk_bytes = std::uint64_t{16} << 30;
  /// Further codecs, by v3 `name` or v2 `id`. They take precedence over the built-in ones.
  std::map<std::string, CodecFactory, std::less<>> codecs{};
  /// Compress gzip and zlib with zlib itself: slower, but byte-identical with Python's zlib.
  bool deflate_with_zlib = false;

  /// The size of the cache of decoded chunks and shard indexes. 0 turns it off, and with it the
  /// three options below. Every write by this process is seen at once; one by another process is
  /// sure to be seen only by arrays that are opened afterwards.
  std::uint64_t cache_bytes = 0;
  /// Check at each read that a cached chunk is still the one in the store.
  bool revalidate_cache = false;
  /// Load chunks in the background while reads follow a pattern.
  bool read_ahead = true;
  /// The most files that the cache keeps open between reads.
  unsigned max_open_files = 64;

  RemoteOptions remote{};
};

/// What the arrays of a Context have done since it was made. Later releases may add members.
struct Statistics {
  std::uint64_t reads = 0;               ///< Of selections.
  std::uint64_t hits = 0;                ///< Chunks that a read found in the cache.
  std::uint64_t misses = 0;              ///< Chunks that it did not. Absent ones count as neither.
  std::uint64_t bytes_fetched = 0;       ///< Of chunks and shard indexes, as stored.
  std::uint64_t bytes_decoded = 0;       ///< Of the elements of the chunks decoded.
  std::uint64_t read_aheads = 0;         ///< Chunks read ahead or prefetched.
  std::uint64_t read_aheads_used = 0;    ///< Those that were then read.
  std::uint64_t read_aheads_wasted = 0;  ///< Those that left the cache unread.
  std::uint64_t cached_bytes = 0;        ///< In the cache now.
  std::uint64_t open_files = 0;          ///< Kept open by the cache now.
};

/// The threads, limits, codecs and cache that arrays share. Cheap to copy; any thread may use it.
class Context {
 public:
  /// The process-wide context, which has the default options.
  Context();
  explicit Context(ContextOptions options);

  Statistics statistics() const;
  /// Empties the cache and closes its files.
  void clear_cache() const;

 private:
  friend struct Access;
  struct Impl;
  std::shared_ptr<Impl> impl_;
};

}  // namespace omnizarr
