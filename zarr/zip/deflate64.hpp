// Deflate64, the zip method 9, which Windows Explorer uses for large files. Neither zlib, as
// distributions build it, nor libdeflate, ISA-L or libarchive decodes it.
//
// It is the deflate of RFC 1951 with three changes: the window has 64 KiB, the distance codes 30
// and 31 are in use, and the length code 285 is followed by 16 bits, which count from 3.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace omnizarr {

/// A match of 65,538 bytes can take as few as 18 bits.
inline constexpr std::uint64_t greatest_deflate64_ratio = 29128;

/// Throws Errc::corrupt_data unless `in` starts with a stream that fills `out` exactly.
void inflate64(std::span<const std::byte> in, std::span<std::byte> out);

}  // namespace omnizarr
