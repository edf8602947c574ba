// netCDF-C writes the fill value of text as it is, where the v2 spec asks for Base64.
#pragma once

#include <optional>
#include <string>

#include "zarr/metadata/node.hpp"

namespace omnizarr {

/// Returns the fill value of the `.zarray` in `document`, if netCDF-C wrote it as plain text. Many
/// words are valid Base64, so only the attributes tell: netCDF-C repeats the value in `_FillValue`.
/// The attributes of `array` are read only for a fill value that is in doubt.
std::optional<std::string> plain_text_fill(const JsonCursor& document, const Node& array);

}  // namespace omnizarr
