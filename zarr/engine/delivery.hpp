// The last step of a read: from a decoded block to the caller's memory.
#pragma once

#include <functional>

#include "core/elements.hpp"
#include "core/picks.hpp"
#include "core/record_field.hpp"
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
  /// If not null, only this field of each record is delivered.
  const RecordField* field = nullptr;
};

/// Copies `block`, whose elements are of `type`, to an output of the same shape.
void deliver(const Block& block, const DataType& type, const Output& out);
/// Copies the picked elements of `block`, which is the region that `picks` belong to.
void deliver(const Block& block, const DataType& type, const Picks& picks, const Output& out);

}  // namespace omnizarr
