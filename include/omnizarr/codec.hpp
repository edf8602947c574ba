#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <nlohmann/json_fwd.hpp>

#include "omnizarr/bytes.hpp"

namespace omnizarr {

/// An upper bound on a size in bytes, derived from the array's metadata.
struct SizeBound {
  std::uint64_t max = 0;
  bool exact = false;  ///< Whether the size is always `max`.

  /// Returns this bound with a fixed number of bytes added.
  constexpr SizeBound plus(std::uint64_t bytes) const {
    constexpr std::uint64_t most = std::numeric_limits<std::uint64_t>::max();
    return {max > most - bytes ? most : max + bytes, exact};
  }
  /// Returns a bound on the output of any reasonable compressor for its worst-case input.
  constexpr SizeBound compressed() const { return {plus(max).plus(65536).max, false}; }
};

/// The information and memory that omnizarr gives a codec for one call of encode() or decode().
class CodecContext {
 public:
  CodecContext(const CodecContext&) = delete;
  CodecContext& operator=(const CodecContext&) = delete;

  /// The bound on the size of the decoded data.
  SizeBound decoded_size() const noexcept;
  /// Allocates memory for the call's result. When decoding, this may be the destination of the read
  /// itself. Throws Errc::corrupt_data if a decoder asks for more than decoded_size() allows, so a
  /// size from a chunk's header may be passed unchecked. For scratch memory, use a plain Buffer.
  Buffer allocate(std::uint64_t size);

 private:
  friend struct CodecCall;
  CodecContext() = default;
};

/// A codec from bytes to bytes: a v3 `bytes -> bytes` codec, or a v2 filter or compressor. A codec
/// is immutable, and many threads call it at once. omnizarr adds the key and the codec's name to
/// any Error that the codec throws, and checks the size of the decoded result.
class BytesCodec {
 public:
  virtual ~BytesCodec() = default;

  virtual SizeBound encoded_size(SizeBound decoded) const { return decoded.compressed(); }
  /// encode() and decode() may return a slice of `in`. Throw Errc::corrupt_data for damaged input.
  virtual Bytes encode(Bytes in, CodecContext& context) const = 0;
  virtual Bytes decode(Bytes in, CodecContext& context) const = 0;
};

/// Makes a codec from its v3 `configuration`, or from its v2 object without the `id` member.
using CodecFactory = std::function<std::shared_ptr<const BytesCodec>(const nlohmann::json&)>;

}  // namespace omnizarr
