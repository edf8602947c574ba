// The scalar forms of the kernels in kernels.hpp. The vector forms use them for the last few
// elements, and are tested against them. The functions named *_from skip the elements before
// `first`.
#pragma once

#include <cstddef>
#include <cstdint>

namespace omnizarr::scalar {

void swap_bytes(const std::byte* from, std::byte* to, std::size_t count, std::size_t width);
void transpose_elements(const std::byte* from, std::int64_t from_stride, std::byte* to,
                        std::int64_t to_stride, std::int64_t rows, std::int64_t columns,
                        std::size_t width);

using Resumable = void(std::size_t first, const std::byte* from, std::byte* to, std::size_t count,
                       std::size_t width);
Resumable shuffle_bytes_from;
Resumable unshuffle_bytes_from;
Resumable bit_shuffle_from;
Resumable bit_unshuffle_from;
Resumable delta_encode_from;
Resumable delta_decode_from;
void bit_unshuffle_planes_from(std::size_t first, const std::byte* const* planes, std::byte* to,
                               std::size_t count, std::size_t width);

}  // namespace omnizarr::scalar
