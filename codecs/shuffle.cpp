// numcodecs' shuffle, which is HDF5's:
// https://numcodecs.readthedocs.io/en/stable/filter/shuffle.html Stored form: the first byte of
// every element, then the second of every element, and so on.
#include <limits>

#include "codecs/registry.hpp"
#include "core/error.hpp"
#include "core/kernels.hpp"

namespace omnizarr {
namespace {

class ShuffleCodec final : public BytesCodec {
 public:
  explicit ShuffleCodec(std::size_t width) : width_(width) {}

  SizeBound encoded_size(SizeBound decoded) const override { return decoded; }

  Bytes encode(Bytes in, CodecContext& context) const override {
    if (width_ > 1 && in.size() % width_ != 0) {
      fail(Errc::invalid_metadata, "{} bytes are not a whole number of {}-byte elements", in.size(),
           width_);
    }
    return rearranged(shuffle_bytes, std::move(in), context);
  }

  Bytes decode(Bytes in, CodecContext& context) const override {
    require_decoded_size(in.size(), context.decoded_size());
    return rearranged(unshuffle_bytes, std::move(in), context);
  }

 private:
  /// HDF5 leaves the bytes after the last whole element where they are; numcodecs refuses them.
  Bytes rearranged(decltype(&shuffle_bytes) kernel, Bytes in, CodecContext& context) const {
    if (width_ <= 1 || in.size() < width_) return in;
    const std::size_t count = in.size() / width_;
    Buffer out = context.allocate(in.size());
    kernel(in.data(), out.data(), count, width_);
    std::copy(in.data() + count * width_, in.data() + in.size(), out.data() + count * width_);
    return out;
  }

  std::size_t width_;
};

}  // namespace

AnyCodec make_shuffle(CodecSetup& setup) {
  // The default is 4 in numcodecs, but the size of the items in zarr-python's v3 and in a request.
  const bool is_stored_v2 = setup.dialect == Dialect::v2 && !setup.environment.completing;
  const std::size_t fallback = is_stored_v2 ? 4 : setup.item_size;
  const std::int64_t width = setup.settings.integer(
      "elementsize", 0, std::numeric_limits<int>::max(), static_cast<std::int64_t>(fallback));
  setup.items = Items::plain_bytes();
  return std::make_shared<const ShuffleCodec>(static_cast<std::size_t>(width));
}

}  // namespace omnizarr
