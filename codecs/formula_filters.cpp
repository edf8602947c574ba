// numcodecs' fixedscaleoffset, quantize and astype, each of which is a NumPy expression:
// https://numcodecs.readthedocs.io/en/stable/filter/index.html
#include <cmath>

#include "codecs/filter.hpp"
#include "core/bytes.hpp"
#include "core/error.hpp"

namespace omnizarr {
namespace {

/// Between strings of fixed length, which are cut or padded. Bytes stand for ASCII.
class TextCast final : public Filter {
 public:
  explicit TextCast(const FilterTypes& types)
      : decoded_(types.decoded.type), encoded_(types.encoded.type) {}

  void encode(const std::byte* from, std::byte* to, std::size_t count) const override {
    cast(from, decoded_, to, encoded_, count, Errc::out_of_range);
  }
  void decode(const std::byte* from, std::byte* to, std::size_t count) const override {
    cast(from, encoded_, to, decoded_, count, Errc::corrupt_data);
  }

 private:
  static void cast(const std::byte* from, const DataType& source, std::byte* to,
                   const DataType& target, std::size_t count, Errc refusal) {
    const std::size_t from_width = source.kind() == Kind::fixed_string ? 4 : 1;
    const std::size_t to_width = target.kind() == Kind::fixed_string ? 4 : 1;
    const std::size_t length = std::min(source.size() / from_width, target.size() / to_width);
    std::fill_n(to, count * target.size(), std::byte{0});
    for (std::size_t i = 0; i < count; ++i, from += source.size(), to += target.size()) {
      for (std::size_t at = 0; at < length; ++at) {
        std::uint32_t character = 0;
        std::memcpy(&character, from + at * from_width, from_width);
        if (from_width != to_width && character > 127) fail(refusal, "element {} is not ASCII", i);
        std::memcpy(to + at * to_width, &character, to_width);
      }
    }
  }

  DataType decoded_;
  DataType encoded_;
};

bool is_text(const DataType& type) {
  return type.kind() == Kind::fixed_string || type.kind() == Kind::fixed_bytes;
}

const NumberFormat& numpy_real_format(const DataType& type) {
  if (type.kind() != Kind::boolean) real_format(type);
  return numpy_format(type);
}

Number read_number(Settings& settings, std::string_view name) {
  const Number value = settings.number(name);
  if (!value.is_finite()) settings.peek(name).expected("a finite number");
  return value;
}

/// The power of two by which `digits` decimals become whole. numcodecs gets it from logarithms.
double quantize_scale(double digits) {
  const double exponent = std::log10(std::pow(10.0, -digits));
  const double whole = exponent < 0 ? std::floor(exponent) : std::ceil(exponent);
  return std::pow(2.0, std::ceil(std::log2(std::pow(10.0, -whole))));
}

}  // namespace

AnyCodec make_fixedscaleoffset(CodecSetup& setup) {
  const Number offset = read_number(setup.settings, "offset");
  const Number scale = read_number(setup.settings, "scale");
  if (scale == 0) setup.settings.peek("scale").expected("a number other than 0");
  const FilterTypes types = read_filter_types(setup);
  const NumberFormat& decoded = numpy_real_format(types.decoded.type);
  const NumberFormat& encoded = numpy_real_format(types.encoded.type);
  setup.items.is_flat = true;
  return numcodecs_filter(
      setup, types,
      std::make_shared<FormulaFilter>(
          Formula(decoded).subtract(offset).multiply(scale).round().cast(encoded),
          Formula(encoded).divide(scale).add(offset).cast(decoded)));
}

AnyCodec make_quantize(CodecSetup& setup) {
  const auto digits = static_cast<double>(read_number(setup.settings, "digits"));
  if (std::fabs(digits) > 300) setup.settings.peek("digits").expected("a number from -300 to 300");
  const Number scale{quantize_scale(digits)};
  const FilterTypes types = read_filter_types(setup);
  const NumberFormat& decoded = numpy_real_format(types.decoded.type);
  const NumberFormat& encoded = numpy_real_format(types.encoded.type);
  if (!decoded.is_float() || !encoded.is_float()) {
    fail(Errc::invalid_metadata, "quantize works on floats, not from {} to {}", decoded.name,
         encoded.name);
  }
  return numcodecs_filter(setup, types,
                          std::make_shared<FormulaFilter>(
                              Formula(decoded).multiply(scale).round().divide(scale).cast(encoded),
                              Formula(encoded).cast(decoded)));
}

AnyCodec make_astype(CodecSetup& setup) {
  setup.settings.peek("encode_dtype").string();
  const FilterTypes types = read_filter_types(setup, "decode_dtype", "encode_dtype");
  const DataType& from = types.decoded.type;
  const DataType& to = types.encoded.type;
  if (is_text(from) && is_text(to)) {
    return numcodecs_filter(setup, types, std::make_shared<TextCast>(types));
  }
  const NumberFormat& decoded = numpy_format(from);
  const NumberFormat& encoded = numpy_format(to);
  const std::size_t parts = from.size() / decoded.size();
  const bool changes_time = (is_time(from) && is_time(to) && !(from == to)) ||
                            (is_time(from) && encoded.is_float()) ||
                            (is_time(to) && decoded.is_float());
  if (parts != to.size() / encoded.size() || changes_time) {
    fail(Errc::unsupported, "astype from {} to {} is not supported", from.name(), to.name());
  }
  return numcodecs_filter(setup, types,
                          std::make_shared<FormulaFilter>(Formula(decoded).cast(encoded),
                                                          Formula(encoded).cast(decoded), parts));
}

}  // namespace omnizarr
