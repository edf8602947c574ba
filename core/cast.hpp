// Converting elements from one data type to another.
#pragma once

#include "core/view.hpp"
#include "omnizarr/options.hpp"

namespace omnizarr {

/// Whether elements of `from` are used as `to` without a conversion.
bool is_same_in_memory(const DataType& from, const DataType& to);

/// Throws Errc::invalid_argument unless the types are the same in memory or `cast` converts them.
void require_convertible(const DataType& from, const DataType& to, Cast cast);
/// Works like require_convertible, but refuses casts between strings and between units of time.
void require_number_cast(const DataType& from, const DataType& to, Cast cast);

/// Copies or converts between views of one shape, whose types require_convertible accepts. A
/// variable-length element is a std::string_view in `from`, and a std::string in `to`. Throws
/// Errc::out_of_range at a value that `cast` refuses. For `swap_width`, see Block.
void cast_elements(const ConstView& from, const DataType& from_type, const View& to,
                   const DataType& to_type, Cast cast, std::size_t swap_width = 0);

}  // namespace omnizarr
