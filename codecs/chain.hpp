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
  /// The format implies it, as v2 does `bytes`; its name and settings are those of v3.
  bool implied = false;
};

/// Array codecs, then a serializer or sharding, then bytes codecs. Errors name the codec.
/// The engine handles a sharded chain itself, from the members that take one part of the chain.
class CodecChain {
 public:
  /// The elements that go in, and those that reach the serializer or the shard.
  const ArraySpec& elements() const { return elements_; }
  const ArraySpec& serialized_elements() const { return serialized_elements_; }
  const std::vector<CodecDescription>& descriptions() const { return descriptions_; }
  /// The v3 `codecs` list, for one that stands `depth` objects deep in its document.
  std::string v3_text(int depth) const;

  /// Null if the chain has a serializer.
  const Sharding* sharding() const { return sharding_.get(); }
  /// All the array codecs as one order, if they only permute axes.
  const std::optional<Dims>& permutation() const { return permutation_; }
  bool has_bytes_codecs() const { return !bytes_codecs_.empty(); }
  /// If the array codecs only permute axes: Serializer::plain_swap_width().
  std::optional<std::size_t> plain_swap_width() const;

  /// The shape after the array codecs.
  Dims serialized_shape(const Dims& shape) const;
  /// The size ahead of the bytes codecs, and after them. These throw for a shape that a codec
  /// cannot take.
  SizeBound serialized_size(const Dims& shape) const;
  SizeBound encoded_size(const Dims& shape) const;

  /// The whole of a chain without sharding. The result may share the input's memory. If `target`
  /// is the size of the serialized chunk, the bytes codecs may leave that there.
  Bytes encode(const Block& decoded, const ChunkContext& chunk) const;
  Block decode(Bytes encoded, const Dims& shape, const ChunkContext& chunk,
               std::span<std::byte> target = {}) const;

  Block encode_array(Block block, const ChunkContext& chunk) const;
  Block decode_array(Block block, const Dims& shape, const ChunkContext& chunk) const;
  Bytes encode_bytes(Bytes bytes, const ChunkContext& chunk) const;
  Bytes decode_bytes(Bytes bytes, SizeBound decoded, const ChunkContext& chunk,
                     std::span<std::byte> target = {}) const;
  /// Whether the first bytes codec is a StreamingCodec, and its reader; see StreamingCodec::open.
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
