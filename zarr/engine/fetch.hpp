// The second step of a read: each stored chunk of a plan is opened once, and again if it is
// replaced while it is read. This step knows nothing of what is selected; see PlannedChunk.
#pragma once

#include "zarr/engine/reader.hpp"

namespace omnizarr {

/// Fetches, decodes and delivers the chunks of `plan`, in parallel. A plan with no output needs a
/// `cache`, and only loads the chunks into it.
void run_plan(const ArrayMetadata& array, const ChunkSource& chunks, const ReadPlan& plan,
              const Job& job, const ReadCache* cache);

}  // namespace omnizarr
