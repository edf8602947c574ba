#pragma once

#include "omnizarr/store.hpp"

namespace omnizarr {

/// Returns a range of another blob, and keeps that blob alive. Nothing is read until it is needed.
std::shared_ptr<Blob> slice_of(std::shared_ptr<const Blob> whole, std::uint64_t offset,
                               std::uint64_t length);

/// Throws Errc::corrupt_data unless the range lies within `size` bytes.
void require_range(std::uint64_t offset, std::uint64_t length, std::uint64_t size);

}  // namespace omnizarr
