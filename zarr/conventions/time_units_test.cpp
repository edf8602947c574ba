#include "zarr/conventions/time_units.hpp"

#include "tests/support/testing.hpp"

namespace omnizarr {
namespace {

/// The count in the units `to` of the epoch of `from`.
double epoch_counted_in(const char* from, const char* to, const char* calendar) {
  const Instant epoch = TimeUnits::parse(from, calendar).value().decode(0).value();
  return static_cast<double>(TimeUnits::parse(to, calendar).value().encode(epoch).value());
}

TEST_CASE("each calendar has its own days between two dates") {
  const auto days = [](const char* calendar) {
    return epoch_counted_in("days since 2000-03-01", "days since 1900-01-01", calendar);
  };
  CHECK(days("standard") == 36584);
  CHECK(days("julian") == 36585);
  CHECK(days("noleap") == 36559);
  CHECK(days("all_leap") == 36660);
  CHECK(days("360_day") == 36060);
  CHECK(epoch_counted_in("days since 1582-10-15", "days since 1582-10-04", "") == 1);
  CHECK(epoch_counted_in("days since 1582-10-15", "d since 1582-10-4", "proleptic_gregorian") ==
        11);
}

TEST_CASE("an epoch may have a time of day and a time zone") {
  const auto seconds = [](const char* units) {
    return epoch_counted_in(units, "seconds since 1992-10-08", "");
  };
  CHECK(seconds("days since 1992-10-8 15:15:42.5 -6:00") == 21 * 3600 + 15 * 60 + 42.5);
  CHECK(seconds("Hours since 1992-10-08T01:00Z") == 3600);
  CHECK(seconds("min since 1992-10-08 00:00:00+0130") == -5400);
  CHECK(seconds("s since 1992-10-08 00:00:00 UTC") == 0);
}

TEST_CASE("units of time that have no one meaning are not read") {
  for (const char* units :
       {"", "m", "K", "months since 2000-01-01", "years since 2000-01-01", "days since 2001-02-29",
        "days since 1582-10-10", "days since 0-1-1", "days since 20000101", "days since launch",
        "days since 2000-01-01 00:00 EST"}) {
    CAPTURE(units);
    CHECK(!TimeUnits::parse(units, ""));
  }
  CHECK(!TimeUnits::parse("days since 2000-01-01", "none"));
}

}  // namespace
}  // namespace omnizarr
