// What `info --stats` prints about the values of an array.
#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "omnizarr/summary.hpp"

namespace omnizarr::cli {

/// summarize(), with a progress bar that has `label`.
ValueSummary summarize_with_progress(const Array& array, const Selection& selection,
                                     const std::string& label);

/// The shortest text that gives the same element of `type` again.
std::string exact_number_text(const ExactNumber& number, const DataType& type);

class ArrayStats {
 public:
  /// Reads the whole array. Returns std::nullopt if its elements are not ordered numbers.
  static std::optional<ArrayStats> of(const Array& array, const std::string& label);

  /// A JSON object, indented for `depth`.
  std::string json(int depth) const;
  /// Labels with their values. The label of a row that continues the one before is "".
  std::vector<std::pair<std::string, std::string>> rows() const;
  /// A few words for an array's line in a tree.
  std::string brief() const;

 private:
  /// The statistics after CF's `scale_factor` and `add_offset`.
  struct Unpacked {
    double min;
    double max;
    double mean;
  };

  ValueSummary summary_;
  std::optional<Unpacked> unpacked_;
};

}  // namespace omnizarr::cli
