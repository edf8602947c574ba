// An array that has no chunks of its own, since its elements lie in other arrays. read_region()
// passes a read of it on to them, so no element is copied or decoded on the way.
#pragma once

#include "zarr/engine/chunk_source.hpp"
#include "zarr/engine/delivery.hpp"
#include "zarr/engine/job.hpp"

namespace omnizarr {

class ComposedSource : public ChunkSource {
 public:
  /// Returns null if `chunks` is any other source.
  static const ComposedSource* of(const ChunkSource& chunks) {
    return dynamic_cast<const ComposedSource*>(&chunks);
  }

  /// Works like read_region(). The steps of `box` are 1.
  virtual void read(const Region& box, const Output& out, const Job& job) const = 0;

  /// Receives a box, and a number that tends to change with its content, such as a stored size.
  using StoredVisitor = FunctionRef<void(const Region&, std::uint64_t)>;
  /// Visits disjoint boxes, one at a time. All other elements are the array's fill value.
  virtual void for_each_stored(const Job& job, StoredVisitor visit) const = 0;

  /// The least that is decoded at once, and the memory that a thread holds meanwhile.
  virtual Dims read_unit() const = 0;
  virtual double scratch_bytes() const = 0;

  StoredChunk open(const Dims& /*index*/, const FirstRead& /*first*/,
                   QuirkLog& /*quirks*/) const final {
    fail(Errc::unsupported, "an array that is composed of others can only be read in boxes");
  }
};

}  // namespace omnizarr
