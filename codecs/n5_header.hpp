// The header of an N5 block: https://github.com/saalfeldlab/n5#file-system-specification
// Stored form, all big-endian: a 16-bit mode and rank, a 32-bit length per axis with the fastest
// first, and in mode 1 a 32-bit count.
#pragma once

#include <cstdint>
#include <optional>

#include "core/dims.hpp"
#include "omnizarr/bytes.hpp"

namespace omnizarr {

struct N5Header {
  Dims lengths;  ///< The fastest axis comes first.
  /// In mode 1, the number of elements, or of bytes if the elements are strings.
  std::optional<std::uint32_t> count{};

  /// Removes the header from the front of `block`, which must have `rank` axes.
  static N5Header take(Bytes& block, std::size_t rank);
};

}  // namespace omnizarr
