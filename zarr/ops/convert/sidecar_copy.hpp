// Copying the sidecars of a source into the output of a conversion. Like a chunk, each file appears
// atomically, so a resumed run skips those that are there.
#pragma once

#include <cstdint>
#include <vector>

#include "zarr/ops/common/sidecars.hpp"
#include "zarr/ops/convert/destination.hpp"

namespace omnizarr {

/// The sidecars of `source` that the patterns of `options` take.
std::vector<Sidecar> wanted_sidecars(const Tree& source, const ConvertOptions& options);

class SidecarCopy {
 public:
  /// Finds the files, and writes nothing. Throws Errc::invalid_argument if one of them is a link
  /// into the destination. The references must outlive the object.
  SidecarCopy(const Tree& source, const Destination& destination, const ConvertOptions& options);

  /// Changes with the names and sizes of the files, and with the times of local ones. It is 0 if
  /// there are none.
  std::uint64_t digest() const;
  /// By how much copy() and verify() advance their progress.
  double bytes() const;

  /// Copies the files that this process claims, and verifies them if the options ask for that.
  void copy(Crew& crew, Progress& progress) const;
  /// Throws Errc::corrupt_data unless the output has each file as the source has it.
  void verify(Progress& progress) const;

 private:
  void copy_file(const Sidecar& file, Progress& progress) const;
  void verify_file(const Sidecar& file, Progress& progress) const;

  const Destination& destination_;
  const ConvertOptions& options_;
  const std::vector<Sidecar> files_;
  const SidecarWork work_;
};

}  // namespace omnizarr
