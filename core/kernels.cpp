#include "core/kernels.hpp"

#include "core/bytes.hpp"

namespace omnizarr {
namespace {

template <class Action>
void with_word(std::size_t width, const Action& action) {
  if (width == 1) return action(std::uint8_t{});
  if (width == 2) return action(std::uint16_t{});
  if (width == 4) return action(std::uint32_t{});
  return action(std::uint64_t{});
}

}  // namespace

void swap_bytes(const std::byte* from, std::byte* to, std::size_t count, std::size_t width) {
  with_word(width, [=]<class T>(T) {
    for (std::size_t i = 0; i < count; ++i)
      store_le(to + i * sizeof(T), load_be<T>(from + i * sizeof(T)));
  });
}

void shuffle_bytes(const std::byte* from, std::byte* to, std::size_t count, std::size_t width) {
  for (std::size_t j = 0; j < width; ++j) {
    for (std::size_t i = 0; i < count; ++i) to[j * count + i] = from[i * width + j];
  }
}

void unshuffle_bytes(const std::byte* from, std::byte* to, std::size_t count, std::size_t width) {
  for (std::size_t j = 0; j < width; ++j) {
    for (std::size_t i = 0; i < count; ++i) to[i * width + j] = from[j * count + i];
  }
}

void delta_encode(const std::byte* from, std::byte* to, std::size_t count, std::size_t width) {
  with_word(width, [=]<class T>(T previous) {
    for (std::size_t i = 0; i < count; ++i) {
      const T value = load_le<T>(from + i * sizeof(T));
      store_le(to + i * sizeof(T), static_cast<T>(value - previous));
      previous = value;
    }
  });
}

void delta_decode(const std::byte* from, std::byte* to, std::size_t count, std::size_t width) {
  with_word(width, [=]<class T>(T sum) {
    for (std::size_t i = 0; i < count; ++i) {
      sum = static_cast<T>(sum + load_le<T>(from + i * sizeof(T)));
      store_le(to + i * sizeof(T), sum);
    }
  });
}

void transpose_elements(const std::byte* from, std::int64_t from_stride, std::byte* to,
                        std::int64_t to_stride, std::int64_t rows, std::int64_t columns,
                        std::size_t width) {
  with_word(width, [=]<class T>(T) {
    for (std::int64_t column = 0; column < columns; ++column) {
      for (std::int64_t row = 0; row < rows; ++row) {
        store_le(to + column * to_stride + row * sizeof(T),
                 load_le<T>(from + row * from_stride + column * sizeof(T)));
      }
    }
  });
}

}  // namespace omnizarr
