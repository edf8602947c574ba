// Comparing elements in memory, and adding up what differs.
#pragma once

#include "core/number.hpp"
#include "core/view.hpp"
#include "omnizarr/diff.hpp"

namespace omnizarr {

/// Whether elements of the two types can be equal: numbers and numbers, text and text, and so on.
bool are_comparable(const DataType& a, const DataType& b);

/// Adds `part` to `total`.
void merge_comparison(ValueComparison part, ValueComparison& total, std::size_t max_listed);

/// Elements are as the engine holds them, so a variable-length one is a std::string_view.
class ElementComparer {
 public:
  /// The types are comparable.
  ElementComparer(DataType a, DataType b, const DiffOptions& options);

  /// Raises `largest_error` to theirs.
  bool are_equal(const std::byte* a, const std::byte* b, double& largest_error) const;
  /// Of the packed elements of `box`, compares `count` from position `first` on.
  ValueComparison compare(const Region& box, const std::byte* a, const std::byte* b,
                          std::int64_t first, std::int64_t count) const;
  /// The element at `position` in `box`.
  ElementDifference describe(const Region& box, std::int64_t position, const std::byte* a,
                             const std::byte* b) const;

 private:
  bool are_equal_numbers(const std::byte* a, const std::byte* b, double& largest_error) const;

  DataType a_;
  DataType b_;
  const DiffOptions& options_;
  /// Null unless the elements are numbers.
  const NumberFormat* a_format_;
  const NumberFormat* b_format_;
  /// Whether the same bytes are the same value.
  bool same_layout_;
};

}  // namespace omnizarr
