// The steps that Array::read_into and a batch share.
#pragma once

#include "core/record_field.hpp"
#include "zarr/engine/demands.hpp"
#include "zarr/engine/read_cache.hpp"
#include "zarr/handles/handles.hpp"

namespace omnizarr {

/// Checks the arguments of a read. The demand refers to `selection`, to `out`, and to `field` if
/// options.field names one; `field` is a RecordField of the array's type and of options.field.
Demand demand_of(const ArrayMetadata& array, const Selection& selection, const ArrayView& out,
                 const ReadOptions& options, RecordField& field);

/// What the engine needs to read `demands` from an array, through its cache if it has one. Making
/// it counts the read, and tells the handle's read-ahead.
struct ArrayRead {
  ArrayRead(Access::ArrayImpl& handle, const ArrayState& state, const Demands& demands,
            const std::stop_token& stop, ProgressMeter* progress);
  ArrayRead(const ArrayRead&) = delete;
  ArrayRead& operator=(const ArrayRead&) = delete;

  Job job;
  std::unique_ptr<const ReadCache> cache;
};

/// Makes an ArrayRead and runs it.
void meet_demands(Access::ArrayImpl& handle, const ArrayState& state, const Demands& demands,
                  const std::stop_token& stop, ProgressMeter* progress);

}  // namespace omnizarr
