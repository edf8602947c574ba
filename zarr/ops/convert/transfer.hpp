// Carrying out a TransferPlan.
#pragma once

#include "zarr/ops/common/crew.hpp"
#include "zarr/ops/convert/plan.hpp"

namespace omnizarr {

struct Transfer {
  const Array& source;
  const ArrayMetadata& output;
  const TransferPlan& plan;
  const NodeDesign& design;
  /// Where the output's chunks go.
  Location location;
  /// Where a spill goes. It is removed at the end.
  std::string spill_folder;
  /// No other process uses that folder, so a later run may take the spill up. Otherwise it goes to
  /// a new folder in that one.
  bool owns_spill_folder;
  /// See Destination::takes_files().
  bool writes_files;
  /// The output may have older chunks, so a chunk that is to be absent must be erased.
  bool replaces_chunks = false;
};

/// Adds the chunks to the counts in `result`.
void run_transfer(const Transfer& transfer, const Portion& portion, const ConvertOptions& options,
                  Progress& progress, ConvertedArray& result);

}  // namespace omnizarr
