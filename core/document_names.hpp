// The file names of Zarr's metadata documents.
#pragma once

#include <string_view>

#include "omnizarr/options.hpp"

namespace omnizarr {

/// "zarr.json", ".zarray" or ".zgroup".
std::string_view document_name(Format format, bool is_array);
inline constexpr std::string_view v2_attributes_name = ".zattrs";
inline constexpr std::string_view v2_consolidated_name = ".zmetadata";
/// Whether a name is any of those above.
bool is_document_name(std::string_view name);

}  // namespace omnizarr
