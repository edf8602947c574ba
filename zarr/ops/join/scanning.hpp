// Looking at the elements of arrays while a join is planned, in bounded memory.
#pragma once

#include <optional>
#include <string_view>

#include "core/function_ref.hpp"
#include "omnizarr/convert.hpp"
#include "omnizarr/diff.hpp"

namespace omnizarr {

/// Reads every element, only to throw what reading throws.
void read_through(const Array& array, const ConvertOptions& options);

/// Visits the bytes, or the text, of each element of an array of rank 1, in order.
void for_each_in_order(const Array& array, const ConvertOptions& options,
                       FunctionRef<void(std::int64_t position, std::string_view element)> visit);

/// The arrays have one shape, and types that can be compared.
std::optional<ElementDifference> first_difference(const Array& a, const Array& b,
                                                  const ConvertOptions& options);

}  // namespace omnizarr
