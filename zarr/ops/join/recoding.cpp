#include "zarr/ops/join/recoding.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "core/bytes.hpp"
#include "core/cast.hpp"
#include "core/copy.hpp"
#include "core/error.hpp"
#include "core/json.hpp"
#include "core/text_cast.hpp"
#include "core/time_cast.hpp"

namespace omnizarr {
namespace {

constexpr std::int64_t unpacked_at_once = 2048;
constexpr std::int64_t lowest_int64 = std::numeric_limits<std::int64_t>::min();

/// xarray reads the lowest int64 as NaT, whatever the attributes say.
bool has_not_a_time(const Coding& coding) {
  return coding.time && coding.packing.meant_type == DataType::of<std::int64_t>();
}

bool is_exactly_float32(double value) {
  return std::fabs(value) <= std::numeric_limits<float>::max() &&
         static_cast<float>(value) == value;
}

/// The product is rounded before the offset is added, as it is in NumPy.
double unpacked_in_float32(double stored, const Packing& packing) {
  const float scaled = static_cast<float>(stored) * static_cast<float>(packing.scale_factor);
  return scaled + static_cast<float>(packing.add_offset);
}

bool are_alike_types(const DataType& a, const DataType& b) {
  // xarray stores booleans in netCDF as int8.
  const auto is_flag = [](const DataType& type) {
    return type.kind() == Kind::boolean || type == DataType::of<std::int8_t>();
  };
  return a == b || (is_flag(a) && is_flag(b)) ||
         (is_integer_or_float(a) && is_integer_or_float(b)) ||
         (a.kind() == Kind::complex && b.kind() == Kind::complex) ||
         (holds_text(a) && holds_text(b)) || TimeCast::between(a, b);
}

std::string quoted_or_absent(const std::string& text) {
  return text.empty() ? "absent" : quote_json(text);
}

}  // namespace

bool Coding::has_same_units(const Coding& other) const {
  if (time && other.time) return *time == *other.time;
  const bool has_epoch = units.find(" since ") != std::string::npos;
  return units == other.units && (!has_epoch || calendar == other.calendar);
}

void require_recodable(const Coding& from, const Coding& to, const std::string& to_name) {
  if (!are_alike_types(from.type(), to.type())) {
    fail(Errc::invalid_metadata, "the data type is {} here, but {} in {}", from.type().name(),
         to.type().name(), to_name);
  }
  if (from.has_same_units(to)) return;
  if (from.time && to.time && from.time->is_convertible_to(*to.time)) return;
  const bool are_dates =
      from.time && to.time && !from.time->is_duration() && !to.time->is_duration();
  const bool is_calendar = are_dates || from.units == to.units;
  fail(Errc::invalid_metadata,
       "the attribute {} is {} here, but {} in {}, and omnizarr cannot convert between the two",
       is_calendar ? "calendar" : "units",
       quoted_or_absent(is_calendar ? from.calendar : from.units),
       quoted_or_absent(is_calendar ? to.calendar : to.units), to_name);
}

std::shared_ptr<const Recoding> Recoding::between(const Coding& from, const Coding& to, Loss loss,
                                                  const std::string& to_name) {
  if (from.has_same_units(to) && from.packing.reads_alike(to.packing) &&
      from.packing.has_same_bounds(to.packing)) {
    return nullptr;
  }
  return std::make_shared<const Recoding>(from, to, loss, to_name);
}

Recoding::Recoding(Coding from, Coding to, Loss loss, std::string to_name)
    : from_(std::move(from)), to_(std::move(to)), loss_(loss), to_name_(std::move(to_name)) {
  if (!is_integer_or_float(from_.type())) return;
  const Packing& source = from_.packing;
  from_format_ = number_format(source.meant_type);
  to_format_ = number_format(to_.packing.meant_type);
  const bool is_short = source.type.size() <= 2;
  // JSON does not tell the type of the attributes, but a float32 copy has been computed in float32.
  const bool is_like_float32 = to_.type() == DataType::of<float>() && source.is_scaled() &&
                               is_short && is_exactly_float32(source.scale_factor) &&
                               is_exactly_float32(source.add_offset);
  unpacks_as_float32_ = !to_.packing.is_scaled() && (from_.unpacks_as_float32 || is_like_float32);
  const Packing plain = Packing::plain(to_.type());
  if (!from_.has_same_units(to_) || has_not_a_time(from_) || !to_.packing.reads_alike(plain) ||
      !to_.packing.has_same_bounds(plain)) {
    return;
  }
  if (to_.type() == DataType::of<float>()) {
    only_unpacks_ =
        unpacks_as_float32_ || (!source.is_scaled() && (is_short || source.type == to_.type()));
  } else if (to_.type() == DataType::of<double>()) {
    only_unpacks_ = source.type.size() <= 4 || source.type == to_.type();
  }
}

void Recoding::apply(const ConstView& from, const View& to) const {
  if (from_format_ == nullptr) {
    return cast_elements(from, from_.type(), to, to_.type(),
                         loss_ == Loss::rounding ? Cast::nearest : Cast::exact);
  }
  for_each_row(from, to, [&](const Row& row) {
    for (std::int64_t i = 0; i < row.count; i += only_unpacks_ ? unpacked_at_once : 1) {
      const std::byte* const element = row.from + i * row.from_stride;
      std::byte* const place = row.to + i * row.to_stride;
      if (only_unpacks_) {
        const std::int64_t count = std::min(unpacked_at_once, row.count - i);
        unpack_block({element, {count}, {row.from_stride}}, {place, {count}, {row.to_stride}});
      } else {
        recode(element, place);
      }
    }
  });
}

void Recoding::unpack_block(const ConstView& from, const View& to) const {
  const Packing& packing = from_.packing;
  std::array<double, unpacked_at_once> memory;
  const std::span values(memory.data(), static_cast<std::size_t>(from.shape[0]));
  const View view =
      View::packed(reinterpret_cast<std::byte*>(values.data()), from.shape, sizeof(double));
  cast_elements(from, packing.meant_type, view, DataType::of<double>(), Cast::nearest);
  for (const Number mark : packing.marks) {
    const auto marked = static_cast<double>(mark);
    for (double& value : values)
      value = value == marked ? std::numeric_limits<double>::quiet_NaN() : value;
  }
  const auto least = static_cast<double>(packing.valid_min);
  const auto greatest = static_cast<double>(packing.valid_max);
  if (std::isfinite(least) || std::isfinite(greatest)) {
    for (const double value : values) {
      if (value < least || value > greatest) refuse_bounds(value);
    }
  }
  if (unpacks_as_float32_) {
    for (double& value : values) value = unpacked_in_float32(value, packing);
  } else if (packing.is_scaled()) {
    for (double& value : values) value = packing.unpack(value);
  }
  cast_elements(view.as_const(), DataType::of<double>(), to, to_.type(), Cast::nearest);
}

void Recoding::recode(const std::byte* from, std::byte* to) const {
  const Number stored = from_format_->load(from);
  if (from_.packing.is_missing(stored) || (stored == Number(lowest_int64) && has_not_a_time(from_)))
    return store_missing(to);
  const Number value = value_of(stored);
  if (!(from_.has_same_units(to_) ? store_value(value, to) : store_time(value, to)))
    refuse_loss(value);
  const Number result = to_format_->load(to);
  if (to_.packing.is_missing(result)) {
    fail(
        Errc::out_of_range,
        "the value {} would be read as missing, by the attribute _FillValue or missing_value of {}",
        value.text(), to_name_);
  }
  if (from_.packing.is_valid(stored) != to_.packing.is_valid(result)) refuse_bounds(stored);
}

void Recoding::store_missing(std::byte* to) const {
  for (const Number mark : to_.packing.marks) {
    if (to_format_->store(to, mark) && to_format_->load(to) == mark) return;
  }
  if (has_not_a_time(to_)) return store_le(to, lowest_int64);
  if (to_format_->store(to, std::numeric_limits<double>::quiet_NaN())) return;
  fail(Errc::out_of_range, "a value is missing, but {} has no attribute _FillValue to mark that",
       to_name_);
}

Number Recoding::value_of(Number stored) const {
  if (unpacks_as_float32_) return unpacked_in_float32(static_cast<double>(stored), from_.packing);
  return from_.packing.is_scaled() ? from_.packing.unpack(static_cast<double>(stored)) : stored;
}

bool Recoding::store_value(Number value, std::byte* to) const {
  const Packing& packing = to_.packing;
  const bool may_round = loss_ == Loss::rounding;
  if (!packing.is_scaled())
    return to_format_->store(to, value) && (may_round || to_format_->load(to) == value);
  const double packed = (static_cast<double>(value) - packing.add_offset) / packing.scale_factor;
  return to_format_->store(to, packed) &&
         (may_round || Number(packing.unpack(static_cast<double>(to_format_->load(to)))) == value);
}

bool Recoding::store_time(Number count, std::byte* to) const {
  const std::optional<Instant> instant = from_.time->decode(count);
  if (instant && !from_.time->shares_date(*to_.time, *instant)) {
    fail(Errc::out_of_range,
         "the attribute calendar is {} here, but {} in {}, and the two differ before 1582-10-15",
         quoted_or_absent(from_.calendar), quoted_or_absent(to_.calendar), to_name_);
  }
  const std::optional<Number> wanted = instant ? to_.time->encode(*instant) : std::nullopt;
  if (!wanted) return false;
  const Packing& packing = to_.packing;
  const Number packed = packing.is_scaled() ? (static_cast<double>(*wanted) - packing.add_offset) /
                                                  packing.scale_factor
                                            : *wanted;
  if (!to_format_->store(to, packed)) return false;
  const Number stored = to_format_->load(to);
  const std::optional<Instant> result =
      to_.time->decode(packing.is_scaled() ? packing.unpack(static_cast<double>(stored)) : stored);
  if (!result) return false;
  const bool has_float = !count.is_integer() || to_format_->is_float();
  return result == instant || loss_ == Loss::rounding ||
         (loss_ == Loss::float_times && has_float &&
          std::fabs(seconds_between(*result, *instant)) <= 1e-6);
}

void Recoding::refuse_bounds(Number stored) const {
  const bool is_valid = from_.packing.is_valid(stored);
  fail(Errc::out_of_range,
       "the attributes valid_min, valid_max or valid_range make the stored number {} {} here, but "
       "it would be {} in {}",
       stored.text(), is_valid ? "valid" : "invalid", is_valid ? "invalid" : "valid", to_name_);
}

void Recoding::refuse_loss(Number value) const {
  const Packing& here = from_.packing;
  const Packing& there = to_.packing;
  std::string reason = fmt::format("the data type is {} here", here.meant_type.name());
  if (!from_.has_same_units(to_)) {
    reason = fmt::format("the attribute units is {} here, but {} there", quote_json(from_.units),
                         quote_json(to_.units));
  } else if (!here.has_same_scale(there)) {
    reason = fmt::format(
        "the attributes scale_factor and add_offset are {} and {} here, but {} and {} there",
        here.scale_factor, here.add_offset, there.scale_factor, there.add_offset);
  }
  if (loss_ == Loss::float_times)
    reason += "; concatenate the two into a new destination, or ask to round";
  fail(Errc::out_of_range, "the value {} cannot be stored without loss in the {} of {}: {}",
       value.text(), there.meant_type.name(), to_name_, reason);
}

}  // namespace omnizarr
