// Comparing the sidecars of two hierarchies, byte by byte.
#pragma once

#include <vector>

#include "omnizarr/diff.hpp"
#include "zarr/ops/common/sidecars.hpp"

namespace omnizarr {

class FileComparison {
 public:
  /// Finds the files, and adds those that differ in their presence or size to `differences`. The
  /// trees must outlive the object.
  FileComparison(const Tree& a, const Tree& b, const DiffOptions& options,
                 std::vector<MetadataDifference>& differences);

  /// By how much compare() advances its progress, in all processes together.
  double bytes() const;
  /// Compares the content of the files that this process claims.
  std::vector<MetadataDifference> compare(Crew& crew, Progress& progress) const;

 private:
  SidecarWork work_;
  /// The files that have the same path and size on both sides.
  std::vector<Sidecar> a_files_;
  std::vector<Sidecar> b_files_;
};

}  // namespace omnizarr
