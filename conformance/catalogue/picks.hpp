// Selections by lists, masks and points, worked out an element at a time and without the library.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "conformance/catalogue/sample.hpp"

namespace omnizarr::conformance {

using Positions = std::vector<std::int64_t>;

/// One entry of a request's `indices`.
struct AxisPick {
  static AxisPick range(const Range& range);
  static AxisPick list(const Positions& positions);
  /// `flags` has a "1" for each position that is taken, and a "0" for each other one.
  static AxisPick mask(std::string_view flags);

  std::string text;     ///< As the protocol has it.
  Positions positions;  ///< A negative one counts from the end.
};

class Pick {
 public:
  /// Takes every combination of the axes' positions, as NumPy's `ix_` does.
  static Pick indices(const std::vector<AxisPick>& axes);
  /// Takes the points whose coordinates are given, in one list for each axis.
  static Pick points(const std::vector<Positions>& axes);

  /// The driver reads these elements of the sample.
  Script reading(const Sample& sample) const;
  /// The driver writes new values, or `constant`, and the whole array is checked. Where an element
  /// is picked more than once, the last value counts.
  Script writing(const Sample& sample, const std::optional<Element>& constant = {}) const;
  /// For a pick that is out of range: the driver must refuse it, and leave the array as it was.
  Script refused_reading(const Sample& sample) const;
  Script refused_writing(const Sample& sample) const;

 private:
  Dims shape() const;
  /// The index of each picked element in an array of this shape, in the order of the result.
  std::vector<Dims> elements(const Dims& array_shape) const;
  Step write_step(const Sample& sample) const;

  ObjectText members_;  ///< Of the request.
  std::vector<Positions> axes_;
  bool is_points_ = false;
};

}  // namespace omnizarr::conformance
