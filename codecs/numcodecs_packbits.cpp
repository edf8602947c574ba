// numcodecs' packbits: https://numcodecs.readthedocs.io/en/stable/filter/packbits.html
// Stored form: how many bits pad the last byte, then eight bools a byte, from the highest bit down.
#include "codecs/filter.hpp"
#include "core/bytes.hpp"
#include "core/error.hpp"

namespace omnizarr {
namespace {

constexpr std::uint64_t low_bit_of_each_byte = 0x0101010101010101;
/// Multiplying by this takes the low bit of byte i to bit 63 - i, and bit 7 - i to the top of byte
/// i.
constexpr std::uint64_t diagonal = 0x8040201008040201;

std::uint64_t packed_size(std::uint64_t count) { return 1 + count / 8 + (count % 8 != 0 ? 1 : 0); }

Bytes pack(const Bytes& bools) {
  constexpr std::uint64_t low_seven = 0x7F * low_bit_of_each_byte;
  Buffer out(packed_size(bools.size()));
  out.data()[0] = static_cast<std::byte>((8 - bools.size() % 8) % 8);
  for (std::size_t at = 0; at < bools.size(); at += 8) {
    std::uint64_t eight = 0;
    if (at + 8 <= bools.size()) {
      eight = load_le<std::uint64_t>(bools.data() + at);
    } else {
      std::memcpy(&eight, bools.data() + at, bools.size() - at);
    }
    const std::uint64_t nonzero =
        (((eight & low_seven) + low_seven) | eight) >> 7 & low_bit_of_each_byte;
    out.data()[1 + at / 8] = static_cast<std::byte>(nonzero * diagonal >> 56);
  }
  return out;
}

Bytes unpack(const Bytes& packed, SizeBound expected) {
  const auto padding = static_cast<std::size_t>(packed.first(1).data()[0]);
  const std::size_t bits = 8 * (packed.size() - 1);
  if (padding > std::min<std::size_t>(bits, 7)) {
    fail(Errc::corrupt_data, "found {} bits of padding, expected at most 7", padding);
  }
  require_decoded_size(bits - padding, expected);
  Buffer out(bits);
  for (std::size_t at = 0; at < bits; at += 8) {
    const auto byte = std::to_integer<std::uint64_t>(packed.data()[1 + at / 8]);
    store_le(out.data() + at, byte * diagonal >> 7 & low_bit_of_each_byte);
  }
  out.truncate(bits - padding);
  return out;
}

class PackBytes final : public BytesCodec {
 public:
  SizeBound encoded_size(SizeBound decoded) const override {
    return {packed_size(decoded.max), decoded.exact};
  }
  Bytes encode(Bytes in, CodecContext& /*context*/) const override { return pack(in); }
  Bytes decode(Bytes in, CodecContext& context) const override {
    return unpack(in, context.decoded_size());
  }
};

class PackArray final : public ArrayCodec {
 public:
  Dims encoded_shape(const Dims& decoded) const override {
    return {static_cast<std::int64_t>(packed_size(static_cast<std::uint64_t>(product(decoded))))};
  }
  Block encode(Block decoded, const ChunkContext& /*chunk*/) const override {
    return Block::packed(pack(decoded.to_packed(1)), encoded_shape(decoded.view.shape), 1);
  }
  Block decode(Block encoded, const Dims& shape, const ChunkContext& /*chunk*/) const override {
    const SizeBound count{static_cast<std::uint64_t>(product(shape)), true};
    return Block::packed(unpack(encoded.to_packed(1), count), shape, 1);
  }
};

}  // namespace

AnyCodec make_numcodecs_packbits(CodecSetup& setup) {
  const DataType type = setup.items.stored.type;
  const bool is_stored_v2 = setup.dialect == Dialect::v2 && !setup.environment.completing;
  if (type.kind() != Kind::boolean && (!is_stored_v2 || type.is_variable_length())) {
    fail(Errc::invalid_metadata, "numcodecs' packbits works on bool, not on {}", type.name());
  }
  setup.items = Items::plain_bytes();
  if (setup.dialect == Dialect::v2) return std::make_shared<const PackBytes>();
  setup.elements = with_same_fill(setup.elements, setup.items.stored.type);
  return std::make_shared<const PackArray>();
}

}  // namespace omnizarr
