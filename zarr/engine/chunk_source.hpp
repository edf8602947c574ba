// Where the engine gets chunks: Zarr keys, the inside of a shard, or a foreign file.
#pragma once

#include <memory>
#include <string>

#include "codecs/chain.hpp"
#include "core/function_ref.hpp"
#include "omnizarr/store.hpp"

namespace omnizarr {

/// One version of one chunk.
struct StoredChunk {
  std::shared_ptr<const Blob> blob;  ///< Null if the chunk is absent.
  std::string place;                 ///< As messages show it.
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
  /// As StoreTraits::concurrent_requests.
  virtual unsigned concurrent_requests() const { return 0; }
};

}  // namespace omnizarr
