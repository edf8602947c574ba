#include "tools/cli/generate_image.hpp"

#include <png.h>

#include <csetjmp>
#include <cstring>
#include <limits>

#include "core/error.hpp"
#include "tools/cli/npy.hpp"

namespace omnizarr::cli {
namespace {

constexpr std::uint64_t colours = 3;
constexpr png_uint_32 longest_side = 8192;

/// libpng's simplified API is not used, because it corrects gamma and so returns other values than
/// other readers do.
class PngDecoder {
 public:
  explicit PngDecoder(std::span<const std::byte> file)
      : rest_(file),
        png_(png_create_read_struct(PNG_LIBPNG_VER_STRING, this, on_error,
                                    [](png_structp, png_const_charp) {})),
        info_(png_create_info_struct(png_)) {}
  PngDecoder(const PngDecoder&) = delete;
  PngDecoder& operator=(const PngDecoder&) = delete;
  ~PngDecoder() { png_destroy_read_struct(&png_, &info_, nullptr); }

  Image decode() {
    if (info_ == nullptr) throw std::bad_alloc();
    if (!read_rows()) fail(Errc::corrupt_data, "cannot decode the PNG file: {}", problem_);
    if (const int depth = png_get_bit_depth(png_, info_); depth != 8) {
      fail(Errc::unsupported, "found samples of {} bits, expected 8", depth);
    }
    Image image({png_get_image_height(png_, info_), png_get_image_width(png_, info_), colours});
    for (std::uint64_t row = 0; row < image.shape()[0]; ++row) {
      std::memcpy(&image(row, 0, 0), png_get_rows(png_, info_)[row], image.shape()[1] * colours);
    }
    return image;
  }

 private:
  /// libpng reports errors by longjmp, so nothing here may have a destructor.
  bool read_rows() {
    if (setjmp(png_jmpbuf(png_)) != 0) return false;
    png_set_user_limits(png_, longest_side, longest_side);
    png_set_read_fn(png_, this, on_read);
    png_read_png(png_, info_,
                 PNG_TRANSFORM_EXPAND | PNG_TRANSFORM_GRAY_TO_RGB | PNG_TRANSFORM_STRIP_ALPHA,
                 nullptr);
    return true;
  }

  static void on_error(png_structp png, png_const_charp message) {
    static_cast<PngDecoder*>(png_get_error_ptr(png))->problem_ = message;
    png_longjmp(png, 1);
  }

  static void on_read(png_structp png, png_bytep out, std::size_t size) {
    auto& rest = static_cast<PngDecoder*>(png_get_io_ptr(png))->rest_;
    if (size > rest.size()) png_error(png, "it is cut short");
    std::memcpy(out, rest.data(), size);
    rest = rest.subspan(size);
  }

  std::span<const std::byte> rest_;
  std::string problem_;
  png_structp png_;
  png_infop info_;
};

Image load_npy(const NpyReader& file) {
  const Dims& shape = file.shape();
  if (file.type() != DataType::of<std::uint8_t>() || shape.size() != 3 || product(shape) == 0) {
    fail(Errc::unsupported, "found {} of shape {}, expected rows, columns and channels of uint8",
         file.type().name(), to_string(shape));
  }
  const Bytes samples = file.read(Dims(shape.size(), 0), shape).to_packed(1);
  Image image(to_shape(shape));
  std::memcpy(image.data(), samples.data(), samples.size());
  return image;
}

}  // namespace

Image built_in_image() {
  constexpr std::uint64_t side = 512;
  Image image({side, side, colours});
  for (std::uint64_t row = 0; row < side; ++row) {
    for (std::uint64_t column = 0; column < side; ++column) {
      for (std::uint64_t colour = 0; colour < colours; ++colour) {
        image(row, column, colour) =
            static_cast<std::uint8_t>((row + 3 * column + 83 * colour) % 251);
      }
    }
  }
  return image;
}

Image load_image(const std::string& path) {
  return with_key(path, [&] {
    InputFile input(path);
    std::shared_ptr<const Blob> file = input.first(8);
    const Bytes head = file->read(0, std::min<std::uint64_t>(file->size(), 8));
    if (head.text().starts_with("\x93NUMPY")) return load_npy(NpyReader(std::move(input)));
    if (!head.text().starts_with("\x89PNG")) {
      fail(Errc::unsupported, "it is neither a PNG file nor a .npy file");
    }
    file = input.first(std::numeric_limits<std::uint64_t>::max());
    return PngDecoder(file->read(0, file->size()).span()).decode();
  });
}

}  // namespace omnizarr::cli
