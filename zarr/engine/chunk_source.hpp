// Where the engine gets chunks: the keys of a store, or a foreign file such as HDF5.
#pragma once

#include <exception>
#include <functional>
#include <memory>
#include <stop_token>
#include <string>

#include "codecs/chain.hpp"
#include "core/function_ref.hpp"
#include "omnizarr/store.hpp"

namespace omnizarr {

using BlobPtr = std::shared_ptr<const Blob>;

/// A pointer that does not own `blob`.
inline BlobPtr borrowed(const Blob& blob) { return {BlobPtr(), &blob}; }

/// One version of one chunk.
struct StoredChunk {
  BlobPtr blob;       ///< Null if the chunk is absent.
  std::string place;  ///< The chunk's path or URL, for messages.
  /// If not null, this chunk has these codecs in place of the array's. The source keeps them alive.
  const CodecChain* codecs = nullptr;
};

/// Any thread may call any member.
class ChunkSource {
 public:
  using Visitor = FunctionRef<void(const Dims& index, std::uint64_t stored_size)>;

  virtual ~ChunkSource() = default;

  virtual StoredChunk open(const Dims& index, const FirstRead& first, QuirkLog& quirks) const = 0;
  /// Visits each chunk that is present, even one beyond the array's shape, once.
  virtual void list(Visitor visit, QuirkLog& quirks) const = 0;
  /// How many requests are worth keeping in flight; 0 if the source has no latency.
  virtual unsigned concurrent_requests() const { return 0; }

  using OpenCallback = std::function<void(StoredChunk, std::exception_ptr)>;
  /// Starts an open() on the terms of Store::start_open(). `quirks` must live until `done` is
  /// called.
  virtual bool start_open(const Dims& /*index*/, const FirstRead& /*first*/, QuirkLog& /*quirks*/,
                          const std::stop_token& /*stop*/, const OpenCallback& /*done*/) const {
    return false;
  }
  /// False if start_open() is known to return false.
  virtual bool may_start_open() const { return false; }
};

}  // namespace omnizarr
