// Memory that comes straight from the system, and goes straight back.
#pragma once

#include <cstddef>
#include <span>

namespace omnizarr {

/// The size of a huge page on x86-64, and on aarch64 with pages of 4 KiB. Elsewhere it is only an
/// alignment.
inline constexpr std::size_t huge_page = std::size_t{2} << 20;

/// Returns at least `size` bytes, in huge pages if the system has them. Throws std::bad_alloc.
std::span<std::byte> map_pages(std::size_t size);
/// Frees exactly what map_pages() returned.
void unmap_pages(std::span<std::byte> pages) noexcept;

}  // namespace omnizarr
