// Decompressors that give their output a piece at a time.
#pragma once

#include <span>

#include "omnizarr/codec.hpp"

namespace omnizarr {

class DecodeStream {
 public:
  virtual ~DecodeStream() = default;
  /// Fills `out`, or as much of it as is left, and returns how much that was. By the time it
  /// returns less, it has checked the stream's end and its checksums.
  virtual std::size_t read(std::span<std::byte> out) = 0;
};

/// All of the stream, within the context's bound. Where the size is not known in advance, memory
/// grows with what really comes out.
Bytes drain(DecodeStream& stream, CodecContext& context);

}  // namespace omnizarr
