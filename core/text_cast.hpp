// Converting between strings of fixed and of variable length.
#pragma once

#include <cstddef>

#include "omnizarr/data_type.hpp"

namespace omnizarr {

/// Whether the type is `string`, `bytes`, or one of their fixed-length forms.
bool holds_text(const DataType& type);

/// Converts one element, as cast_elements does. A fixed string loses the zeros that pad it, and
/// UTF-32 is converted to and from UTF-8. Throws Errc::out_of_range if the text would change.
void cast_text(const std::byte* from, const DataType& from_type, std::byte* to,
               const DataType& to_type);

}  // namespace omnizarr
