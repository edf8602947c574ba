// Times as the CF conventions store them: a count of units since an epoch, in one of six calendars.
// https://cfconventions.org/cf-conventions/cf-conventions.html#time-coordinate
#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/number.hpp"

namespace omnizarr {

enum class Calendar { standard, proleptic_gregorian, julian, no_leap, all_leap, days_360 };

/// A point in time, or a duration. The standard and the proleptic Gregorian calendar count from the
/// same origin.
struct Instant {
  std::int64_t seconds = 0;
  std::int64_t nanoseconds = 0;  ///< From 0 to 999,999,999.

  auto operator<=>(const Instant&) const = default;
};

/// Returns `a - b` in seconds.
double seconds_between(const Instant& a, const Instant& b);

class TimeUnits {
 public:
  /// Reads "hours since 2000-01-01 12:00", or the unit of a duration, such as "days". An empty
  /// `calendar` is the standard one. Returns nothing for any other text, and for years and months,
  /// whose length readers do not agree on; the months of the 360-day calendar have 30 days.
  static std::optional<TimeUnits> parse(std::string_view units, std::string_view calendar);

  bool is_duration() const { return epoch_text_.empty(); }
  /// The attribute `units`.
  std::string text() const;
  /// Whether counts of the two can be converted into each other.
  bool is_convertible_to(const TimeUnits& other) const;
  /// Whether both calendars give the instant the same date. The units are convertible.
  bool shares_date(const TimeUnits& other, const Instant& instant) const;
  /// Other units that may hold times which these cannot, in order of preference: finer ones, and
  /// then those since 1970.
  std::vector<TimeUnits> alternatives() const;

  /// The time that xarray reads for `count`: a float is cut to whole nanoseconds where NumPy's
  /// datetime64 can hold the time, and is otherwise rounded to microseconds, as by cftime. Returns
  /// nothing if the count is not finite, or is billions of years.
  std::optional<Instant> decode(Number count) const;
  /// The count for `instant`: an integer if it is a whole one, or else the nearest double. Returns
  /// nothing if readers would not decode a count of that size.
  std::optional<Number> encode(const Instant& instant) const;

  /// Whether each count means the same in both, however they are spelled.
  bool operator==(const TimeUnits& other) const {
    return nanoseconds_ == other.nanoseconds_ && epoch_ == other.epoch_ &&
           calendar_ == other.calendar_ && is_duration() == other.is_duration();
  }

 private:
  bool fits_datetime64(const Instant& instant) const;

  /// The length of the unit.
  std::int64_t nanoseconds_ = 0;
  Instant epoch_;
  Calendar calendar_ = Calendar::standard;
  std::string epoch_text_;
};

}  // namespace omnizarr
