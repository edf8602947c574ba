#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <nlohmann/json_fwd.hpp>

#include "omnizarr/bytes.hpp"

namespace omnizarr {

/// What the metadata says about the size of some bytes.
struct SizeBound {
  std::uint64_t max = 0;
  bool exact = false;  ///< Whether the size is always `max`.

  /// With a fixed number of bytes added.
  constexpr SizeBound plus(std::uint64_t bytes) const {
    constexpr std::uint64_t most = std::numeric_limits<std::uint64_t>::max();
    return {max > most - bytes ? most : max + bytes, exact};
  }
  /// After any sane compressor, on its worst input.
  constexpr SizeBound compressed() const { return {plus(max).plus(65536).max, false}; }
};

/// What the engine tells a codec about one call.
class CodecContext {
 public:
  CodecContext(const CodecContext&) = delete;
  CodecContext& operator=(const CodecContext&) = delete;

  /// The size of the decoded side.
  SizeBound decoded_size() const noexcept;
  /// Memory for the call's result; when decoding, it may be the reader's own destination. Throws
  /// Errc::corrupt_data if a decoder asks for more than decoded_size() allows, so a size from a
  /// chunk's header may be passed unchecked. Scratch memory is a plain Buffer.
  Buffer allocate(std::uint64_t size);

 private:
  friend struct CodecCall;
  CodecContext() = default;
};

/// A codec from bytes to bytes: a v3 `bytes -> bytes` codec, or a v2 filter or compressor. It is
/// immutable, and many threads call it at once. The engine adds the key and the codec's name to an
/// Error that it throws, and checks the size of what it decodes.
class BytesCodec {
 public:
  virtual ~BytesCodec() = default;

  virtual SizeBound encoded_size(SizeBound decoded) const { return decoded.compressed(); }
  /// Either may return a slice of `in`. Damaged input is Errc::corrupt_data.
  virtual Bytes encode(Bytes in, CodecContext& context) const = 0;
  virtual Bytes decode(Bytes in, CodecContext& context) const = 0;
};

/// Makes a codec from its v3 `configuration`, or from its v2 object less the `id`.
using CodecFactory = std::function<std::shared_ptr<const BytesCodec>(const nlohmann::json&)>;

}  // namespace omnizarr
