// Comparing all the elements of two arrays, a tile at a time.
#pragma once

#include "omnizarr/convert.hpp"
#include "omnizarr/diff.hpp"
#include "zarr/ops/common/survey.hpp"
#include "zarr/ops/common/tiling.hpp"

namespace omnizarr {

/// One of two arrays of the same shape, and the type that it is read as.
struct DiffSide {
  DiffSide(const Array& array, const std::stop_token& stop);

  Array handle;
  std::shared_ptr<const ArrayState> state;
  Job job;
  StoredValues survey;
  DataType type;
  Cast cast = Cast::none;
};

/// The types are comparable. It advances `progress` by `bytes` in all.
ValueComparison compare_values(const DiffSide& a, const DiffSide& b, const DiffOptions& options,
                               Progress& progress, double bytes);

/// Throws Errc::corrupt_data unless `output` holds the elements of `source`, cast as `options` say.
void verify_copy(const Array& source, const Array& output, const ConvertOptions& options,
                 Progress& progress, double bytes);

}  // namespace omnizarr
