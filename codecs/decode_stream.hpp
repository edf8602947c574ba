// Decompressors that give their output a piece at a time.
#pragma once

#include <span>

#include "omnizarr/codec.hpp"

namespace omnizarr {

class DecodeStream {
 public:
  virtual ~DecodeStream() = default;
  /// Fills `out` with as many bytes as are left, and returns their number. If that is less than the
  /// size of `out`, the end of the stream and its checksums have been checked.
  virtual std::size_t read(std::span<std::byte> out) = 0;
};

/// Decodes the whole stream, within the context's bound. If the size is not known in advance, the
/// buffer grows with the actual output.
Bytes drain(DecodeStream& stream, CodecContext& context);

}  // namespace omnizarr
