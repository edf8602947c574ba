// The second step of a read: each stored chunk of a plan is opened once, and again if it is
// replaced while it is read. This step knows nothing of what is selected; see PlannedChunk.
// Here each request has a thread; pipeline.hpp does the same without.
#pragma once

#include "zarr/engine/reader.hpp"

namespace omnizarr {

/// Fetches, decodes and delivers the chunks of `plan` from position `first` on, in parallel. A plan
/// with no output needs a `cache`, and only loads the chunks into it.
void run_plan(const ArrayMetadata& array, const ChunkSource& chunks, const ReadPlan& plan,
              const Job& job, const ReadCache* cache, std::uint64_t first = 0);

}  // namespace omnizarr
