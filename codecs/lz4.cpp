// numcodecs' lz4: https://numcodecs.readthedocs.io/en/stable/compression/lz4.html
// Stored form: the decoded size as four little-endian bytes, then one LZ4 block.
#include <lz4.h>

#include <limits>

#include "codecs/registry.hpp"
#include "core/bytes.hpp"
#include "core/error.hpp"

namespace omnizarr {
namespace {

constexpr std::size_t lz4_header_size = 4;
constexpr std::size_t largest_ratio = 255;
constexpr int largest_lz4_size = std::numeric_limits<int>::max();

class Lz4 final : public BytesCodec {
 public:
  explicit Lz4(int acceleration) : acceleration_(acceleration) {}

  Bytes encode(Bytes in, CodecContext& context) const override {
    if (in.size() > LZ4_MAX_INPUT_SIZE) {
      fail(Errc::limit_exceeded, "{} bytes exceed its limit of {}; use smaller chunks", in.size(),
           LZ4_MAX_INPUT_SIZE);
    }
    const auto size = static_cast<int>(in.size());
    const int room = LZ4_compressBound(size);
    Buffer out = context.allocate(lz4_header_size + static_cast<std::size_t>(room));
    store_le(out.data(), static_cast<std::uint32_t>(size));
    const int written =
        LZ4_compress_fast(in.text().data(), reinterpret_cast<char*>(out.data() + lz4_header_size),
                          size, room, acceleration_);
    out.truncate(lz4_header_size + static_cast<std::size_t>(written));
    return out;
  }

  Bytes decode(Bytes in, CodecContext& context) const override {
    if (in.size() <= lz4_header_size) {
      fail(Errc::corrupt_data, "{} bytes cannot hold a 4-byte header and a block", in.size());
    }
    const auto size = load_le<std::uint32_t>(in.data());
    const std::string_view block = in.text().substr(lz4_header_size);
    require_decoded_size(size, context.decoded_size());
    if (size > LZ4_MAX_INPUT_SIZE || block.size() > largest_lz4_size ||
        size / largest_ratio > block.size()) {
      fail(Errc::corrupt_data, "a block of {} bytes cannot decode to {}", block.size(), size);
    }
    Buffer out = context.allocate(size);
    const auto expected = static_cast<int>(size);
    if (LZ4_decompress_safe(block.data(), reinterpret_cast<char*>(out.data()),
                            static_cast<int>(block.size()), expected) != expected) {
      fail(Errc::corrupt_data, "the block does not decode to the {} bytes that it states", size);
    }
    return out;
  }

 private:
  int acceleration_;
};

}  // namespace

AnyCodec make_lz4(CodecSetup& setup) {
  return std::make_shared<const Lz4>(static_cast<int>(
      setup.settings.integer_hint("acceleration", -largest_lz4_size, largest_lz4_size, 1)));
}

}  // namespace omnizarr
