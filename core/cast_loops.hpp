// Vectorized casts between the common number types.
#pragma once

#include <cstddef>

#include "core/number.hpp"

namespace omnizarr {

/// Converts `count` packed numbers, at any alignment, to the bits that NumberFormat::store gives.
/// Returns false if a number does not fit, or if the loop is exact and a number would change; `to`
/// then holds unspecified values. `from` and `to` must not overlap.
using CastLoop = bool (*)(const std::byte* from, std::byte* to, std::size_t count);

/// Returns null for a pair of formats that has no loop.
CastLoop find_cast_loop(const NumberFormat& source, const NumberFormat& target, bool exact);

}  // namespace omnizarr
