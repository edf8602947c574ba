// The values that wait for the rest of their chunk or shard. They are kept as the pieces in which
// they came, so they take no more room than they need and can move to a file without being read
// back.
#pragma once

#include <vector>

#include "core/block.hpp"
#include "core/function_ref.hpp"
#include "core/os/file.hpp"

namespace omnizarr {

/// An unnamed temporary file, created on first use. Each of its segments links to an earlier one.
class SpillFile {
 public:
  struct Segment {
    std::uint64_t offset = 0;
    std::uint64_t length = 0;  ///< 0 means that there is no segment.
  };

  /// An empty `folder` means $TMPDIR or /tmp.
  explicit SpillFile(std::string folder) : folder_(std::move(folder)) {}

  Segment add(Segment earlier, std::vector<Bytes> parts);
  /// Visits the chain of segments that ends with `last`, oldest first. Any thread may call it.
  void read_chain(Segment last, FunctionRef<void(const Bytes&)> visit) const;
  /// Gives back the space of all segments.
  void clear();

 private:
  std::string folder_;
  File file_;
  std::uint64_t size_ = 0;
};

/// Regions are relative to the chunk, and values are in the form that a Block holds.
class PendingChunk {
 public:
  using Visitor = FunctionRef<void(const Region&, const ConstView&)>;

  void add(const Region& region, const ConstView& values, const DataType& type);
  /// Moves the pieces that are in memory to `file`.
  void spill(SpillFile& file);
  /// Visits the pieces, oldest first.
  void replay(const SpillFile& file, const DataType& type, Visitor visit) const;

  /// The smallest box that holds all the pieces.
  Region bounds() const;
  /// How many elements have a value, at most. Pieces may overlap.
  std::uint64_t covered_at_most() const { return covered_at_most_; }
  /// Counts those elements exactly, and updates covered_at_most().
  std::uint64_t count_covered(const SpillFile& file, const DataType& type);
  std::uint64_t memory_bytes() const { return memory_bytes_; }
  bool is_spilled() const { return spilled_.length != 0; }

 private:
  std::vector<Bytes> pieces_;
  std::uint64_t memory_bytes_ = 0;
  SpillFile::Segment spilled_;
  std::uint64_t covered_at_most_ = 0;
  /// For each axis, the first position of bounds() and the one after its last.
  std::vector<std::pair<std::int64_t, std::int64_t>> spans_;
};

}  // namespace omnizarr
