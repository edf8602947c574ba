// Making a box of one level from a box of the level before it. It knows no stores.
#pragma once

#include <cstdint>

#include "core/scheduler.hpp"
#include "omnizarr/pyramid.hpp"
#include "omnizarr/view.hpp"

namespace omnizarr {

/// The limit on the product of the factors. It keeps the sums of 16-bit values within 32 bits.
inline constexpr std::uint64_t most_pixels_in_window = 1 << 15;

/// Throws Errc::unsupported for a type that cannot be downsampled, and Errc::invalid_argument if
/// only another method suits it.
void require_downsampling(const DataType& type, Downsampling method);

/// Fills `to`, whose lengths are those of `from` divided by `factors` and rounded up. The first
/// window starts at the first element of `from`. Both views have at least one axis, state their
/// strides, and are aligned and contiguous along the last axis.
void downsample(const ConstArrayView& from, const ArrayView& to, const Shape& factors,
                Downsampling method, const Scheduler& scheduler);

}  // namespace omnizarr
