// Going through the tiles of remote arrays with no thread for a request in flight.
//
// The stored chunks of the next units are requested whole, ahead of the workers, and are held until
// those units are done. So the workers need only be as many as the threads that compute.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "zarr/handles/handles.hpp"
#include "zarr/ops/common/tiles.hpp"

namespace omnizarr {

class TileFetcher {
 public:
  /// The referents must outlive the fetcher.
  struct Source {
    const ArrayState& array;
    QuirkLog& quirks;
    /// What is added to a position in a tile to get that in the array.
    Dims shift;
  };

  /// `sources` are the arrays of which each tile is read, and `unit` is the shape of a unit. The
  /// plan has `workers` on the widened `scheduler`, and leaves `spare_bytes` if only as many of
  /// them run as there are threads. The fetcher keeps to that plan, and fetches nothing, unless it
  /// can serve every source that has latency.
  TileFetcher(const std::vector<Source>& sources, const Dims& unit, const Scheduler& scheduler,
              unsigned workers, double spare_bytes);
  TileFetcher(const TileFetcher&) = delete;
  TileFetcher& operator=(const TileFetcher&) = delete;
  ~TileFetcher();

  /// The scheduler for all work on the tiles.
  const Scheduler& scheduler() const { return scheduler_; }
  /// What to read in place of the array of a source.
  const ArrayState& in_place_of(const ArrayState& array) const;
  /// Works like run_workers() on the units of `tiles`. `scheduler` has the width of scheduler().
  void run(const Tiles& tiles, const Scheduler& scheduler, FunctionRef<void(NextUnit)> work) const;

 private:
  class HeldChunks;
  class Run;

  Scheduler scheduler_;
  unsigned workers_;
  std::vector<std::shared_ptr<HeldChunks>> held_;
  /// One for each of `held_`.
  std::vector<ArrayState> states_;
  /// A further unit is requested while fewer units and fewer chunks than these are held.
  std::uint64_t most_units_ = 0;
  std::uint64_t ample_chunks_ = 0;
};

}  // namespace omnizarr
