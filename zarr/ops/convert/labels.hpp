// Attributes, and xarray's conventions among them:
// https://docs.xarray.dev/en/stable/internals/zarr-encoding-spec.html
//
//                   Zarr v2                         Zarr v3
//   axis names      attribute `_ARRAY_DIMENSIONS`   `dimension_names`
//   missing value   `fill_value`, or null for none  attribute `_FillValue`, a float in base64
#pragma once

#include "zarr/ops/common/tree.hpp"

namespace omnizarr {

inline constexpr std::string_view names_attribute = "_ARRAY_DIMENSIONS";
inline constexpr std::string_view mask_attribute = "_FillValue";

/// What an array says of itself, in terms that no format is special in.
struct Labels {
  /// Without the one that `names` came from.
  ObjectText attributes;
  /// A scalar may have an empty list.
  std::optional<DimensionNames> names;
  /// The element that the attribute `_FillValue` gives, however that is spelled.
  std::optional<std::string> attribute_mask;
  /// The element that xarray takes as missing.
  std::optional<std::string> mask;

  /// Whether xarray can open the array.
  bool names_every_axis() const;
};

Labels read_labels(const TreeNode& array);

/// The JSON text of `_FillValue` in v3, or nothing if xarray reads none for the type.
std::optional<std::string> mask_text(const std::string& element, const DataType& type);

/// `json` with each bare NaN and infinity in quotes.
std::string quote_non_finite(std::string_view json);

/// The same text for values that are equal: members are sorted, and integers of any size kept.
std::string canonical_json(std::string_view json);

}  // namespace omnizarr
