#include "core/time_cast.hpp"

#include <chrono>
#include <cstdlib>
#include <limits>
#include <numeric>

#include "core/data_type.hpp"
#include "core/dims.hpp"
#include "core/error.hpp"

namespace omnizarr {
namespace {

constexpr std::int64_t not_a_time = std::numeric_limits<std::int64_t>::min();
constexpr std::int64_t highest_count = std::numeric_limits<std::int64_t>::max();

// The Gregorian calendar repeats every 400 years.
constexpr std::int64_t months_per_cycle = 4800;
constexpr std::int64_t days_per_cycle = 146097;

/// A quotient, with as much of its fraction as rounding needs to know.
struct Quotient {
  enum class Fraction { none, below_half, half, above_half };

  std::int64_t floor;
  Fraction fraction;

  /// The fraction is part / whole, or a little more if `has_more`.
  static Quotient of(std::int64_t floor, std::int64_t part, std::int64_t whole, bool has_more) {
    if (part == 0 && !has_more) return {floor, Fraction::none};
    if (part < whole - part) return {floor, Fraction::below_half};
    return {floor, part == whole - part && !has_more ? Fraction::half : Fraction::above_half};
  }
};

std::int64_t divide_down(std::int64_t dividend, std::int64_t divisor) {
  return dividend / divisor - (dividend % divisor < 0 ? 1 : 0);
}

/// Returns count * numerator / denominator, or std::nullopt if that overflows. The product of the
/// numerator and the denominator must fit.
std::optional<Quotient> scaled(std::int64_t count, std::int64_t numerator,
                               std::int64_t denominator = 1) {
  const std::int64_t wholes = std::abs(count) / denominator;
  const std::int64_t rest = std::abs(count) % denominator * numerator;
  if (wholes > (highest_count - rest / denominator) / numerator) return std::nullopt;
  const std::int64_t size = wholes * numerator + rest / denominator;
  const std::int64_t part = rest % denominator;
  if (count >= 0 || part == 0)
    return Quotient::of(count < 0 ? -size : size, part, denominator, false);
  return Quotient::of(-size - 1, denominator - part, denominator, false);
}

/// The day on which a unit of `months` months begins. Units and days are counted from 1970.
std::optional<std::int64_t> first_day(std::int64_t count, std::int64_t months) {
  const std::optional<Quotient> month = scaled(count, months);
  if (!month) return std::nullopt;
  const std::int64_t cycles = month->floor / months_per_cycle;
  if (std::abs(cycles) >= highest_count / days_per_cycle) return std::nullopt;
  const std::chrono::sys_days day =
      std::chrono::year(1970) / 1 / 1 + std::chrono::months(month->floor % months_per_cycle);
  return cycles * days_per_cycle + day.time_since_epoch().count();
}

/// Converts a number of days to units of `months` months.
std::optional<Quotient> in_months(Quotient days, std::int64_t months) {
  const std::chrono::year_month_day date(
      std::chrono::sys_days(std::chrono::days(days.floor % days_per_cycle)));
  const std::int64_t month = days.floor / days_per_cycle * months_per_cycle +
                             (static_cast<int>(date.year()) - 1970) * 12 +
                             (static_cast<unsigned>(date.month()) - 1);
  const std::int64_t count = divide_down(month, months);
  const std::optional<std::int64_t> start = first_day(count, months);
  const std::optional<std::int64_t> end = first_day(count + 1, months);
  if (!start || !end) return std::nullopt;
  // The middle of a unit falls at noon or at midnight, so half days tell on which side a time is.
  using enum Quotient::Fraction;
  return Quotient::of(count, 2 * (days.floor - *start) + (days.fraction >= half ? 1 : 0),
                      2 * (*end - *start),
                      days.fraction == below_half || days.fraction == above_half);
}

/// Returns 0 for a unit of fixed length.
std::int64_t months_in(const TimeUnit& unit) {
  return unit.multiple * (unit.name == "Y" ? 12 : unit.name == "M" ? 1 : 0);
}

/// Factors whose product is the unit's length in attoseconds. The product may not fit in 64 bits.
Dims length_factors(const TimeUnit& unit) {
  const TimeBase& base = *find_time_base(unit.name);
  return {unit.multiple, base.seconds, base.attoseconds};
}

}  // namespace

std::optional<TimeCast> TimeCast::between(const DataType& from, const DataType& to) {
  if (!is_time(from) || from.kind() != to.kind()) return std::nullopt;
  TimeUnit from_unit = *from.time_unit();
  TimeUnit to_unit = *to.time_unit();
  if (to_unit.name == "generic") return std::nullopt;
  TimeCast cast;
  cast.from_ = from;
  cast.to_ = to;
  if (from_unit.name == "generic") return cast;
  if (from.kind() == Kind::datetime && (months_in(from_unit) == 0) != (months_in(to_unit) == 0)) {
    cast.from_months_ = months_in(from_unit);
    cast.to_months_ = months_in(to_unit);
    (cast.from_months_ != 0 ? from_unit : to_unit) = {"D"};
  }
  Dims above = length_factors(from_unit);
  Dims below = length_factors(to_unit);
  for (std::int64_t& upper : above) {
    for (std::int64_t& lower : below) {
      const std::int64_t common = std::gcd(upper, lower);
      upper /= common;
      lower /= common;
    }
  }
  const std::optional<std::int64_t> numerator = checked_product(above);
  if (!numerator || !checked_product(below, static_cast<std::uint64_t>(*numerator))) {
    return std::nullopt;
  }
  cast.numerator_ = *numerator;
  cast.denominator_ = product(below);
  return cast;
}

std::int64_t TimeCast::convert(std::int64_t count, Cast cast) const {
  if (count == not_a_time) return count;
  const std::optional<std::int64_t> evenly =
      from_months_ == 0 ? count : first_day(count, from_months_);
  std::optional<Quotient> result =
      evenly ? scaled(*evenly, numerator_, denominator_) : std::nullopt;
  if (result && to_months_ != 0) result = in_months(*result, to_months_);
  if (result) {
    using enum Quotient::Fraction;
    const auto [floor, fraction] = *result;
    if (cast == Cast::exact && fraction != none) {
      fail(Errc::out_of_range, "{} in {} is not exactly a value of {}", count, from_.name(),
           to_.name());
    }
    const bool rounds_up = fraction == above_half || (fraction == half && floor % 2 != 0);
    if (floor != (rounds_up ? highest_count : not_a_time)) return rounds_up ? floor + 1 : floor;
  }
  fail(Errc::out_of_range, "{} in {} does not fit {}", count, from_.name(), to_.name());
}

}  // namespace omnizarr
