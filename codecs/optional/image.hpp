// What the image codecs of imagecodecs share. A chunk is stored as one image, whose samples in C
// order are its elements: https://github.com/cgohlke/imagecodecs
#pragma once

#include <functional>
#include <span>

#include "codecs/registry.hpp"

namespace omnizarr {

/// The memory that an image is decoded into.
struct ImageTarget {
  const NumberFormat& format;
  Dims shape;
  std::span<std::byte> samples;

  /// Throws Errc::corrupt_data unless an image of `image_shape` is this chunk. Only after this
  /// check may a decoder write the samples, or allocate memory for the image.
  void require_shape(const Dims& image_shape) const;
  /// Throws Errc::corrupt_data unless every sample of that family and width is an element.
  void require_room_for(NumberFormat::Family family, int bits) const;
  /// Throws Errc::corrupt_data unless the elements are exactly of that family and width.
  void require_format(NumberFormat::Family family, int bits) const;
};

/// Fills all the samples of the target, or throws. Any thread may call it.
using ImageDecoder = std::function<void(const Bytes&, const ImageTarget&)>;

/// In v3 the codec takes the array; otherwise it is a compressor of the items before it.
AnyCodec image_codec(const CodecSetup& setup, ImageDecoder decoder);

}  // namespace omnizarr
