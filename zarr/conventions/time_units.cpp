#include "zarr/conventions/time_units.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <tuple>
#include <utility>

#include "core/text.hpp"

namespace omnizarr {
namespace {

constexpr std::int64_t nanoseconds_per_second = 1'000'000'000;
constexpr std::int64_t seconds_per_day = 86'400;
constexpr std::int64_t nanoseconds_per_day = seconds_per_day * nanoseconds_per_second;

struct TimeUnitName {
  std::int64_t nanoseconds;
  std::string_view plural;
  std::array<std::string_view, 5> abbreviations{};
};

constexpr auto time_unit_names = std::to_array<TimeUnitName>({
    {30 * nanoseconds_per_day, "months"},
    {nanoseconds_per_day, "days", {"d"}},
    {3600 * nanoseconds_per_second, "hours", {"h", "hr", "hrs"}},
    {60 * nanoseconds_per_second, "minutes", {"min", "mins"}},
    {nanoseconds_per_second, "seconds", {"s", "sec", "secs"}},
    {1'000'000, "milliseconds", {"ms", "msec", "msecs", "millisec", "millisecs"}},
    {1'000, "microseconds", {"us", "microsec", "microsecs"}},
    {1, "nanoseconds", {"ns"}},
});

constexpr auto calendar_names = std::to_array<std::pair<std::string_view, Calendar>>({
    {"", Calendar::standard},
    {"standard", Calendar::standard},
    {"gregorian", Calendar::standard},
    {"proleptic_gregorian", Calendar::proleptic_gregorian},
    {"julian", Calendar::julian},
    {"noleap", Calendar::no_leap},
    {"365_day", Calendar::no_leap},
    {"all_leap", Calendar::all_leap},
    {"366_day", Calendar::all_leap},
    {"360_day", Calendar::days_360},
});

bool is_gregorian(Calendar calendar) {
  return calendar == Calendar::standard || calendar == Calendar::proleptic_gregorian;
}

std::string in_lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return lower;
}

constexpr std::int64_t divide_down(std::int64_t dividend, std::int64_t divisor) {
  return dividend / divisor - (dividend % divisor < 0 ? 1 : 0);
}

Instant instant_after(const Instant& start, std::int64_t seconds, std::int64_t nanoseconds) {
  const std::int64_t fraction = start.nanoseconds + nanoseconds % nanoseconds_per_second;
  const std::int64_t carry = divide_down(fraction, nanoseconds_per_second);
  return {start.seconds + seconds + nanoseconds / nanoseconds_per_second + carry,
          fraction - carry * nanoseconds_per_second};
}

/// The leap years from year 1 to `year`, in a calendar other than the standard one.
constexpr std::int64_t leap_years_through(std::int64_t year, Calendar calendar) {
  if (calendar == Calendar::no_leap) return 0;
  if (calendar == Calendar::all_leap) return year;
  const std::int64_t skipped =
      calendar == Calendar::julian ? 0 : divide_down(year, 100) - divide_down(year, 400);
  return divide_down(year, 4) - skipped;
}

/// The days from 0001-01-01 to the first of a month, from 1 to 13, in a calendar other than the
/// standard one.
constexpr std::int64_t days_before(std::int64_t year, std::int64_t month, Calendar calendar) {
  if (calendar == Calendar::days_360) return 360 * (year - 1) + 30 * (month - 1);
  constexpr std::array starts{0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365};
  return 365 * (year - 1) + leap_years_through(month > 2 ? year : year - 1, calendar) +
         starts[static_cast<std::size_t>(month - 1)];
}

constexpr std::int64_t gregorian_seconds(std::int64_t year, std::int64_t month, std::int64_t day) {
  return (days_before(year, month, Calendar::proleptic_gregorian) + day - 1) * seconds_per_day;
}

/// Returns nothing for a date that the calendar lacks.
std::optional<std::int64_t> day_number(std::int64_t year, std::int64_t month, std::int64_t day,
                                       Calendar calendar) {
  if (month < 1 || month > 12 || day < 1) return std::nullopt;
  // Readers differ on whether these two calendars have a year 0.
  if (year < 1 && (calendar == Calendar::standard || calendar == Calendar::julian))
    return std::nullopt;
  if (calendar == Calendar::standard) {
    const std::tuple date(year, month, day);
    if (date >= std::tuple(1582, 10, 15))
      return day_number(year, month, day, Calendar::proleptic_gregorian);
    const auto julian = day_number(year, month, day, Calendar::julian);
    // The Julian 0001-01-03 is the Gregorian 0001-01-01.
    return julian && date <= std::tuple(1582, 10, 4) ? std::optional(*julian - 2) : std::nullopt;
  }
  const std::int64_t number = days_before(year, month, calendar) + day - 1;
  return number < days_before(year, month + 1, calendar) ? std::optional(number) : std::nullopt;
}

/// Reads a date, an optional time of day and an optional time zone, in lower case.
class EpochParser {
 public:
  explicit EpochParser(std::string_view text) : rest_(text) {}

  std::optional<Instant> parse(Calendar calendar) {
    const bool is_negative = skip("-");
    const std::int64_t year = number(6, 999'999) * (is_negative ? -1 : 1);
    // xarray reads a bare year, or a year and a month, as the first day of that. It takes "200001"
    // for another date than the year 200001.
    const bool has_month = skip("-");
    if (!has_month && year > 9999) return std::nullopt;
    const std::int64_t month = has_month ? number(2, 12) : 1;
    const std::int64_t day = skip("-") ? number(2, 31) : 1;
    const bool has_time = skip("t") || (skip_spaces() && starts_with_digit());
    const Instant time = has_time ? time_of_day() : Instant();
    skip_spaces();
    const std::int64_t zone = zone_seconds();
    const std::optional<std::int64_t> days = day_number(year, month, day, calendar);
    if (!is_valid_ || !rest_.empty() || !days) return std::nullopt;
    return instant_after(time, *days * seconds_per_day - zone, 0);
  }

 private:
  bool starts_with_digit() const { return !rest_.empty() && rest_[0] >= '0' && rest_[0] <= '9'; }

  bool skip(std::string_view word) {
    if (!rest_.starts_with(word)) return false;
    rest_.remove_prefix(word.size());
    return true;
  }

  bool skip_spaces() {
    const bool has_any = rest_.starts_with(' ');
    rest_ = trim(rest_);
    return has_any;
  }

  std::int64_t take_digit() {
    const std::int64_t digit = rest_[0] - '0';
    rest_.remove_prefix(1);
    return digit;
  }

  std::int64_t number(int most_digits, std::int64_t greatest) {
    if (!starts_with_digit()) is_valid_ = false;
    std::int64_t value = 0;
    for (int count = 0; count < most_digits && starts_with_digit(); ++count)
      value = 10 * value + take_digit();
    if (value > greatest) is_valid_ = false;
    return value;
  }

  Instant time_of_day() {
    Instant time{3600 * number(2, 23)};
    if (!skip(":")) return time;
    time.seconds += 60 * number(2, 59);
    if (!skip(":")) return time;
    time.seconds += number(2, 59);
    if (!skip(".")) return time;
    for (std::int64_t place = nanoseconds_per_second / 10; starts_with_digit(); place /= 10)
      time.nanoseconds += place * take_digit();
    return time;
  }

  std::int64_t zone_seconds() {
    if (rest_.empty() || skip("z") || skip("utc") || skip("gmt")) return 0;
    const bool is_west = skip("-");
    if (!is_west) skip("+");
    std::int64_t seconds = 3600 * number(2, 23);
    if (skip(":") || starts_with_digit()) seconds += 60 * number(2, 59);
    return is_west ? -seconds : seconds;
  }

  std::string_view rest_;
  bool is_valid_ = true;
};

/// Rounds as cftime does, which moves a count that is about a microsecond off a second onto it.
std::int64_t nearest_microseconds(double microseconds) {
  constexpr std::int64_t million = 1'000'000;
  const auto nearest = static_cast<std::int64_t>(std::nearbyint(microseconds));
  if (nearest % million == 1) return static_cast<std::int64_t>(std::floor(microseconds));
  if (nearest % million == million - 1) return static_cast<std::int64_t>(std::ceil(microseconds));
  return nearest;
}

}  // namespace

double seconds_between(const Instant& a, const Instant& b) {
  return static_cast<double>(a.seconds - b.seconds) +
         static_cast<double>(a.nanoseconds - b.nanoseconds) / nanoseconds_per_second;
}

std::optional<TimeUnits> TimeUnits::parse(std::string_view units, std::string_view calendar) {
  constexpr std::string_view since = " since ";
  const std::string lower = in_lower_case(units);
  const std::size_t middle = lower.find(since);
  const bool has_epoch = middle != std::string::npos;
  const std::string_view word = trim(std::string_view(lower).substr(0, middle));
  const auto unit = std::ranges::find_if(time_unit_names, [&](const TimeUnitName& name) {
    // On its own, an abbreviation may be that of another unit.
    return word == name.plural || word == name.plural.substr(0, name.plural.size() - 1) ||
           (has_epoch && !word.empty() && std::ranges::count(name.abbreviations, word) != 0);
  });
  if (unit == time_unit_names.end()) return std::nullopt;
  TimeUnits parsed;
  parsed.nanoseconds_ = unit->nanoseconds;
  if (has_epoch) {
    const std::string wanted = in_lower_case(trim(calendar));
    const auto known = std::ranges::find_if(
        calendar_names, [&](const auto& entry) { return entry.first == wanted; });
    if (known == calendar_names.end()) return std::nullopt;
    parsed.calendar_ = known->second;
    parsed.epoch_text_ = trim(units.substr(middle + since.size()));
    const auto epoch = EpochParser(in_lower_case(parsed.epoch_text_)).parse(parsed.calendar_);
    if (!epoch) return std::nullopt;
    parsed.epoch_ = *epoch;
  }
  if (parsed.nanoseconds_ > nanoseconds_per_day && parsed.calendar_ != Calendar::days_360)
    return std::nullopt;
  return parsed;
}

std::string TimeUnits::text() const {
  const auto unit = std::ranges::find(time_unit_names, nanoseconds_, &TimeUnitName::nanoseconds);
  return std::string(unit->plural) + (is_duration() ? "" : " since " + epoch_text_);
}

bool TimeUnits::is_convertible_to(const TimeUnits& other) const {
  return is_duration() == other.is_duration() &&
         (calendar_ == other.calendar_ ||
          (is_gregorian(calendar_) && is_gregorian(other.calendar_)));
}

bool TimeUnits::shares_date(const TimeUnits& other, const Instant& instant) const {
  return calendar_ == other.calendar_ || instant.seconds >= gregorian_seconds(1582, 10, 15);
}

std::vector<TimeUnits> TimeUnits::alternatives() const {
  std::vector<TimeUnits> found;
  const auto add_finer = [&](TimeUnits other, std::int64_t longest) {
    for (const TimeUnitName& unit : time_unit_names) {
      other.nanoseconds_ = unit.nanoseconds;
      if (unit.nanoseconds <= longest) found.push_back(other);
    }
  };
  add_finer(*this, nanoseconds_ - 1);
  if (is_duration()) return found;
  TimeUnits modern = *this;
  modern.epoch_text_ = "1970-01-01";
  modern.epoch_ = EpochParser(modern.epoch_text_).parse(calendar_).value();
  add_finer(modern, nanoseconds_per_day);
  return found;
}

bool TimeUnits::fits_datetime64(const Instant& instant) const {
  constexpr double most_seconds = 9.2e9;
  const auto is_in_range = [](const Instant& time) {
    return time.seconds >= gregorian_seconds(1677, 9, 22) &&
           time.seconds < gregorian_seconds(2262, 4, 11);
  };
  return std::fabs(seconds_between(instant, epoch_)) < most_seconds &&
         (is_duration() ||
          (is_gregorian(calendar_) && is_in_range(epoch_) && is_in_range(instant)));
}

std::optional<Instant> TimeUnits::decode(Number count) const {
  constexpr double most_nanoseconds = 1e26;
  const auto real = static_cast<double>(count);
  const double nanoseconds = real * static_cast<double>(nanoseconds_);
  if (!(std::fabs(nanoseconds) < most_nanoseconds) || !(std::fabs(real) < 0x1p63))
    return std::nullopt;
  const auto whole = static_cast<std::int64_t>(count.rounded(Rounding::towards_negative));
  const std::int64_t per_second = nanoseconds_per_second / nanoseconds_;
  const Instant start =
      per_second == 0
          ? instant_after(epoch_, whole * (nanoseconds_ / nanoseconds_per_second), 0)
          : instant_after(epoch_, whole / per_second, whole % per_second * nanoseconds_);
  if (count.is_integer()) return start;
  if (fits_datetime64(start))
    return instant_after(epoch_, 0, static_cast<std::int64_t>(nanoseconds));
  const double microseconds = (real - std::floor(real)) * static_cast<double>(nanoseconds_) / 1000;
  return instant_after(start, 0, 1000 * nearest_microseconds(microseconds));
}

std::optional<Number> TimeUnits::encode(const Instant& instant) const {
  const Instant span = instant_after(instant, -epoch_.seconds, -epoch_.nanoseconds);
  const std::int64_t per_second = nanoseconds_per_second / nanoseconds_;
  std::int64_t whole = 0;
  std::int64_t rest = 0;
  if (per_second == 0) {
    const std::int64_t unit_seconds = nanoseconds_ / nanoseconds_per_second;
    whole = divide_down(span.seconds, unit_seconds);
    rest = (span.seconds - whole * unit_seconds) * nanoseconds_per_second + span.nanoseconds;
  } else {
    // xarray hands cftime the count as a double, and cftime knows no nanoseconds.
    const double size = std::fabs(static_cast<double>(span.seconds) * per_second);
    if (!fits_datetime64(instant) && (nanoseconds_ == 1 || size >= 0x1p53)) return std::nullopt;
    whole = span.seconds * per_second + span.nanoseconds / nanoseconds_;
    rest = span.nanoseconds % nanoseconds_;
  }
  if (rest == 0) return Number(whole);
  return Number(static_cast<double>(whole) +
                static_cast<double>(rest) / static_cast<double>(nanoseconds_));
}

}  // namespace omnizarr
