// Decoding only the parts of a chunk that are wanted, in pieces that stay in cache.
#pragma once

#include <memory>

#include "codecs/codec.hpp"

namespace omnizarr {

/// The decoded bytes of one chunk, from front to back.
class ForwardReader {
 public:
  virtual ~ForwardReader() = default;
  /// A range must not start before the end of the one before. The bytes last until the next call.
  virtual std::span<const std::byte> read(std::uint64_t offset, std::size_t length) = 0;
  /// Ends the reading. A stream that carries a checksum is first decoded to its end.
  virtual void finish() {}
};

class StreamingCodec : public BytesCodec {
 public:
  /// Returns a reader of the `size` bytes that `in` must decode to, or null if this input has to be
  /// decoded whole. A thread may have only one reader at a time, and must decode nothing else
  /// meanwhile.
  virtual std::unique_ptr<ForwardReader> open(Bytes in, std::uint64_t size,
                                              const ChunkContext& chunk) const = 0;
};

}  // namespace omnizarr
