// Reading what references point to, with nearby ranges of a remote file in one request.
//
// A store is asked for one key at a time, and does not know which will follow. So the small chunks
// of an array that lie close together are grouped beforehand into *runs* of up to 512 KiB. The
// first chunk that is wanted of a run is fetched alone, and the second brings the whole run, which
// is held until each of its chunks has been wanted. A read that takes one chunk from each of many
// files thus fetches nothing in vain, and a read of everything makes two requests a run.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "core/os/per_process.hpp"
#include "zarr/foreign/references/reference_set.hpp"
#include "zarr/foreign/references/targets.hpp"

namespace omnizarr::references {

/// Any thread may call any member.
class TargetReader {
 public:
  /// The arguments must outlive this object. Ranges are merged only if `has_latency` is set.
  TargetReader(const ReferenceSet& set, const TargetResolver& resolver, bool has_latency);
  TargetReader(const TargetReader&) = delete;
  TargetReader& operator=(const TargetReader&) = delete;
  ~TargetReader();

  /// Opens the value of the reference at `position` in the set, which must not be inline. A target
  /// that is missing is an error, and never an absent value.
  std::shared_ptr<Blob> open(std::size_t position, const FirstRead& first) const;

 private:
  struct Run {
    std::uint64_t offset;
    std::uint64_t length;
    std::uint32_t members;
  };
  class State;

  void find_runs();
  /// Opens a target whose range from `offset` is about to be read.
  std::shared_ptr<const Blob> open_file(std::uint32_t number, const Target& target,
                                        std::uint64_t offset, std::uint64_t length) const;
  /// Returns the value from its run, or null if it is to be read alone.
  std::shared_ptr<Blob> from_run(std::size_t position, const Target& target) const;

  const ReferenceSet& set_;
  const TargetResolver& resolver_;
  std::vector<Run> runs_;
  /// The position in `runs_` for each reference that is a range. It is empty without latency.
  std::vector<std::uint32_t> run_of_;
  PerProcess<State> state_;
};

}  // namespace omnizarr::references
