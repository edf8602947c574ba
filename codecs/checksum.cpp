// https://zarr-specs.readthedocs.io/en/latest/v3/codecs/crc32c/ and numcodecs' checksum codecs.
// Stored form: the payload, with its checksum as four little-endian bytes at one end.
#include <isa-l/crc.h>

#include "codecs/registry.hpp"
#include "core/bytes.hpp"
#include "core/error.hpp"

namespace omnizarr {
namespace {

constexpr std::size_t checksum_size = 4;

using ChecksumFunction = std::uint32_t (*)(std::span<const std::byte>);

std::uint32_t crc32c(std::span<const std::byte> bytes) {
  std::uint32_t crc = 0xFFFFFFFF;
  while (!bytes.empty()) {
    const std::size_t length = std::min(bytes.size(), std::size_t{1} << 30);
    auto* data = const_cast<unsigned char*>(reinterpret_cast<const unsigned char*>(bytes.data()));
    crc = crc32_iscsi(data, static_cast<int>(length), crc);
    bytes = bytes.subspan(length);
  }
  return ~crc;
}

class Checksum final : public BytesCodec {
 public:
  Checksum(ChecksumFunction compute, bool at_start) : compute_(compute), at_start_(at_start) {}

  SizeBound encoded_size(SizeBound decoded) const override { return decoded.plus(checksum_size); }

  Bytes encode(Bytes in, CodecContext& context) const override {
    Buffer out = context.allocate(in.size() + checksum_size);
    std::copy_n(in.data(), in.size(), out.data() + (at_start_ ? checksum_size : 0));
    store_le(out.data() + (at_start_ ? 0 : in.size()), compute_(in.span()));
    return out;
  }

  Bytes decode(Bytes in, CodecContext& /*context*/) const override {
    if (in.size() < checksum_size) {
      fail(Errc::corrupt_data, "{} bytes cannot hold a 4-byte checksum", in.size());
    }
    Bytes payload = in.slice(at_start_ ? checksum_size : 0, in.size() - checksum_size);
    const auto stored = load_le<std::uint32_t>(in.data() + (at_start_ ? 0 : payload.size()));
    const std::uint32_t computed = compute_(payload.span());
    if (stored != computed) {
      fail(Errc::corrupt_data, "stored checksum {:#010x}, computed {:#010x}", stored, computed);
    }
    return payload;
  }

 private:
  ChecksumFunction compute_;
  bool at_start_;
};

/// numcodecs lets the checksum stand at either end.
bool is_at_start(CodecSetup& setup, bool by_default) {
  if (setup.dialect == Dialect::v3 || !setup.settings.peek("location").exists()) return by_default;
  return setup.settings.choice("location", {"start", "end"}) == 0;
}

}  // namespace

AnyCodec make_crc32c(CodecSetup& setup) {
  return std::make_shared<const Checksum>(crc32c, is_at_start(setup, false));
}

}  // namespace omnizarr
