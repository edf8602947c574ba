// https://github.com/saalfeldlab/n5#file-system-specification
// Stored form: a header, and then the compressed elements. Numbers are big-endian. Strings are in
// UTF-8, each followed by a zero byte.
#include "zarr/metadata/n5_block.hpp"

#include <algorithm>

#include "codecs/chain_builder.hpp"
#include "codecs/n5_header.hpp"
#include "core/bytes.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace omnizarr {
namespace {

Block n5_strings(const Bytes& joined, const Dims& shape) {
  const auto count = static_cast<std::size_t>(product(shape));
  std::string_view rest = joined.text();
  if (const auto found = static_cast<std::size_t>(std::ranges::count(rest, '\0'));
      found != count || !rest.ends_with('\0')) {
    fail(Errc::corrupt_data, "found {} whole strings, expected exactly {}", found, count);
  }
  if (!is_utf8(rest)) fail(Errc::corrupt_data, "the strings are not UTF-8");
  Buffer views(count * sizeof(std::string_view));
  for (std::size_t i = 0; i < count; ++i) {
    const std::string_view element = rest.substr(0, rest.find('\0'));
    store_le(views.data() + i * sizeof(std::string_view), element);
    rest.remove_prefix(element.size() + 1);
  }
  Block block = Block::packed(std::move(views), shape, sizeof(std::string_view));
  block.owner = both(block.owner, joined.owner());
  return block;
}

class N5Block final : public Serializer {
 public:
  /// If the elements are strings, `payload` is a chain for bytes.
  N5Block(ArraySpec elements, std::shared_ptr<const CodecChain> payload, std::uint64_t most_bytes)
      : elements_(std::move(elements)), payload_(std::move(payload)), most_bytes_(most_bytes) {}

  SizeBound encoded_size(const Dims& shape) const override {
    return (has_strings() ? SizeBound{most_bytes_} : payload_->encoded_size(shape)).compressed();
  }

  Bytes encode(const Block& /*decoded*/, const ChunkContext& /*chunk*/) const override {
    fail(Errc::read_only, "N5 cannot be written");
  }

  /// Java and z5 cut the blocks at the edges; zarr-python and tensorstore pad them.
  Block decode(Bytes encoded, const Dims& shape, const ChunkContext& chunk) const override {
    const N5Header header = N5Header::take(encoded, shape.size());
    const Dims stored = reversed(header.lengths);
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      if (stored[axis] != 0 && stored[axis] <= shape[axis]) continue;
      fail(Errc::corrupt_data, "found a block of size {}, expected lengths from 1 up to {}",
           to_string(header.lengths), to_string(reversed(shape)));
    }
    const std::int64_t count = header.count ? *header.count : product(stored);
    if (has_strings()) {
      require_decoded_size(static_cast<std::uint64_t>(count), {most_bytes_, false});
    } else if (count != product(stored)) {
      fail(Errc::unsupported, "found a variable-length block of {} elements, expected {}", count,
           product(stored));
    }
    const SizeBound text_size{static_cast<std::uint64_t>(count), true};
    const Block block = has_strings()
                            ? n5_strings(payload_->decode_bytes(encoded, text_size, chunk), stored)
                            : payload_->decode(encoded, stored, chunk);
    if (stored == shape) return block;
    return block.padded(shape, elements_.fill, element_size(elements_.type));
  }

 private:
  bool has_strings() const { return elements_.type.is_variable_length(); }

  ArraySpec elements_;
  std::shared_ptr<const CodecChain> payload_;
  std::uint64_t most_bytes_;
};

/// The numcodecs id of the codec that writes the same streams.
std::string codec_id(const JsonCursor& compression) {
  const JsonCursor type = compression["type"];
  if (type.is("gzip")) {
    const JsonCursor use_zlib = compression.optional("useZlib");
    return use_zlib.exists() && use_zlib.boolean() ? "zlib" : "gzip";
  }
  if (type.is("bzip2")) return "bz2";
  if (type.is("xz")) return "lzma";
  if (type.is("blosc") || type.is("zstd") || type.is("lzma")) return type.string();
  type.refuse("unknown N5 compression " + quote_json(type.string().substr(0, 80)),
              Errc::unsupported);
}

void add_compression(ChainBuilder& builder, const JsonCursor& compression) {
  const JsonCursor type = compression["type"];
  if (type.is("raw")) return;
  if (type.is("lz4")) return builder.add({"lz4"}, n5_lz4_codec());
  // Only zarr-python's own "lzma" has settings that decoding needs.
  ObjectText settings;
  if (type.is("lzma")) settings = ObjectText(compression.text()).remove("type");
  builder.add(compression, codec_id(compression), compression.replaced_by(settings.line()),
              Dialect::v2);
}

}  // namespace

std::shared_ptr<const CodecChain> n5_block_codecs(const DataType& type, const Dims& block_shape,
                                                  const JsonCursor& compression,
                                                  const CodecEnvironment& environment) {
  const ArraySpec elements{type, Fill::of(type, Fill::unstated(type).bytes())};
  const DataType item = type.is_variable_length() ? DataType::of<std::uint8_t>() : type;
  const CodecEnvironment with_defaults{environment.options, true};
  ChainBuilder payload({item, Fill::unstated(item)}, block_shape, with_defaults);
  payload.add_implied_bytes(ByteOrder::big_endian(item));
  add_compression(payload, compression);

  ChainBuilder builder(elements, block_shape, environment);
  builder.add({"n5", ObjectText(compression.text())},
              std::make_shared<const N5Block>(elements, payload.finish(),
                                              environment.options.max_chunk_bytes));
  return builder.finish();
}

}  // namespace omnizarr
