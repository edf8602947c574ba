// The steps that Array::read_into and a batch share.
#pragma once

#include "core/record_field.hpp"
#include "zarr/engine/demands.hpp"
#include "zarr/handles/handles.hpp"

namespace omnizarr {

/// Checks the arguments of a read. The demand refers to `selection`, to `out`, and to `field` if
/// options.field names one; `field` is a RecordField of the array's type and of options.field.
Demand demand_of(const ArrayMetadata& array, const Selection& selection, const ArrayView& out,
                 const ReadOptions& options, RecordField& field);

/// Reads `demands` from the array, through its cache if it has one.
void meet_demands(Access::ArrayImpl& handle, const ArrayState& state, const Demands& demands,
                  const std::stop_token& stop, ProgressMeter* progress);

}  // namespace omnizarr
