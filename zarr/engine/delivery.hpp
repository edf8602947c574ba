// Between the engine's elements and the caller's, which differ in strings and when there is a cast.
#pragma once

#include <functional>

#include "core/block.hpp"
#include "omnizarr/options.hpp"

namespace omnizarr {

/// Takes the variable-length elements that one chunk gives, with their place in the output. Decoded
/// strings come in a block that has an owner, and a fill value in one that has none. Several
/// threads may call it at once.
using StringSink = std::function<void(const Block& strings, const View& place)>;

/// The caller's memory, in which a variable-length element is a std::string.
struct Output {
  View view;
  const DataType& type;
  Cast cast = Cast::none;
  /// If not null, variable-length elements go to this sink, and `view` is not written.
  const StringSink* string_sink = nullptr;
};

/// Copies `block`, whose elements are of `type`, to an output of the same shape.
void deliver(const Block& block, const DataType& type, const Output& out);

/// The caller's elements as the engine takes them, converted to `to_type`. The block refers to the
/// caller's memory where it can.
Block accept(const ConstView& values, const DataType& from_type, const DataType& to_type,
             Cast cast);

/// Memory for elements of any type, packed in C order, as the caller of a read would hold them.
class Elements {
 public:
  Elements(const DataType& type, const Dims& shape);

  const View& view() const { return view_; }
  /// What is there now, as the engine takes it. The block keeps the memory alive.
  Block block() const;

 private:
  DataType type_;
  std::shared_ptr<const void> owner_;
  View view_;
};

}  // namespace omnizarr
