#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>

#include "omnizarr/codec.hpp"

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
};

/// The threads, limits and codecs that arrays share. Cheap to copy; any thread may use it.
class Context {
 public:
  /// The process-wide context, which has the default options.
  Context();
  explicit Context(ContextOptions options);

 private:
  friend struct Access;
  struct Impl;
  std::shared_ptr<Impl> impl_;
};

}  // namespace omnizarr
