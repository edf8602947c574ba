// https://github.com/saalfeldlab/n5#file-system-specification
// Stored form, all big-endian: a 16-bit mode and rank, a 32-bit length per axis with the fastest
// first, in mode 1 a 32-bit count of elements, and then the compressed elements.
#include "zarr/metadata/n5_block.hpp"

#include "codecs/chain_builder.hpp"
#include "core/bytes.hpp"
#include "core/error.hpp"

namespace omnizarr {
namespace {

constexpr std::uint16_t counted_mode = 1;

class N5Block final : public Serializer {
 public:
  explicit N5Block(std::shared_ptr<const CodecChain> payload) : payload_(std::move(payload)) {}

  SizeBound encoded_size(const Dims& shape) const override {
    return payload_->encoded_size(shape).compressed();
  }

  Bytes encode(const Block& /*decoded*/, const ChunkContext& /*chunk*/) const override {
    fail(Errc::read_only, "N5 cannot be written");
  }

  /// Java and z5 cut the blocks at the edges; zarr-python and tensorstore pad them.
  Block decode(Bytes encoded, const Dims& shape, const ChunkContext& chunk) const override {
    const Dims stored = take_header(encoded, shape);
    const Block block = payload_->decode(std::move(encoded), stored, chunk);
    const ArraySpec& elements = payload_->elements();
    return stored == shape ? block : block.padded(shape, elements.fill, elements.type.size());
  }

 private:
  template <class T>
  static T take(Bytes& rest) {
    if (rest.size() < sizeof(T)) fail(Errc::corrupt_data, "the block ends within its header");
    const T value = load_be<T>(rest.data());
    rest = rest.last(rest.size() - sizeof(T));
    return value;
  }

  /// The shape that the block states, which lies within `largest`.
  static Dims take_header(Bytes& rest, const Dims& largest) {
    const auto mode = take<std::uint16_t>(rest);
    if (mode > counted_mode) fail(Errc::corrupt_data, "found the mode {}, expected 0 or 1", mode);
    if (const auto rank = take<std::uint16_t>(rest); rank != largest.size()) {
      fail(Errc::corrupt_data, "found a block of rank {}, expected {}", rank, largest.size());
    }
    Dims shape = largest;
    for (std::size_t axis = shape.size(); axis-- > 0;) shape[axis] = take<std::uint32_t>(rest);
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      if (shape[axis] != 0 && shape[axis] <= largest[axis]) continue;
      fail(Errc::corrupt_data, "found a block of size {}, expected lengths from 1 up to {}",
           to_string(reversed(shape)), to_string(reversed(largest)));
    }
    if (mode != counted_mode) return shape;
    if (const auto count = take<std::uint32_t>(rest); count != product(shape)) {
      fail(Errc::unsupported, "found a variable-length block of {} elements, expected {}", count,
           product(shape));
    }
    return shape;
  }

  std::shared_ptr<const CodecChain> payload_;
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
  const ArraySpec elements{type, Fill::of(type, std::string(type.size(), '\0'))};
  const CodecEnvironment with_defaults{environment.options, true};
  ChainBuilder payload(elements, block_shape, with_defaults);
  payload.add_implied_bytes(ByteOrder::big_endian(type));
  add_compression(payload, compression);

  ChainBuilder builder(elements, block_shape, environment);
  builder.add({"n5", ObjectText(compression.text())},
              std::make_shared<const N5Block>(payload.finish()));
  return builder.finish();
}

}  // namespace omnizarr
