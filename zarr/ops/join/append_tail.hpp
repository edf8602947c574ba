// The tail of one array in an append: the stored chunks that get new elements.
#pragma once

#include "zarr/ops/common/crew.hpp"
#include "zarr/ops/convert/plan.hpp"
#include "zarr/ops/join/append_journal.hpp"
#include "zarr/ops/join/join.hpp"

namespace omnizarr {

class AppendTail {
 public:
  /// `added` are the positions of `array` to append. `options` must outlive the object. Throws now
  /// if a value would be refused. For `takes_files`, see Destination::takes_files().
  AppendTail(const Join& join, const JoinedArray& array, const Runs& added,
             const ConvertOptions& options, bool takes_files);

  const Growth& growth() const { return growth_; }
  double weight() const { return terrain_.weight(); }
  /// Divides and plans the work, and returns what to report of it.
  ConvertedArray plan(double total_weight, unsigned processes);
  /// The bytes by which store() advances the progress, in all processes together.
  double progress_bytes() const;

  /// Stores, and on request verifies, the portions that this process claims. It calls `check`
  /// before each. With `resumes`, it skips the chunks that lie beyond the old shape and exist.
  void store(Crew& crew, bool resumes, FunctionRef<void()> check, Progress& progress,
             ConvertedArray& result) const;
  void verify(Progress& progress) const;
  void collect_quirks(std::vector<Quirk>& quirks) const;

 private:
  /// The part of a portion of the division that lies from `low` to just before `high` along the
  /// axis, in the coordinates of the array.
  Portion placed(const Portion& portion, std::int64_t low, std::int64_t high) const;

  const ConvertOptions& options_;
  const bool takes_files_;
  const Growth growth_;
  /// The array as it will be.
  const Array output_;
  /// Where the stored chunk starts that holds the first new element.
  const std::int64_t start_;
  /// All elements from `start_` on, the old ones too.
  const Array values_;
  const StoredValues survey_;
  /// Of the elements from `start_` on, moved to the origin.
  Terrain terrain_;
  std::optional<Division> division_;
  TransferPlan plan_;
};

/// Erases the chunks of `array` that lie wholly beyond its shape, as far as `growth` reaches.
void erase_beyond(const Array& array, const Growth& growth);

}  // namespace omnizarr
