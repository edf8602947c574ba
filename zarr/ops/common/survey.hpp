// What an array really holds, and what reading it takes.
#pragma once

#include "codecs/sharding.hpp"
#include "zarr/array/handles.hpp"

namespace omnizarr {

/// The sharding, if its inner chunks can be read and written one by one, just as they lie in the
/// array. Otherwise null.
const Sharding* plain_sharding(const CodecChain& codecs);

/// A product that cannot overflow.
double volume(const Dims& shape);
/// The same of the part that lies within `bounds`.
double volume(const Dims& shape, const Dims& bounds);

using BoxVisitor = FunctionRef<void(const Region&)>;

/// Visits the part within the array of each chunk that is present, inner chunks of shards too.
/// The calls come one at a time, in any order.
void for_each_stored_box(const ArrayState& array, const Job& job, BoxVisitor visit);

struct StoredValues {
  double elements = 0;
  /// Those in chunks that are present; all, if the store cannot list.
  double stored_elements = 0;
  /// What an element takes in memory. For strings it is that of the largest chunk.
  double element_bytes = 0;
  bool is_listed = true;
  /// Of the places and stored sizes of the chunks.
  std::uint64_t digest = 0;

  bool may_lack_chunks() const { return !is_listed || stored_elements < elements; }
  /// Whether listing the chunks is cheaper than trying each.
  bool is_sparse() const { return stored_elements < elements / 2; }
};

StoredValues survey_array(const ArrayState& array, const Job& job);

struct ReadCost {
  /// The least that is decoded at once.
  Dims unit;
  /// What a thread holds meanwhile.
  double scratch_bytes = 0;
};

ReadCost read_cost(const ArrayMetadata& array, double element_bytes);

/// What a thread holds while it runs `codecs` on a chunk of `shape`, in either direction.
double coding_bytes(const CodecChain& codecs, const Dims& shape, double element_bytes);

}  // namespace omnizarr
