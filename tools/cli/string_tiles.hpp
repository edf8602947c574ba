// Reading strings, or variable-length bytes, in order and in bounded memory. Their size is known
// only once they are decoded, so a tile that turns out too large is abandoned and split.
#pragma once

#include <span>
#include <string>

#include "tools/cli/tiles.hpp"

namespace omnizarr::cli {

/// Gives `visit` all the selected elements, a run at a time, in the C order of the result.
void for_each_string_run(const Array& array, const ResolvedSelection& selected,
                         FunctionRef<void(std::span<const std::string>)> visit);

}  // namespace omnizarr::cli
