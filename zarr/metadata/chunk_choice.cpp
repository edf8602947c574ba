#include "zarr/metadata/chunk_choice.hpp"

#include <utility>

#include "core/function_ref.hpp"

namespace omnizarr {
namespace {

/// Gives the longest axis that has one the `shorter` length, until the chunk fits. That is 0 for
/// none.
Dims shrunk(Dims chunk, std::size_t element_size, std::uint64_t target_bytes,
            FunctionRef<std::int64_t(const Dims&, std::size_t)> shorter) {
  for (std::int64_t& length : chunk) length = std::max<std::int64_t>(length, 1);
  while (!fits_in(chunk, element_size, target_bytes)) {
    std::optional<std::size_t> longest;
    for (std::size_t axis = 0; axis < chunk.size(); ++axis) {
      if (chunk[axis] > (longest ? chunk[*longest] : 1) && shorter(chunk, axis) != 0)
        longest = axis;
    }
    if (!longest) break;
    chunk[*longest] = shorter(chunk, *longest);
  }
  return chunk;
}

/// 0 if it is beyond those worth trying.
std::int64_t least_factor(std::int64_t number) {
  constexpr std::int64_t greatest_tried = 1 << 16;
  for (std::int64_t factor = 2; factor <= std::min(number, greatest_tried); ++factor) {
    if (number % factor == 0) return factor;
  }
  return 0;
}

}  // namespace

bool fits_in(const Dims& shape, std::size_t element_size, std::uint64_t bytes) {
  const std::optional<std::int64_t> size = checked_product(shape, element_size);
  return size && static_cast<std::uint64_t>(*size) <= bytes;
}

Dims balanced_chunks(const Dims& shape, std::size_t element_size, std::uint64_t target_bytes,
                     AxisSet whole) {
  Dims chunk = shrunk(shape, element_size, target_bytes, [&](const Dims& now, std::size_t axis) {
    return whole[axis] ? 0 : divide_up(now[axis], 2);
  });
  for (bool has_grown = element_size != 0; std::exchange(has_grown, false);) {
    for (std::size_t axis = shape.size(); axis-- > 0;) {
      if (shape[axis] != 0 || !fits_in(chunk, 2 * element_size, target_bytes)) continue;
      chunk[axis] *= 2;
      has_grown = true;
    }
  }
  return chunk;
}

Dims chunks_within(const Dims& shard, std::size_t element_size) {
  return shrunk(shard, element_size, default_chunk_bytes, [&](Dims chunk, std::size_t axis) {
    const std::int64_t factor = least_factor(chunk[axis]);
    if (factor == 0) return factor;
    chunk[axis] /= factor;
    // A length with only large factors would leave crumbs, which are worse than a large chunk.
    return fits_in(chunk, element_size, default_chunk_bytes / 64) ? 0 : chunk[axis];
  });
}

}  // namespace omnizarr
