#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <stop_token>
#include <variant>
#include <vector>

#include "omnizarr/array.hpp"
#include "omnizarr/export.hpp"

namespace omnizarr {

/// The exact value of an element: an int64 for a signed integer or a time, a uint64 for an unsigned
/// integer or a bool, and a double for a floating-point number.
using ExactNumber = std::variant<std::int64_t, std::uint64_t, double>;

struct SummaryOptions {
  /// The most bins that the histogram may have, from 2 to 65,536.
  std::uint32_t max_bins = 16;
  /// Receives the bytes done and the total. It is called from any thread, one call at a time.
  std::function<void(std::uint64_t done, std::uint64_t total)> progress{};
  std::stop_token stop{};  ///< A stop request ends the call promptly with Errc::cancelled.
};

/// Each element is missing, infinite or valid. Only the valid ones enter `min`, `max`, `mean` and
/// the histogram, which are all empty if there is none.
struct ValueSummary {
  /// The type that the elements were taken as. It is the array's, unless netCDF's attribute
  /// `_Unsigned` gives an integer type the other signedness.
  DataType data_type{};
  /// The values that count as missing, besides NaN and NaT, in ascending order. They are those that
  /// xarray masks: the attributes `_FillValue` and `missing_value`, and the fill value of a v2
  /// array whose axes have names.
  std::vector<ExactNumber> missing_values{};

  std::uint64_t count = 0;  ///< The sum of the next three.
  std::uint64_t missing = 0;
  std::uint64_t infinite = 0;
  std::uint64_t valid = 0;

  std::optional<ExactNumber> min{};
  std::optional<ExactNumber> max{};
  /// The double that is nearest to the exact mean.
  std::optional<double> mean{};
  /// Bin i holds the values from bin_edges[i] up to, but not including, bin_edges[i + 1]. As in
  /// NumPy, the last bin also holds its upper edge. The outer edges are `min` and `max`, and those
  /// between are consecutive multiples of a power of two.
  std::vector<ExactNumber> bin_edges{};
  std::vector<std::uint64_t> bin_counts{};
};

/// Summarizes the selected elements in one parallel pass, in bounded memory. The result depends
/// only on the values, and not on the chunks or the number of threads. Absent chunks count as the
/// fill value, and packed values are not unpacked. If the whole array is selected and the store can
/// list its keys, the running time of a sparse array depends only on the chunks that are present.
///
/// Throws Errc::unsupported unless the elements are booleans, real numbers or times, and
/// Errc::limit_exceeded if more than 2^63 - 1 are selected.
OMNIZARR_EXPORT ValueSummary summarize(const Array& array, const Selection& selection = {},
                                       const SummaryOptions& options = {});

}  // namespace omnizarr
