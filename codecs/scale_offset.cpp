// https://github.com/zarr-developers/zarr-extensions/tree/main/codecs/scale_offset
// Stored form: (value - offset) * scale, in the arithmetic of the array's own type.
#include <cmath>

#include "codecs/filter.hpp"
#include "core/bytes.hpp"
#include "core/error.hpp"

namespace omnizarr {
namespace {

/// For any format, an element at a time, with every result checked.
class ScaleOffset : public Filter {
 public:
  ScaleOffset(const NumberFormat& format, long double offset, long double scale)
      : format_(format), offset_(offset), scale_(scale) {}

  void encode(const std::byte* from, std::byte* to, std::size_t count) const override {
    for (std::size_t at = 0; at < count * format_.size(); at += format_.size()) {
      const long double value = format_.load(from + at);
      if (!store(to + at, value - offset_) || !store(to + at, format_.load(to + at) * scale_)) {
        fail(Errc::out_of_range, "({} - {}) * {} does not fit {}", value, offset_, scale_,
             format_.name);
      }
    }
  }

  void decode(const std::byte* from, std::byte* to, std::size_t count) const override {
    for (std::size_t at = 0; at < count * format_.size(); at += format_.size()) {
      const long double value = format_.load(from + at);
      const bool divides = format_.is_float() || std::fmod(value, scale_) == 0;
      if (!divides || !store(to + at, value / scale_) ||
          !store(to + at, format_.load(to + at) + offset_)) {
        fail(Errc::corrupt_data, "{} / {} + {} is not a value of {}", value, scale_, offset_,
             format_.name);
      }
    }
  }

 private:
  bool store(std::byte* to, long double value) const {
    return format_.store(to, value) ||
           (format_.has_infinity() && format_.store(to, value * HUGE_VALL));
  }

  const NumberFormat& format_;
  long double offset_;
  long double scale_;
};

/// Leaves a value that fails to the general case, which says why.
template <class T>
class IntegerScaleOffset final : public ScaleOffset {
 public:
  IntegerScaleOffset(const NumberFormat& format, long double offset, long double scale)
      : ScaleOffset(format, offset, scale),
        offset_(static_cast<T>(offset)),
        scale_(static_cast<T>(scale)) {}

  void encode(const std::byte* from, std::byte* to, std::size_t count) const override {
    for (std::size_t at = 0; at < count * sizeof(T); at += sizeof(T)) {
      T value = load_le<T>(from + at);
      const bool overflows = __builtin_sub_overflow(value, offset_, &value) ||
                             __builtin_mul_overflow(value, scale_, &value);
      overflows ? ScaleOffset::encode(from + at, to + at, 1) : store_le(to + at, value);
    }
  }

  void decode(const std::byte* from, std::byte* to, std::size_t count) const override {
    for (std::size_t at = 0; at < count * sizeof(T); at += sizeof(T)) {
      T value = load_le<T>(from + at);
      const bool may_trap = std::is_signed_v<T> && value == std::numeric_limits<T>::min();
      const bool fails = may_trap || value % scale_ != 0 ||
                         __builtin_add_overflow(value / scale_, offset_, &value);
      fails ? ScaleOffset::decode(from + at, to + at, 1) : store_le(to + at, value);
    }
  }

 private:
  T offset_;
  T scale_;
};

std::shared_ptr<const Filter> make_filter(const NumberFormat& format, long double offset,
                                          long double scale) {
  if (!is_numpy_format(format)) return std::make_shared<ScaleOffset>(format, offset, scale);
  if (format.is_float()) {
    return std::make_shared<FormulaFilter>(Formula(format).subtract({offset}).multiply({scale}),
                                           Formula(format).divide({scale}).add({offset}));
  }
  return with_integer_type(format, [&]<class T>(T) {
    return std::shared_ptr<const Filter>(new IntegerScaleOffset<T>(format, offset, scale));
  });
}

long double read_scalar(CodecSetup& setup, std::string_view name, long double fallback) {
  const JsonCursor setting = setup.settings.take(name);
  if (!setting.exists()) return fallback;
  const DataType& type = setup.elements.type;
  const std::string bytes = parse_element(setting, type);
  setup.settings.record(name, fill_text(bytes, type, {}));
  return number_format(type)->load(as_bytes(bytes).data());
}

}  // namespace

AnyCodec make_scale_offset(CodecSetup& setup) {
  const DataType type = setup.elements.type;
  const NumberFormat& format = real_format(type);
  const long double offset = read_scalar(setup, "offset", 0);
  const long double scale = read_scalar(setup, "scale", 1);
  if (scale == 0) setup.settings.peek("scale").expected("a number other than 0");
  setup.settings.refuse_unknown();
  return value_filter(setup, type, make_filter(format, offset, scale),
                      setup.settings.peek("offset"), false);
}

}  // namespace omnizarr
