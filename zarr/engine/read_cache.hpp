// The seam between the reader and a cache. The reader asks only for whole chunks and for shard
// indexes, so a cache knows nothing of what a read selects or where the elements go.
#pragma once

#include "zarr/engine/reader.hpp"

namespace omnizarr {

/// The positions that lead to an inner chunk, one per shard. Empty for the stored chunk itself.
using PartPath = std::vector<std::int64_t>;

/// A decoded chunk, or the index of a shard that has_separate_inner_chunks().
struct DecodedPart {
  Block block;
  std::optional<OpenShard> shard;
};

/// The cache of one version of one stored chunk or shard. Any thread may call any member.
class CachedParts {
 public:
  virtual ~CachedParts() = default;

  /// Finds the part at `path`, or decodes and keeps it. Returns null if there is no room for it.
  virtual std::shared_ptr<const DecodedPart> get(const PartPath& path,
                                                 const EncodedChunk& encoded) const = 0;
  /// Loads a chunk that a later read is expected to want.
  virtual void preload(const PartPath& path, const EncodedChunk& encoded) const = 0;
  /// Announces a preload() whose bytes are still to be fetched, so that a read waits for them and
  /// does not fetch them too. Returns false if the part needs no loading, or has no room. Only a
  /// prefetch of one inner chunk may call it.
  virtual bool reserve(const PartPath& path) const = 0;
  /// Whether the part is there or is being loaded, so that its bytes need not be fetched.
  virtual bool has(const PartPath& path) const = 0;
};

/// ReadCache::visit() in steps, for a caller that opens the chunk itself and without waiting.
class CacheEntry {
 public:
  enum class State {
    known,    ///< The chunk need not be opened.
    claimed,  ///< The caller must open it, and call release().
    busy,     ///< Another read is opening it. Call claim() again after `on_release`.
  };

  virtual ~CacheEntry() = default;

  /// `on_release` may be called on any thread, even after this object is gone.
  virtual State claim(std::function<void()> on_release) = 0;
  /// The arguments with which to open the chunk.
  virtual FirstRead first_read() const = 0;
  virtual QuirkLog& quirks() = 0;
  /// Takes the opened chunk, or null after a failure. It does not block. Throws Errc::conflict if
  /// the cache had another version.
  virtual void release(const StoredChunk* opened) = 0;

  /// The chunk and its parts, once it is known or released. They live as long as this object.
  virtual StoredChunk chunk() const = 0;
  virtual const CachedParts& parts() const = 0;
  virtual void note_failure(const Error& error) = 0;
};

class ReadCache {
 public:
  /// Takes the members of a StoredChunk, and the cache of its parts.
  using Visitor = FunctionRef<void(const BlobPtr& blob, std::string_view place,
                                   const CodecChain* codecs, const CachedParts* parts)>;

  virtual ~ReadCache() = default;

  /// Calls `read` with the stored chunk at `index`, whose blob is opened only if it is read from.
  /// Returns false if the chunk must be read without the cache: there is no room for it, or it was
  /// replaced during the call.
  virtual bool visit(const Dims& index, Visitor read) const = 0;
  /// Returns null if there is no room for the chunk. `index` must outlive the result.
  virtual std::unique_ptr<CacheEntry> enter(const Dims& index) const = 0;
};

}  // namespace omnizarr
