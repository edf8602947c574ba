// `read --check`.
#pragma once

#include "omnizarr/array.hpp"

namespace omnizarr::cli {

/// Decodes the whole array and keeps nothing. Where the store can list, a sparse array costs time
/// only in the chunks that exist.
void read_and_discard(const Array& array);

}  // namespace omnizarr::cli
