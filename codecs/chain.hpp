// The codecs of an array, or of a shard's inner chunks or index, run as one.
#pragma once

#include <vector>

#include "codecs/registry.hpp"

namespace omnizarr {

class ForwardReader;

/// A codec as omnizarr would write it.
struct CodecDescription {
  std::string name;
  ObjectText settings{};
  /// Whether the format implies the codec, as v2 implies `bytes`. It then has its v3 name and
  /// settings.
  bool implied = false;
  /// The ChunkSpec that a user's factory was given, as text, or else empty. Two such codecs make
  /// the same bytes only if they were told the same.
  std::string told{};
};

/// A chain is array codecs, then a serializer or sharding, then bytes codecs. Errors name the
/// codec. The engine walks a shard itself, using the members that run one part of the chain.
class CodecChain {
 public:
  /// The elements that go in, and those that reach the serializer or the shard.
  const ArraySpec& elements() const { return elements_; }
  const ArraySpec& serialized_elements() const { return serialized_elements_; }
  const std::vector<CodecDescription>& descriptions() const { return descriptions_; }
  /// Returns the v3 `codecs` list, indented for a list that is `depth` levels deep in its document.
  std::string v3_text(int depth) const;

  /// Returns null if the chain is not sharded.
  const Sharding* sharding() const { return sharding_.get(); }
  /// The combined axis order of the array codecs, if they only permute axes.
  const std::optional<Dims>& permutation() const { return permutation_; }
  bool has_bytes_codecs() const { return !bytes_codecs_.empty(); }
  /// Returns Serializer::plain_swap_width() if the array codecs only permute axes.
  std::optional<std::size_t> plain_swap_width() const;

  /// The shape after the array codecs.
  Dims serialized_shape(const Dims& shape) const;
  /// The size before the bytes codecs, and the size after them. These throw for a shape that a
  /// codec cannot take.
  SizeBound serialized_size(const Dims& shape) const;
  SizeBound encoded_size(const Dims& shape) const;

  /// These run a whole chain that has no sharding. The result may share memory with the input. If
  /// `target` has the size of the serialized chunk, the bytes codecs may decode into it.
  Bytes encode(const Block& decoded, const ChunkContext& chunk) const;
  Block decode(Bytes encoded, const Dims& shape, const ChunkContext& chunk,
               std::span<std::byte> target = {}) const;

  Block encode_array(Block block, const ChunkContext& chunk) const;
  Block decode_array(Block block, const Dims& shape, const ChunkContext& chunk) const;
  Bytes encode_bytes(Bytes bytes, const ChunkContext& chunk) const;
  Bytes decode_bytes(Bytes bytes, SizeBound decoded, const ChunkContext& chunk,
                     std::span<std::byte> target = {}) const;
  /// can_stream() tells whether the first bytes codec is a StreamingCodec. If so, open_stream()
  /// returns the result of StreamingCodec::open.
  bool can_stream() const;
  std::unique_ptr<ForwardReader> open_stream(Bytes bytes, std::uint64_t size,
                                             const ChunkContext& chunk) const;

 private:
  friend class ChainBuilder;
  template <class Codec>
  struct Stage {
    std::string name;
    std::shared_ptr<const Codec> codec;
  };

  explicit CodecChain(const ArraySpec& elements)
      : elements_(elements), serialized_elements_(elements) {}

  /// Undoes the bytes codecs from the last down to the one at `first`.
  Bytes decode_down_to(std::size_t first, Bytes bytes, SizeBound decoded, const ChunkContext& chunk,
                       std::span<std::byte> target) const;

  ArraySpec elements_;
  ArraySpec serialized_elements_;
  std::vector<CodecDescription> descriptions_;
  std::vector<Stage<ArrayCodec>> array_codecs_;
  Stage<Serializer> serializer_;
  std::shared_ptr<const Sharding> sharding_;
  std::vector<Stage<BytesCodec>> bytes_codecs_;
  std::optional<Dims> permutation_;
  std::uint64_t max_chunk_bytes_ = 0;
};

}  // namespace omnizarr
