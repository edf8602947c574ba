// What an array really holds, and what reading it takes.
#pragma once

#include "codecs/sharding.hpp"
#include "zarr/handles/handles.hpp"

namespace omnizarr {

/// The sharding, if its inner chunks can be read and written one by one, just as they lie in the
/// array. Otherwise null.
const Sharding* plain_sharding(const CodecChain& codecs);

/// A product that cannot overflow.
double volume(const Dims& shape);
/// The part of `shape` that lies within `bounds`, and its volume.
Dims clipped(Dims shape, const Dims& bounds);
double volume(const Dims& shape, const Dims& bounds);

using BoxVisitor = FunctionRef<void(const Region&)>;

/// Visits the part within the array of each chunk that is present, inner chunks of shards too.
/// The calls come one at a time, in any order.
void for_each_stored_box(const ArrayState& array, const Job& job, BoxVisitor visit);

bool can_list_chunks(const ArrayState& array);

class StringSizes;

/// The memory that an array's elements take.
struct Footprint {
  /// Of each element, apart from the text of a stored string.
  double fixed_bytes = 0;
  /// Null unless the elements are strings that have been measured.
  std::shared_ptr<const StringSizes> strings{};

  /// The most for a box of `shape`, wherever it lies among the boxes that tile the array.
  double bytes_in(const Dims& shape) const;
  /// The part of that which is the text of stored strings.
  double text_in(const Dims& shape) const;
};

struct StoredValues {
  double elements = 0;
  /// Those in chunks that are present; all, if the store cannot list.
  double stored_elements = 0;
  /// What an element takes in memory, on average.
  double element_bytes = 0;
  Footprint footprint{};
  bool is_listed = true;
  /// Of the places and stored sizes of the chunks.
  std::uint64_t digest = 0;

  bool may_lack_chunks() const { return !is_listed || stored_elements < elements; }
  /// Whether listing the chunks is cheaper than trying each.
  bool is_sparse() const { return stored_elements < elements / 2; }
};

/// Lists the chunks, and decodes none.
StoredValues survey_array(const ArrayState& array, const Job& job);
/// The same for work that must stay within `memory_bytes`. Strings are decoded to measure them.
StoredValues survey_with_sizes(const Array& array, const std::stop_token& stop,
                               std::uint64_t memory_bytes);

struct ReadCost {
  /// The least that is decoded at once.
  Dims unit;
  /// What a thread holds meanwhile.
  double scratch_bytes = 0;
  /// The part of that which is the decompressor's own state.
  double state_bytes = 0;
};

ReadCost read_cost(const ArrayMetadata& array, const Footprint& footprint);
/// The same for any array, also one that is composed of others.
ReadCost read_cost(const ArrayState& array, const Footprint& footprint);

/// What a thread holds while it runs `codecs` on a chunk of `shape`, in either direction.
double coding_bytes(const CodecChain& codecs, const Dims& shape, const Footprint& footprint);

}  // namespace omnizarr
