// A decoded chunk, or any other array that the engine holds in memory.
#pragma once

#include <memory>

#include "core/fill.hpp"
#include "core/view.hpp"
#include "omnizarr/bytes.hpp"

namespace omnizarr {

struct Block {
  /// A variable-length element is a std::string_view.
  ConstView view;
  /// If this is not 0, the bytes of each word of this size are still to be reversed. The final copy
  /// reverses them.
  std::size_t swap_width = 0;
  /// Keeps the elements, and the text that they refer to, alive. It is null for borrowed memory.
  std::shared_ptr<const void> owner{};

  /// Returns a block over elements that are packed in C order.
  static Block packed(const Bytes& bytes, const Dims& shape, std::size_t element_size) {
    return {ConstView::packed(bytes.data(), shape, element_size), 0, bytes.owner()};
  }

  /// Returns the elements packed in C order, in native byte order or with the words of
  /// `stored_swap_width` reversed. They are copied only if they are not in that form already.
  Bytes to_packed(std::size_t element_size, std::size_t stored_swap_width = 0) const;

  /// Returns a block of `shape` that has this block at its origin and `fill` elsewhere.
  Block padded(const Dims& shape, const Fill& fill, std::size_t element_size) const;
};

/// Returns an owner that keeps both owners alive.
std::shared_ptr<const void> both(std::shared_ptr<const void> first,
                                 std::shared_ptr<const void> second);

}  // namespace omnizarr
