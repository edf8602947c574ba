// Fetching many ranges of one value in few requests.
#pragma once

#include "codecs/sharding.hpp"
#include "core/scheduler.hpp"

namespace omnizarr {

struct WantedRange {
  ByteRange range;
  std::uint64_t tag;  ///< Identifies the range to the caller.
};

/// Reads ranges that lie near one another together, in parallel, and calls `use` with each one's
/// tag and bytes. A range that is alone is handed over unread.
void read_merged(const std::shared_ptr<const Blob>& blob, std::vector<WantedRange> wanted,
                 const Scheduler& scheduler,
                 FunctionRef<void(std::uint64_t, const std::shared_ptr<const Blob>&)> use);

}  // namespace omnizarr
