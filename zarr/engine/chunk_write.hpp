// The requests that change one stored chunk or shard: a read of the old one if that is needed, and
// a put on the condition that nobody has replaced it meanwhile. This step knows nothing of what is
// written; see writer.cpp.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "zarr/engine/writer.hpp"

namespace omnizarr {

/// One thread at a time may use it.
class ChunkWrite {
 public:
  using Pointer = std::shared_ptr<ChunkWrite>;

  /// `chunks` and `job` must outlive this object. Unless `needs_old` or `keeps_overhang` is set,
  /// the put has no condition.
  ChunkWrite(const KeyedChunks& chunks, const Dims& index, bool needs_old, bool keeps_overhang,
             const WriteJob& job);
  ChunkWrite(const ChunkWrite&) = delete;
  ChunkWrite& operator=(const ChunkWrite&) = delete;
  virtual ~ChunkWrite() = default;

  /// Stores the chunk on the calling thread, and starts again whenever another writer comes first.
  void store();

  /// Stores the `count` chunks that `make` returns, `window` at once, with no thread for a request
  /// in flight. Returns those for which another writer came first. They are left to store().
  static std::vector<Pointer> store_in_flight(std::uint64_t count, std::uint64_t window,
                                              const Scheduler& scheduler,
                                              FunctionRef<Pointer(std::uint64_t)> make);

 protected:
  /// Returns what is to replace `old`, or no parts if the chunk is to be absent.
  virtual Parts encode(const StoredChunk& old) = 0;
  /// Is called once the chunk has been stored.
  virtual void finish() = 0;

  const KeyedChunks& chunks_;
  const WriteJob& job_;
  const std::string place_;
  const bool keeps_overhang_;

 private:
  class Flight;

  bool is_unconditional() const { return !needs_old_ && !keeps_overhang_; }
  /// Most chunks are written once, so a put on the condition of absence saves a request.
  bool expects_absence() const { return !needs_old_ && !chunks_.has_edge_chunks; }
  Parts encode_opened(const StoredChunk& old);

  const Dims index_;
  const bool needs_old_;
};

}  // namespace omnizarr
