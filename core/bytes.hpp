// Helpers for bytes: joining, and integers of either byte order at any alignment.
#pragma once

#include <algorithm>
#include <bit>
#include <cstring>
#include <span>
#include <vector>

#include "omnizarr/bytes.hpp"

namespace omnizarr {

static_assert(std::endian::native == std::endian::little, "omnizarr needs a little-endian host");

/// A value in pieces, as Store::put takes it.
using Parts = std::vector<Bytes>;

std::size_t total_size(std::span<const Bytes> parts);

/// Concatenates the parts. A single part is shared, not copied.
Bytes join(std::span<const Bytes> parts);

/// Returns `bytes`, or a copy of them if they are borrowed.
Bytes owned(const Bytes& bytes);

inline std::span<const std::byte> as_bytes(std::string_view text) {
  return std::as_bytes(std::span(text));
}

template <class T>
T load_le(const std::byte* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

template <class T>
void store_le(std::byte* to, T value) {
  std::memcpy(to, &value, sizeof value);
}

template <class T>
T load_be(const std::byte* from) {
  T value;
  std::reverse_copy(from, from + sizeof value, reinterpret_cast<std::byte*>(&value));
  return value;
}

template <class T>
void store_be(std::byte* to, T value) {
  store_le(to, value);
  std::reverse(to, to + sizeof value);
}

}  // namespace omnizarr
