// Comparing all the elements of two arrays, a tile at a time.
#pragma once

#include "omnizarr/convert.hpp"
#include "omnizarr/diff.hpp"
#include "zarr/ops/common/checked_cast.hpp"
#include "zarr/ops/common/crew.hpp"
#include "zarr/ops/common/division.hpp"

namespace omnizarr {

/// One of two arrays of the same shape, and the type that it is read as.
struct DiffSide {
  DiffSide(const Array& array, const std::stop_token& stop, const StoredValues& known);

  Array handle;
  std::shared_ptr<const ArrayState> state;
  Job job;
  StoredValues survey;
  DataType type;
  Cast cast = Cast::none;
  std::optional<CheckedCast> checked_cast;
};

/// What there is to compare. It refers to both sides.
Terrain terrain_of(const DiffSide& a, const DiffSide& b);

/// Compares the portions that this process claims. The types are comparable.
ValueComparison compare_share(Crew& crew, const DiffSide& a, const DiffSide& b,
                              const Division& division, const DiffOptions& options,
                              Progress& progress);

/// Throws Errc::corrupt_data unless `output` holds the elements of `source`, cast as `options` say.
/// It advances `progress` by `bytes` in all.
void verify_copy(const DiffSide& source, const Array& output, const ConvertOptions& options,
                 Progress& progress, double bytes);
/// The same for the cells of one portion.
void verify_portion(const DiffSide& source, const Array& output, const Portion& portion,
                    const ConvertOptions& options, Progress& progress, double bytes);

}  // namespace omnizarr
