// numcodecs' base64: https://numcodecs.readthedocs.io/en/stable/other/base64.html
// Stored form: the standard alphabet of RFC 4648, with padding and without line breaks.
#include <algorithm>
#include <limits>
#include <utility>

#include "codecs/read_only.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace omnizarr {
namespace {

class Base64 final : public BytesDecoder {
 public:
  SizeBound encoded_size(SizeBound decoded) const override {
    const std::uint64_t groups = decoded.plus(2).max / 3;
    return {4 * std::min(groups, std::numeric_limits<std::uint64_t>::max() / 4), decoded.exact};
  }

  Bytes decode(Bytes in, CodecContext& /*context*/) const override {
    auto bytes = in.size() % 4 == 0 ? decode_base64(in.text()) : std::nullopt;
    if (!bytes) fail(Errc::corrupt_data, "the {} bytes found are not Base64", in.size());
    return Bytes(std::move(*bytes));
  }
};

}  // namespace

AnyCodec make_base64(CodecSetup& /*setup*/) { return std::make_shared<const Base64>(); }

}  // namespace omnizarr
