// The fill value of a conversion's output. It is what absent chunks read as, and in v2 it is also
// what xarray takes as missing; see cf_fill.hpp. Both meanings are kept.
#pragma once

#include "zarr/ops/convert/design.hpp"
#include "zarr/ops/convert/labels.hpp"

namespace omnizarr {

struct FillDesign {
  std::string text;  ///< JSON; "null" only in v2.
  bool stores_absent_chunks = false;
};

/// `meant_type` is what the source's bits stand for, and `type` is that of the output. Sets or
/// removes the attribute `_FillValue` in `labels`.
FillDesign design_fill(const ArrayState& source, const StoredValues& survey,
                       const DataType& meant_type, const DataType& type, const DesignRules& rules,
                       Labels& labels, const Warn& warn);

}  // namespace omnizarr
