// Elements as a caller holds them. They differ from a Block's in that a variable-length element is
// a std::string, not a std::string_view.
#pragma once

#include <memory>

#include "core/block.hpp"
#include "omnizarr/options.hpp"

namespace omnizarr {

/// Returns the caller's elements as a Block of `to_type`. The block refers to the caller's memory
/// where it can.
Block accept(const ConstView& values, const DataType& from_type, const DataType& to_type,
             Cast cast);

/// Memory for elements of any type, packed in C order.
class Elements {
 public:
  Elements(const DataType& type, const Dims& shape);

  const View& view() const { return view_; }
  /// Returns the present contents as a Block, which keeps the memory alive.
  Block block() const;

 private:
  DataType type_;
  std::shared_ptr<const void> owner_;
  View view_;
};

}  // namespace omnizarr
