#include "core/scalar_kernels.hpp"

#include "core/bytes.hpp"

namespace omnizarr::scalar {
namespace {

template <class Action>
void with_word(std::size_t width, const Action& action) {
  if (width == 1) return action(std::uint8_t{});
  if (width == 2) return action(std::uint16_t{});
  if (width == 4) return action(std::uint32_t{});
  return action(std::uint64_t{});
}

/// Eight bytes `from_step` apart become eight bytes `to_step` apart, with their bits transposed.
void transpose_bits(const std::byte* from, std::size_t from_step, std::byte* to,
                    std::size_t to_step) {
  std::uint64_t bits = 0;
  for (std::size_t i = 0; i < 8; ++i)
    bits |= static_cast<std::uint64_t>(from[i * from_step]) << (8 * i);
  for (const auto& [distance, mask] :
       {std::pair{7, 0x00AA00AA00AA00AAU}, {14, 0x0000CCCC0000CCCCU}, {28, 0x00000000F0F0F0F0U}}) {
    const std::uint64_t differing = (bits ^ bits >> distance) & mask;
    bits ^= differing ^ differing << distance;
  }
  for (std::size_t i = 0; i < 8; ++i) to[i * to_step] = static_cast<std::byte>(bits >> (8 * i));
}

}  // namespace

void swap_bytes(const std::byte* from, std::byte* to, std::size_t count, std::size_t width) {
  with_word(width, [=]<class T>(T) {
    for (std::size_t at = 0; at < count * sizeof(T); at += sizeof(T))
      store_le(to + at, load_be<T>(from + at));
  });
}

void transpose_elements(const std::byte* from, std::int64_t from_stride, std::byte* to,
                        std::int64_t to_stride, std::int64_t rows, std::int64_t columns,
                        std::size_t width) {
  constexpr std::int64_t band = 256;
  with_word(width, [=]<class T>(T) {
    for (std::int64_t top = 0; top < rows; top += band) {
      for (std::int64_t column = 0; column < columns; ++column) {
        for (std::int64_t row = top; row < std::min(top + band, rows); ++row) {
          store_le(to + column * to_stride + row * sizeof(T),
                   load_le<T>(from + row * from_stride + column * sizeof(T)));
        }
      }
    }
  });
}

void shuffle_bytes_from(std::size_t first, const std::byte* from, std::byte* to, std::size_t count,
                        std::size_t width) {
  for (std::size_t j = 0; j < width; ++j) {
    for (std::size_t i = first; i < count; ++i) to[j * count + i] = from[i * width + j];
  }
}

void unshuffle_bytes_from(std::size_t first, const std::byte* from, std::byte* to,
                          std::size_t count, std::size_t width) {
  for (std::size_t i = first; i < count; ++i) {
    for (std::size_t j = 0; j < width; ++j) to[i * width + j] = from[j * count + i];
  }
}

void bit_shuffle_from(std::size_t first, const std::byte* from, std::byte* to, std::size_t count,
                      std::size_t width) {
  for (std::size_t i = first; i < count; i += 8) {
    for (std::size_t j = 0; j < width; ++j)
      transpose_bits(from + i * width + j, width, to + j * count + i / 8, count / 8);
  }
}

void bit_unshuffle_from(std::size_t first, const std::byte* from, std::byte* to, std::size_t count,
                        std::size_t width) {
  for (std::size_t i = first; i < count; i += 8) {
    for (std::size_t j = 0; j < width; ++j)
      transpose_bits(from + j * count + i / 8, count / 8, to + i * width + j, width);
  }
}

void bit_unshuffle_planes_from(std::size_t first, const std::byte* const* planes, std::byte* to,
                               std::size_t count, std::size_t width) {
  for (std::size_t i = first; i < count; i += 8) {
    for (std::size_t j = 0; j < width; ++j)
      transpose_bits(planes[j] + i / 8, count / 8, to + i * width + j, width);
  }
}

void delta_encode_from(std::size_t first, const std::byte* from, std::byte* to, std::size_t count,
                       std::size_t width) {
  with_word(width, [=]<class T>(T) {
    for (std::size_t at = first * sizeof(T); at < count * sizeof(T); at += sizeof(T)) {
      store_le(to + at, static_cast<T>(load_le<T>(from + at) -
                                       (at == 0 ? 0 : load_le<T>(from + at - sizeof(T)))));
    }
  });
}

void delta_decode_from(std::size_t first, const std::byte* from, std::byte* to, std::size_t count,
                       std::size_t width) {
  with_word(width, [=]<class T>(T) {
    for (std::size_t at = first * sizeof(T); at < count * sizeof(T); at += sizeof(T)) {
      store_le(to + at, static_cast<T>(load_le<T>(from + at) +
                                       (at == 0 ? 0 : load_le<T>(to + at - sizeof(T)))));
    }
  });
}

}  // namespace omnizarr::scalar
