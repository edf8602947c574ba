// A change of data type that keeps what the elements mean, where a plain cast might not.
#pragma once

#include <limits>
#include <vector>

#include "zarr/engine/reader.hpp"

namespace omnizarr {

/// The values that stand for no data. NaN always does.
struct MissingValues {
  std::vector<double> marks{};
  double valid_min = -std::numeric_limits<double>::infinity();
  double valid_max = std::numeric_limits<double>::infinity();

  bool contains(double value) const;
  bool operator==(const MissingValues&) const = default;
};

struct CheckedCast {
  /// The type that the stored bits stand for. It has the size of the array's own.
  DataType meant_type;
  MissingValues before{};
  MissingValues after{};

  /// As read_region, but holds `box` in the array's own type meanwhile. Throws Errc::out_of_range
  /// at an element that is missing before the cast and not after it, or the other way round.
  void read(const ArrayMetadata& array, const ChunkSource& chunks, const Region& box,
            const Output& out, const Job& job) const;
};

}  // namespace omnizarr
