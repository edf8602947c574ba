#include "codecs/chain.hpp"

#include "codecs/sharding.hpp"
#include "codecs/streaming.hpp"
#include "core/error.hpp"

namespace omnizarr {

std::string CodecChain::v3_text(int depth) const {
  const std::string margin(2 * static_cast<std::size_t>(depth), ' ');
  std::string text;
  for (const CodecDescription& description : descriptions_) {
    ObjectText codec;
    codec.add("name", quote_json(description.name));
    // zarr-python insists on a configuration for every "numcodecs." codec and for the vlen codecs.
    if (!description.settings.members().empty() || description.name.starts_with("numcodecs.") ||
        description.name.starts_with("vlen-")) {
      codec.add("configuration", description.settings.line());
    }
    text += (text.empty() ? "["
             : depth == 0 ? ", "
                          : ",") +
            (depth == 0 ? "" : "\n  " + margin) + codec.line();
  }
  return text + (depth == 0 ? "" : "\n" + margin) + "]";
}

std::optional<std::size_t> CodecChain::plain_swap_width() const {
  return permutation_ && serializer_.codec ? serializer_.codec->plain_swap_width() : std::nullopt;
}

Dims CodecChain::serialized_shape(const Dims& shape) const {
  Dims result = shape;
  for (const auto& stage : array_codecs_) {
    result = with_step(stage.name, [&] { return stage.codec->encoded_shape(result); });
  }
  return result;
}

SizeBound CodecChain::serialized_size(const Dims& shape) const {
  const Dims serialized = serialized_shape(shape);
  if (sharding_) return sharding_->encoded_size(serialized);
  SizeBound size =
      with_step(serializer_.name, [&] { return serializer_.codec->encoded_size(serialized); });
  if (!size.exact) size.max = std::min(size.max, max_chunk_bytes_);
  return size;
}

SizeBound CodecChain::encoded_size(const Dims& shape) const {
  SizeBound size = serialized_size(shape);
  for (const auto& stage : bytes_codecs_) {
    size = with_step(stage.name, [&] { return stage.codec->encoded_size(size); });
  }
  return size;
}

Block CodecChain::encode_array(Block block, const ChunkContext& chunk) const {
  for (const auto& stage : array_codecs_) {
    block = with_step(stage.name, [&] { return stage.codec->encode(std::move(block), chunk); });
  }
  return block;
}

Block CodecChain::decode_array(Block block, const Dims& shape, const ChunkContext& chunk) const {
  for (std::size_t i = array_codecs_.size(); i-- > 0;) {
    Dims decoded_shape = shape;
    for (std::size_t j = 0; j < i; ++j) {
      decoded_shape = array_codecs_[j].codec->encoded_shape(decoded_shape);
    }
    block = with_step(array_codecs_[i].name, [&] {
      return array_codecs_[i].codec->decode(std::move(block), decoded_shape, chunk);
    });
  }
  return block;
}

Bytes CodecChain::encode_bytes(Bytes bytes, const ChunkContext& chunk) const {
  for (const auto& stage : bytes_codecs_) {
    CodecCall call(chunk, {bytes.size(), true}, false);
    bytes = with_step(stage.name, [&] { return stage.codec->encode(std::move(bytes), call); });
  }
  return bytes;
}

Bytes CodecChain::decode_down_to(std::size_t first, Bytes bytes, SizeBound decoded,
                                 const ChunkContext& chunk, std::span<std::byte> target) const {
  if (bytes.empty()) fail(Errc::corrupt_data, "found 0 bytes; the chunk is empty");
  for (std::size_t i = bytes_codecs_.size(); i-- > first;) {
    SizeBound bound = decoded;
    for (std::size_t j = 0; j < i; ++j) bound = bytes_codecs_[j].codec->encoded_size(bound);
    CodecCall call(chunk, bound, true, i == 0 ? target : std::span<std::byte>());
    with_step(bytes_codecs_[i].name, [&] {
      bytes = bytes_codecs_[i].codec->decode(std::move(bytes), call);
      require_decoded_size(bytes.size(), bound);
    });
  }
  return bytes;
}

Bytes CodecChain::decode_bytes(Bytes bytes, SizeBound decoded, const ChunkContext& chunk,
                               std::span<std::byte> target) const {
  bytes = decode_down_to(0, std::move(bytes), decoded, chunk, target);
  require_decoded_size(bytes.size(), decoded);
  return bytes;
}

bool CodecChain::can_stream() const {
  return has_bytes_codecs() &&
         dynamic_cast<const StreamingCodec*>(bytes_codecs_[0].codec.get()) != nullptr;
}

std::unique_ptr<ForwardReader> CodecChain::open_stream(Bytes bytes, std::uint64_t size,
                                                       const ChunkContext& chunk) const {
  return dynamic_cast<const StreamingCodec&>(*bytes_codecs_[0].codec)
      .open(decode_down_to(1, std::move(bytes), {size, true}, chunk, {}), size, chunk);
}

Bytes CodecChain::encode(const Block& decoded, const ChunkContext& chunk) const {
  Bytes bytes = with_step(serializer_.name, [&, block = encode_array(decoded, chunk)] {
    return serializer_.codec->encode(block, chunk);
  });
  if (bytes.size() > max_chunk_bytes_) {
    fail(Errc::limit_exceeded, "a chunk of {} bytes exceeds the limit of {}", bytes.size(),
         max_chunk_bytes_);
  }
  return encode_bytes(std::move(bytes), chunk);
}

Block CodecChain::decode(Bytes encoded, const Dims& shape, const ChunkContext& chunk,
                         std::span<std::byte> target) const {
  Bytes bytes = decode_bytes(std::move(encoded), serialized_size(shape), chunk, target);
  Block block = with_step(serializer_.name, [&] {
    return serializer_.codec->decode(std::move(bytes), serialized_shape(shape), chunk);
  });
  return decode_array(std::move(block), shape, chunk);
}

}  // namespace omnizarr
