// Named dimensions as xarray reads them, and the signs that a group is meant for xarray:
// https://docs.xarray.dev/en/stable/internals/zarr-encoding-spec.html
#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include "core/json_text.hpp"
#include "omnizarr/options.hpp"

namespace omnizarr {

/// v2 has no member for the names of the axes, so xarray keeps them in this attribute.
inline constexpr std::string_view names_attribute = "_ARRAY_DIMENSIONS";

/// The names in that attribute, or nothing unless it is a list of `rank` strings.
std::optional<DimensionNames> names_in_attribute(const ObjectText& attributes, std::size_t rank);

/// Whether a group's attribute `Conventions` names CF, or its predecessor COARDS.
bool declares_cf(const ObjectText& group_attributes);
/// Whether a group holds one image at several resolutions, as in OME-Zarr. Its arrays give the same
/// names to axes of different lengths, so it is not a data set of xarray's.
bool holds_resolution_levels(const ObjectText& group_attributes);

}  // namespace omnizarr
