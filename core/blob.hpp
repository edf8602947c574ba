#pragma once

#include "omnizarr/store.hpp"

namespace omnizarr {

/// A range of another blob, which it keeps alive. Nothing is read until it is asked for.
std::shared_ptr<Blob> slice_of(std::shared_ptr<const Blob> whole, std::uint64_t offset,
                               std::uint64_t length);

/// Throws Errc::corrupt_data unless the range lies within `size` bytes.
void require_range(std::uint64_t offset, std::uint64_t length, std::uint64_t size);

}  // namespace omnizarr
