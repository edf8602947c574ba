// The kinds of codec, as a chain runs them. All are immutable, get the shape of the chunk with each
// call, and know nothing of stores. The third kind, BytesCodec, is public.
#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "core/block.hpp"
#include "core/quirks.hpp"
#include "omnizarr/codec.hpp"

namespace omnizarr {

/// The chunk that is being worked on.
struct ChunkContext {
  QuirkLog* quirks = nullptr;
  std::string_view key{};  ///< The chunk's key, as messages show it.

  /// Notes a quirk of this chunk's bytes; see QuirkLog::note.
  void tolerate(QuirkId id, std::string_view found) const {
    if (quirks != nullptr) quirks->note(id, found, key, {}, Errc::corrupt_data);
  }
};

/// The state behind every CodecContext.
struct CodecCall : CodecContext {
  CodecCall(const ChunkContext& of_chunk, SizeBound decoded_bound, bool is_decoding,
            std::span<std::byte> destination = {})
      : chunk(of_chunk), decoded(decoded_bound), decoding(is_decoding), target(destination) {}

  static CodecCall& of(CodecContext& context) { return static_cast<CodecCall&>(context); }

  const ChunkContext& chunk;
  SizeBound decoded;
  bool decoding;
  /// The destination of the read. The first allocation of exactly its size gets this memory.
  std::span<std::byte> target;
};

/// Throws Errc::corrupt_data unless `size` is one that `bound` allows.
void require_decoded_size(std::uint64_t size, SizeBound bound);

/// The elements at one point of a chain.
struct ArraySpec {
  DataType type;
  Fill fill;
};

/// A codec from arrays to arrays.
class ArrayCodec {
 public:
  virtual ~ArrayCodec() = default;

  /// Throws Errc::invalid_metadata for a shape that the codec cannot take.
  virtual Dims encoded_shape(const Dims& decoded) const { return decoded; }
  /// encode() and decode() may return a view of their input, with the same owner. The input may be
  /// strided and may have a byte swap pending; Block::to_packed undoes both.
  virtual Block encode(Block decoded, const ChunkContext& chunk) const = 0;
  virtual Block decode(Block encoded, const Dims& decoded_shape,
                       const ChunkContext& chunk) const = 0;
  /// Returns the axis order if the codec only permutes axes, and otherwise null.
  virtual const Dims* permutation() const { return nullptr; }
};

/// A codec from arrays to bytes, other than sharding.
class Serializer {
 public:
  virtual ~Serializer() = default;

  /// Throws Errc::invalid_metadata for a shape that the codec cannot take.
  virtual SizeBound encoded_size(const Dims& shape) const = 0;
  virtual Bytes encode(const Block& decoded, const ChunkContext& chunk) const = 0;
  /// The size of `encoded` has been checked against encoded_size().
  virtual Block decode(Bytes encoded, const Dims& shape, const ChunkContext& chunk) const = 0;
  /// Returns the Block::swap_width of the stored bytes if they are just the elements packed in C
  /// order, and need no validation. The engine may then read parts of a chunk without the codec.
  virtual std::optional<std::size_t> plain_swap_width() const { return std::nullopt; }
};

}  // namespace omnizarr
