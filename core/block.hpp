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
  /// If not 0, each word of this many bytes is still to be reversed; the last copy does it.
  std::size_t swap_width = 0;
  /// Keeps the elements, and what they refer to, alive. Null if they are borrowed.
  std::shared_ptr<const void> owner{};

  /// Over elements that are packed in C order.
  static Block packed(const Bytes& bytes, const Dims& shape, std::size_t element_size) {
    return {ConstView::packed(bytes.data(), shape, element_size), 0, bytes.owner()};
  }

  /// The elements packed in C order and native, or with words of `stored_swap_width` reversed.
  /// They are copied only if they are not so already.
  Bytes to_packed(std::size_t element_size, std::size_t stored_swap_width = 0) const;

  /// This block in the low corner of one of `shape`, with `fill` elsewhere.
  Block padded(const Dims& shape, const Fill& fill, std::size_t element_size) const;
};

/// An owner that keeps both alive.
std::shared_ptr<const void> both(std::shared_ptr<const void> first,
                                 std::shared_ptr<const void> second);

}  // namespace omnizarr
