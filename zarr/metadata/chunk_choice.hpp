// The chunk shape of an array of which nothing is known but its shape and type.
#pragma once

#include <bitset>

#include "core/dims.hpp"

namespace omnizarr {

inline constexpr std::uint64_t default_chunk_bytes = std::uint64_t{1} << 20;

using AxisSet = std::bitset<max_rank>;

/// Whether so many elements take at most `bytes`.
bool fits_in(const Dims& shape, std::size_t element_size, std::uint64_t bytes);

/// Halves the longest axis that is not to stay `whole` until a chunk has at most `target_bytes`. An
/// empty axis is one that will grow, and gets the room that the others leave.
Dims balanced_chunks(const Dims& shape, std::size_t element_size,
                     std::uint64_t target_bytes = default_chunk_bytes, AxisSet whole = {});

/// The same for the inner chunks of a shard, whose lengths must divide the shard's.
Dims chunks_within(const Dims& shard, std::size_t element_size);

}  // namespace omnizarr
