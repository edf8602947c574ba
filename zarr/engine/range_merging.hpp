// Fetching many ranges of one value in few requests.
#pragma once

#include "codecs/sharding.hpp"
#include "zarr/engine/chunk_source.hpp"
#include "zarr/engine/job.hpp"

namespace omnizarr {

struct WantedRange {
  ByteRange range;
  std::uint64_t tag;  ///< Identifies the range to the caller.
};

/// One request, and the wanted ranges within it.
struct MergedRange {
  ByteRange range;
  std::vector<WantedRange> members;
};

/// If the store has latency, ranges that lie near one another share a request.
std::vector<MergedRange> merge_ranges(std::vector<WantedRange> wanted, bool has_latency);

/// Calls `use` with the tag and the bytes of each range, in parallel. If the store has latency,
/// ranges that lie near one another are read together. Any other range is handed over unread.
void read_merged(const BlobPtr& blob, std::vector<WantedRange> wanted, const Job& job,
                 FunctionRef<void(std::uint64_t, const BlobPtr&)> use);

}  // namespace omnizarr
