// Carrying out a TransferPlan.
#pragma once

#include "zarr/ops/common/tiling.hpp"
#include "zarr/ops/convert/plan.hpp"

namespace omnizarr {

struct Transfer {
  const Array& source;
  const ArrayMetadata& output;
  const TransferPlan& plan;
  bool stores_absent_chunks;
  /// Where the output's chunks go.
  std::string folder;
  /// Where a spill goes. It is removed at the end.
  std::string spill_folder;
  /// The folders hold what an earlier run of the same conversion left.
  bool resumes;
};

/// Counts the chunks in `result`.
void run_transfer(const Transfer& transfer, const ConvertOptions& options, Progress& progress,
                  ConvertedArray& result);

}  // namespace omnizarr
