// Arrays of numcodecs' vlen-array, whose elements are rows of any length.
#pragma once

#include <optional>

#include "omnizarr/array.hpp"

namespace omnizarr::cli {

/// The type of the items in each element of `array`, or std::nullopt if the array is not ragged.
std::optional<DataType> ragged_item_type(const Array& array);

}  // namespace omnizarr::cli
