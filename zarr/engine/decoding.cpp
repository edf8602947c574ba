#include "zarr/engine/decoding.hpp"

#include "core/text.hpp"
#include "zarr/engine/reader.hpp"

namespace omnizarr {
namespace {

Bytes read_whole(const EncodedChunk& encoded) {
  const Blob& blob = *encoded.blob;
  // The bound leaves room for padding and long headers, but keeps a huge file out of memory.
  const SizeBound bound = encoded.codecs.encoded_size(encoded.shape);
  if (blob.size() > bound.compressed().max) require_decoded_size(blob.size(), bound);
  return blob.read(0, blob.size());
}

/// Decodes an edge chunk that was stored without its overhang. Returns nothing if it is not one.
std::optional<Block> decode_cut(const CodecChain& codecs, const Bytes& encoded, const Dims& cut,
                                const ChunkContext& chunk) {
  try {
    return codecs.decode(encoded, cut, chunk);
  } catch (const Error&) {
    return std::nullopt;
  }
}

Block decode_unsharded(const EncodedChunk& stored, const ChunkContext& chunk,
                       std::span<std::byte> target) {
  const auto& [codecs, blob, shape, cut] = stored;
  const Bytes encoded = read_whole(stored);
  const ComputeSlot slot;
  try {
    return codecs.decode(encoded, shape, chunk, target);
  } catch (const Error& error) {
    if (error.code() != Errc::corrupt_data || !error.key().empty()) throw;
    const bool is_edge = cut != shape && checked_product(cut) != 0;
    if (const auto block = is_edge ? decode_cut(codecs, encoded, cut, chunk) : std::nullopt) {
      chunk.tolerate(
          QuirkId::short_edge_chunk,
          fmt::format("the chunk has the shape {}, expected {}", to_string(cut), to_string(shape)));
      const ArraySpec& elements = codecs.elements();
      return block->padded(
          shape, elements.fill.is_usable() ? elements.fill : Fill::unstated(elements.type),
          element_size(elements.type));
    }
    const auto content = encoded.empty() ? std::nullopt : recognize_content(encoded.text());
    if (!content) throw;
    fail(Errc::corrupt_data, "found {} in place of the chunk ({})", *content, error.cause());
  }
}

}  // namespace

Block decode_chunk(const EncodedChunk& encoded, const ChunkContext& chunk, const Job& job,
                   std::span<std::byte> target) {
  const CodecChain& codecs = encoded.codecs;
  if (codecs.sharding() == nullptr) {
    job.count_decoded(encoded.shape, codecs.elements().type);
    return decode_unsharded(encoded, chunk, target);
  }
  const DataType& type = codecs.serialized_elements().type;
  const Elements elements(type, codecs.serialized_shape(encoded.shape));
  read_whole_shard(encoded, {elements.view(), type}, chunk, job);
  return codecs.decode_array(elements.block(), encoded.shape, chunk);
}

OpenShard open_shard(const EncodedChunk& encoded, const ChunkContext& chunk) {
  const auto& [codecs, blob, shape, cut] = encoded;
  BlobPtr unwrapped;
  if (codecs.has_bytes_codecs())
    unwrapped =
        Blob::of(codecs.decode_bytes(read_whole(encoded), codecs.serialized_size(shape), chunk));
  return {codecs.sharding()->read_index(unwrapped ? *unwrapped : *blob,
                                        codecs.serialized_shape(shape), chunk),
          unwrapped};
}

}  // namespace omnizarr
