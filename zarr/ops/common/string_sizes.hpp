// How much text an array of strings or variable-length bytes holds, and where. Neither the metadata
// nor the size of a compressed chunk says so.
#pragma once

#include <array>
#include <cstdint>

#include "zarr/handles/handles.hpp"

namespace omnizarr {

/// The sizes of many things, in constant memory, and the same in whatever order they are added.
class SizeHistogram {
 public:
  void add(std::uint64_t size);
  void add(const SizeHistogram& other);
  double total() const;
  /// An upper bound, within a factor of two, on the sum of the `count` largest sizes.
  double sum_of_largest(double count) const;

 private:
  struct Bin {
    std::uint64_t count = 0;
    std::uint64_t sum = 0;
    std::uint64_t largest = 0;
  };
  /// By the bit width of a size.
  std::array<Bin, 65> bins_{};
};

class StringSizes {
 public:
  /// Decodes every stored chunk once. It holds at most `memory_bytes`, or else one chunk.
  StringSizes(const Array& handle, const std::stop_token& stop, std::uint64_t memory_bytes);

  double total() const { return strings_.total(); }
  /// An upper bound on the text in a box of `shape` that starts at a multiple of `shape`.
  double most_in(const Dims& shape) const;

 private:
  SizeHistogram strings_;
  SizeHistogram chunks_;
  ChunkGrid grid_;
  Dims array_shape_;
};

/// Whether a block that a StringSink is given is an absent chunk, which borrows the fill value.
inline bool is_fill(const Block& strings) { return !strings.owner; }

/// The bytes of text in a block of variable-length elements.
std::uint64_t text_bytes(const Block& strings);

}  // namespace omnizarr
