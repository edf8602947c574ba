// Converting elements between numeric types.
#pragma once

#include "core/view.hpp"
#include "omnizarr/options.hpp"

namespace omnizarr {

/// Whether elements of `from` are used as `to` without a conversion.
bool is_same_in_memory(const DataType& from, const DataType& to);

/// Throws Errc::invalid_argument unless the types are the same in memory or `cast` converts them.
/// A time converts to and from plain numbers, as its count.
void require_convertible(const DataType& from, const DataType& to, Cast cast);

/// Converts between views of one shape. Throws Errc::out_of_range at a value that `cast` refuses.
void cast_elements(const ConstView& from, const DataType& from_type, const View& to,
                   const DataType& to_type, Cast cast);

}  // namespace omnizarr
