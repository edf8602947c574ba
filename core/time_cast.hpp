// Converting datetimes and timedeltas from one unit to another.
#pragma once

#include <cstdint>
#include <optional>

#include "omnizarr/data_type.hpp"
#include "omnizarr/options.hpp"

namespace omnizarr {

/// Years and months mean what they do in NumPy. In a datetime they are those of the Gregorian
/// calendar, and in a timedelta they have the calendar's mean length.
class TimeCast {
 public:
  /// Returns std::nullopt unless both types are datetimes or both are timedeltas, `to` has a unit,
  /// and the ratio of the units fits in 63 bits. A count of the generic unit takes any unit.
  static std::optional<TimeCast> between(const DataType& from, const DataType& to);

  /// NaT stays NaT. Throws Errc::out_of_range for a count that `cast` refuses.
  std::int64_t convert(std::int64_t count, Cast cast) const;

 private:
  DataType from_;
  DataType to_;
  /// The months in the unit of a datetime that is converted by way of days, or else 0.
  std::int64_t from_months_ = 0;
  std::int64_t to_months_ = 0;
  /// The ratio of the two units, in lowest terms. A day stands in for a unit of months.
  std::int64_t numerator_ = 1;
  std::int64_t denominator_ = 1;
};

}  // namespace omnizarr
