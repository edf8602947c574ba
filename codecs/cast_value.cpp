// https://github.com/zarr-developers/zarr-extensions/tree/main/codecs/cast_value
#include <cmath>
#include <map>

#include "codecs/filter.hpp"
#include "core/bytes.hpp"
#include "core/error.hpp"
#include "core/type_spelling.hpp"

namespace omnizarr {
namespace {

enum class OutOfRange { clamp, wrap, refuse };

constexpr std::size_t batch = 512;

struct NanLast {
  bool operator()(Number left, Number right) const {
    return !left.is_nan() && (right.is_nan() || left < right);
  }
};

/// Maps values to the elements that they become. All NaNs count as one value.
using ScalarMap = std::map<Number, std::string, NanLast>;

/// The cast in one direction.
struct Conversion {
  const NumberFormat& source;
  const NumberFormat& target;
  Rounding rounding;
  OutOfRange out_of_range;
  ScalarMap map;
  Errc refusal;

  void run(const std::byte* from, std::byte* to, std::size_t count) const {
    const bool is_common =
        is_numpy_format(source) && is_numpy_format(target) && rounding == Rounding::nearest_even;
    if (!is_common) {
      for (std::size_t i = 0; i < count; ++i)
        convert(from + i * source.size(), to + i * target.size());
      return;
    }
    for (std::size_t done = 0; done < count; done += batch) {
      run_batch(from + done * source.size(), to + done * target.size(),
                std::min(batch, count - done));
    }
  }

  /// Casts by way of double, and then redoes the values that are mapped, out of range or too large
  /// for a double to hold exactly.
  void run_batch(const std::byte* from, std::byte* to, std::size_t count) const {
    static const NumberFormat& wide = format_named("float64");
    const double exact = source.is_float() && target.is_float() ? HUGE_VAL : 0x1p53 - 1;
    const auto lowest = std::max(static_cast<double>(target.lowest()), -exact);
    const auto highest = std::min(static_cast<double>(target.highest()), exact);
    std::array<double, batch> values;
    std::array<bool, batch> is_special;
    numpy_cast(from, source, reinterpret_cast<std::byte*>(values.data()), wide, count);
    for (std::size_t i = 0; i < count; ++i) {
      is_special[i] = !(values[i] >= lowest && values[i] <= highest);
    }
    for (const auto& entry : map) {
      const auto key = static_cast<double>(entry.first);
      for (std::size_t i = 0; i < count; ++i) is_special[i] = is_special[i] || values[i] == key;
    }
    if (!target.is_float()) {
      for (std::size_t i = 0; i < count; ++i) values[i] = std::rint(values[i]);
    }
    numpy_cast(reinterpret_cast<const std::byte*>(values.data()), wide, to, target, count);
    for (std::size_t i = 0; i < count; ++i) {
      if (is_special[i]) convert(from + i * source.size(), to + i * target.size());
    }
  }

  void convert(const std::byte* from, std::byte* to) const {
    const Number value = source.load(from);
    if (const auto found = map.find(value); found != map.end()) {
      std::copy_n(as_bytes(found->second).data(), target.size(), to);
    } else if (!target.store(to, value, rounding) &&
               !(value.is_finite() && target.store(to, brought_in_range(value)))) {
      fail(refusal, "{} does not fit {}", value.text(), target.name);
    }
  }

  Number brought_in_range(Number value) const {
    if (out_of_range == OutOfRange::clamp) {
      if (target.has_infinity()) return static_cast<double>(value) * HUGE_VAL;
      return std::clamp(value, target.lowest(), target.highest());
    }
    if (out_of_range == OutOfRange::refuse || target.is_float()) {
      fail(refusal, "{} does not fit {}", value.text(), target.name);
    }
    const auto low_bits = static_cast<std::uint64_t>(value.rounded(rounding));
    return target.load(reinterpret_cast<const std::byte*>(&low_bits));
  }
};

class CastValue final : public Filter {
 public:
  CastValue(Conversion encoding, Conversion decoding)
      : encoding_(std::move(encoding)), decoding_(std::move(decoding)) {}

  void encode(const std::byte* from, std::byte* to, std::size_t count) const override {
    encoding_.run(from, to, count);
  }
  void decode(const std::byte* from, std::byte* to, std::size_t count) const override {
    decoding_.run(from, to, count);
  }

 private:
  Conversion encoding_;
  Conversion decoding_;
};

/// Also sets `recorded`'s member to the map as omnizarr writes it.
ScalarMap read_map(const JsonCursor& maps, std::string_view direction, const DataType& from,
                   const DataType& to, ObjectText& recorded) {
  ScalarMap map;
  const JsonCursor list = maps[direction];
  if (!list.exists()) return map;
  std::vector<std::string> pairs;
  for (const JsonCursor& entry : list.items()) {
    const std::vector<JsonCursor> pair = entry.items();
    if (pair.size() != 2) entry.expected("[input, output]");
    const std::string key = parse_element(pair[0], from);
    const std::string value = parse_element(pair[1], to);
    if (map.emplace(number_format(from)->load(as_bytes(key).data()), value).second) {
      pairs.push_back(list_text({fill_text(key, from, {}), fill_text(value, to, {})}));
    }
  }
  recorded.set(direction, list_text(pairs));
  return map;
}

}  // namespace

AnyCodec make_cast_value(CodecSetup& setup) {
  Settings& settings = setup.settings;
  const DataType decoded = setup.elements.type;
  const JsonCursor type_setting = settings.value("data_type");
  const DataType encoded = parse_v3_type(type_setting);
  const NumberFormat& source = real_format(decoded);
  const NumberFormat& target = real_format(encoded);
  const auto rounding = static_cast<Rounding>(settings.choice(
      "rounding",
      {"nearest-even", "nearest-away", "towards-zero", "towards-positive", "towards-negative"}, 0));
  const auto rule =
      settings.optional("out_of_range").exists()
          ? static_cast<OutOfRange>(settings.choice("out_of_range", {"clamp", "wrap"}))
          : OutOfRange::refuse;
  if (rule == OutOfRange::wrap && target.is_float()) {
    settings.peek("out_of_range").refuse("only integers wrap, and " + encoded.name() + " is none");
  }

  const JsonCursor maps = settings.optional("scalar_map");
  ObjectText recorded;
  auto filter = std::make_shared<CastValue>(
      Conversion{source, target, rounding, rule,
                 read_map(maps, "encode", decoded, encoded, recorded), Errc::out_of_range},
      Conversion{target, source, rounding, rule,
                 read_map(maps, "decode", encoded, decoded, recorded), Errc::corrupt_data});
  if (maps.exists()) {
    for (const std::string& name : maps.names()) {
      if (!recorded.get(name)) maps[name].refuse("unknown setting", Errc::unsupported);
    }
    settings.record("scalar_map", recorded.line());
  }
  settings.refuse_unknown();
  return value_filter(setup, encoded, std::move(filter), type_setting, true);
}

}  // namespace omnizarr
