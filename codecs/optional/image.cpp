#include "codecs/optional/image.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "codecs/filter.hpp"
#include "codecs/read_only.hpp"
#include "core/error.hpp"

namespace omnizarr {
namespace {

using SampleFamily = NumberFormat::Family;

/// An image's headers, colour profile and previews may outweigh its samples.
SizeBound image_file_size(SizeBound samples) {
  return samples.compressed().plus(samples.max).plus(std::uint64_t{4} << 20);
}

/// The numbers of elements after which an index of `shape` wraps around, in C order.
std::set<std::int64_t> periods_of(const Dims& shape) {
  std::set<std::int64_t> periods{1};
  for (const std::int64_t length : reversed(shape)) periods.insert(*periods.rbegin() * length);
  return periods;
}

[[noreturn]] void refuse_samples(SampleFamily family, int bits, const NumberFormat& format) {
  fail(Errc::corrupt_data, "the image has {} samples of {} bits, expected {}",
       family == SampleFamily::ieee             ? "floating-point"
       : family == SampleFamily::signed_integer ? "signed"
                                                : "unsigned",
       bits, format.name);
}

class ImageSerializer final : public Deserializer {
 public:
  ImageSerializer(const NumberFormat& format, ImageDecoder decoder)
      : format_(format), decoder_(std::move(decoder)) {}

  SizeBound encoded_size(const Dims& shape) const override {
    return image_file_size({static_cast<std::uint64_t>(product(shape, format_.size()))});
  }

  Block decode(Bytes encoded, const Dims& shape, const ChunkContext& /*chunk*/) const override {
    Buffer samples(static_cast<std::size_t>(product(shape, format_.size())));
    decoder_(encoded, {format_, shape, samples.span()});
    return Block::packed(std::move(samples), shape, format_.size());
  }

 private:
  const NumberFormat& format_;
  ImageDecoder decoder_;
};

class ImageCompressor final : public BytesDecoder {
 public:
  ImageCompressor(const NumberFormat& format, const Dims& shape, ImageDecoder decoder)
      : format_(format), shape_(shape), decoder_(std::move(decoder)) {}

  SizeBound encoded_size(SizeBound decoded) const override {
    if (!decoded.exact || decoded.max % format_.size() != 0)
      fail(Errc::unsupported, "an image is read only if the number of its samples is known");
    return image_file_size(decoded);
  }

  Bytes decode(Bytes in, CodecContext& context) const override {
    Buffer samples = context.allocate(context.decoded_size().max);
    const auto count = static_cast<std::int64_t>(samples.size() / format_.size());
    decoder_(in,
             {format_, checked_product(shape_) == count ? shape_ : Dims{count}, samples.span()});
    return samples;
  }

 private:
  const NumberFormat& format_;
  Dims shape_;
  ImageDecoder decoder_;
};

}  // namespace

// A writer may drop axes of length 1, or merge axes. Any other shape would scramble the elements.
void ImageTarget::require_shape(const Dims& image_shape) const {
  if (checked_product(image_shape) == product(shape)) {
    const std::set<std::int64_t> found = periods_of(image_shape);
    const std::set<std::int64_t> expected = periods_of(shape);
    if (std::ranges::includes(found, expected) || std::ranges::includes(expected, found)) return;
  }
  fail(Errc::corrupt_data, "found an image of shape {}, expected {}", to_string(image_shape),
       to_string(shape));
}

void ImageTarget::require_room_for(SampleFamily family, int bits) const {
  const bool gains_sign =
      family == SampleFamily::unsigned_integer && format.family == SampleFamily::signed_integer;
  if (bits < 1 ||
      (gains_sign ? bits >= format.bits : family != format.family || bits > format.bits))
    refuse_samples(family, bits, format);
}

void ImageTarget::require_format(SampleFamily family, int bits) const {
  if (family != format.family || bits != format.bits) refuse_samples(family, bits, format);
}

AnyCodec image_codec(const CodecSetup& setup, ImageDecoder decoder) {
  const StoredType& stored = setup.items.stored;
  const NumberFormat& format = real_format(stored.type);
  if (!is_core_number(stored.type) || !stored.order.is_native()) {
    fail(Errc::unsupported, "an image is read as little-endian integers or floats, not as {}{}",
         stored.order.is_native() ? "" : "big-endian ", format.name);
  }
  if (setup.dialect == Dialect::v3)
    return std::make_shared<const ImageSerializer>(format, std::move(decoder));
  return std::make_shared<const ImageCompressor>(format, setup.items.is_flat ? Dims() : setup.shape,
                                                 std::move(decoder));
}

}  // namespace omnizarr
