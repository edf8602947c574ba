// https://github.com/zarr-developers/zarr-extensions/tree/main/codecs/packbits
// Stored form: the chosen bits of each number in a row, from the lowest bit of a byte up. A byte at
// one end may count the bits of padding.
#include "codecs/numpy_math.hpp"
#include "codecs/registry.hpp"
#include "core/bytes.hpp"
#include "core/error.hpp"

namespace omnizarr {
namespace {

enum class PaddingByte { none, first, last };

constexpr std::uint64_t low_bits(int count) { return ~std::uint64_t{0} >> (64 - count); }

/// Both take from 1 to 64 bits at a time, and touch whole words: up to 15 bytes past the last bit.
constexpr std::size_t slack = 16;

class BitWriter {
 public:
  explicit BitWriter(std::byte* to) : to_(to) {}

  void write(std::uint64_t bits, int count) {
    word_ |= bits << used_;
    used_ += count;
    if (used_ < 64) return;
    store_le(to_, word_);
    to_ += sizeof word_;
    used_ -= 64;
    word_ = used_ == 0 ? 0 : bits >> (count - used_);
  }
  void finish() { store_le(to_, word_); }

 private:
  std::byte* to_;
  std::uint64_t word_ = 0;
  int used_ = 0;
};

std::uint64_t read_bits(const std::byte* from, std::uint64_t position, int count) {
  from += position / 8;
  const std::uint64_t skipped = position % 8;
  const std::uint64_t beyond = std::to_integer<std::uint64_t>(from[8]) << 1 << (63 - skipped);
  return (load_le<std::uint64_t>(from) >> skipped | beyond) & low_bits(count);
}

class PackBits final : public Serializer {
 public:
  PackBits(const DataType& type, PaddingByte padding, int first_bit, int last_bit)
      : format_(*number_format(type)),
        size_(type.size()),
        padding_(padding),
        first_bit_(first_bit),
        width_(last_bit - first_bit + 1) {}

  SizeBound encoded_size(const Dims& shape) const override {
    return {payload_size(shape) + (padding_ == PaddingByte::none ? 0 : 1), true};
  }

  Bytes encode(const Block& decoded, const ChunkContext& /*chunk*/) const override {
    const Dims& shape = decoded.view.shape;
    const Bytes in = decoded.to_packed(size_);
    Buffer out(payload_size(shape) + slack);
    BitWriter writer(out.data() + payload_offset());
    with_integer_type(format_, [&]<class T>(T) {
      for (std::size_t at = 0; at < in.size(); at += sizeof(T)) {
        const std::uint64_t bits = load_le<std::make_unsigned_t<T>>(in.data() + at);
        writer.write(bits >> first_bit_ & low_bits(width_), width_);
      }
    });
    writer.finish();
    if (padding_ != PaddingByte::none) out.data()[padding_offset(shape)] = padding_bits(shape);
    out.truncate(encoded_size(shape).max);
    return out;
  }

  Block decode(Bytes encoded, const Dims& shape, const ChunkContext& /*chunk*/) const override {
    if (padding_ != PaddingByte::none) {
      if (const std::byte found = encoded.data()[padding_offset(shape)];
          found != padding_bits(shape)) {
        fail(Errc::corrupt_data, "found {} bits of padding, expected {}", static_cast<int>(found),
             static_cast<int>(padding_bits(shape)));
      }
    }
    const Buffer in(payload_size(shape) + slack);
    std::fill_n(std::copy_n(encoded.data() + payload_offset(), payload_size(shape), in.data()),
                slack, std::byte{0});
    Buffer out(static_cast<std::size_t>(product(shape, size_)));
    with_integer_type(format_, [&]<class T>(T) {
      const std::uint64_t sign = std::is_signed_v<T> ? std::uint64_t{1} << (width_ - 1) : 0;
      const auto width = static_cast<std::uint64_t>(width_);
      for (std::size_t i = 0; i < out.size() / sizeof(T); ++i) {
        const std::uint64_t extended = (read_bits(in.data(), i * width, width_) ^ sign) - sign;
        store_le(out.data() + i * sizeof(T),
                 static_cast<T>(extended << first_bit_ & low_bits(format_.bits)));
      }
    });
    return Block::packed(std::move(out), shape, size_);
  }

 private:
  std::int64_t bit_count(const Dims& shape) const {
    return product(shape, size_ / format_.size() * static_cast<std::size_t>(width_));
  }
  std::size_t payload_size(const Dims& shape) const {
    return static_cast<std::size_t>(divide_up(bit_count(shape), 8));
  }
  std::size_t payload_offset() const { return padding_ == PaddingByte::first ? 1 : 0; }
  std::size_t padding_offset(const Dims& shape) const {
    return padding_ == PaddingByte::first ? 0 : payload_size(shape);
  }
  std::byte padding_bits(const Dims& shape) const {
    return static_cast<std::byte>((8 - bit_count(shape) % 8) % 8);
  }

  const NumberFormat& format_;
  std::size_t size_;
  PaddingByte padding_;
  int first_bit_;
  int width_;
};

// The spec's schema names the settings and their values otherwise than its text. Both are read, and
// the text's are written.

PaddingByte read_padding(Settings& settings) {
  const JsonCursor setting = settings.take("padding_encoding");
  if (setting.is("start_byte") || setting.is("end_byte")) {
    const bool is_first = setting.is("start_byte");
    settings.record("padding_encoding", is_first ? R"("first_byte")" : R"("last_byte")");
    return is_first ? PaddingByte::first : PaddingByte::last;
  }
  return static_cast<PaddingByte>(
      settings.choice("padding_encoding", {"none", "first_byte", "last_byte"}, 0));
}

int read_bit(Settings& settings, std::string_view name, std::string_view schema_name, int least,
             int most, int fallback) {
  const JsonCursor setting =
      Settings::unquoted(settings.take(settings.peek(name).exists() ? name : schema_name));
  if (!setting.exists() || setting.is_null()) return fallback;
  const auto bit = static_cast<int>(setting.integer(least, most));
  settings.record(name, std::to_string(bit));
  return bit;
}

}  // namespace

AnyCodec make_packbits(CodecSetup& setup) {
  const DataType& type = setup.elements.type;
  const NumberFormat* format = number_format(type);
  if (format == nullptr) {
    fail(Errc::invalid_metadata, "packbits works on numbers, not on {}", type.name());
  }
  const PaddingByte padding = read_padding(setup.settings);
  const int top = format->bits - 1;
  const int first = read_bit(setup.settings, "first_bit", "start_bit", 0, top, 0);
  const int last = read_bit(setup.settings, "last_bit", "end_bit", first, top, top);
  setup.items = Items::plain_bytes();
  return std::make_shared<const PackBits>(type, padding, first, last);
}

}  // namespace omnizarr
