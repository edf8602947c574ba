// The attributes that mark missing data, `_FillValue` and `missing_value`, as the CF conventions
// (section 2.5.1) define them and as xarray reads them from Zarr:
// https://docs.xarray.dev/en/stable/internals/zarr-encoding-spec.html
//
// The *mask* of an array is the one element that xarray takes as its `_FillValue`.
//
//   type               the mask in v2    the mask in v3
//   bool, integer      `fill_value`      attribute `_FillValue`
//   float, complex     `fill_value`      attribute `_FillValue`, each part a double in base64
//   Unicode text       `fill_value`      attribute `missing_value`; xarray fails on `_FillValue`
//   any other          `fill_value`      none; xarray fails on `_FillValue`
//
// xarray takes `missing_value` as plain JSON, so that attribute cannot hold NaN or an infinity.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/fill.hpp"
#include "core/json_text.hpp"
#include "omnizarr/options.hpp"

namespace omnizarr {

inline constexpr std::string_view mask_attribute = "_FillValue";
inline constexpr std::string_view missing_attribute = "missing_value";

/// What the meaning of an array's fill attributes depends on.
struct MaskedArray {
  DataType type;
  Fill fill;
  Format format;
};

/// The element that the attribute `_FillValue` gives, however that is spelled.
std::optional<std::string> attribute_mask_of(const ObjectText& attributes,
                                             const MaskedArray& array);
/// The array's mask, from its fill value or its attributes.
std::optional<std::string> mask_of(const ObjectText& attributes, const MaskedArray& array);

struct TidiedFill {
  std::optional<std::string> mask{};
  /// A sentence for each attribute that was dropped or changed.
  std::vector<std::string> changes{};
};

/// Brings the fill attributes into a form that any format can store and xarray can decode. Values
/// that mark no element are dropped, and so is NaN, which is missing without any mark. A
/// `missing_value` that only the mask can express becomes `_FillValue`.
TidiedFill tidy_fill_attributes(ObjectText& attributes, const MaskedArray& array);

/// The JSON text of `_FillValue` in v3, or nothing if xarray reads none for the type.
std::optional<std::string> mask_text(const std::string& element, const DataType& type);
/// Whether xarray can decode the attribute `_FillValue` of a v3 array as it is spelled.
bool has_v3_mask(const ObjectText& attributes, const DataType& type);
/// Spells `mask` in the attributes of a v3 array. If v3 has no spelling for it, the function
/// removes `_FillValue` and returns false.
bool set_v3_mask(ObjectText& attributes, const std::string& mask, const DataType& type);

struct FillFault {
  std::string_view attribute;
  std::string message;
};

/// The fill attributes that xarray fails on, or that it does not read as an element of the array.
std::vector<FillFault> fill_faults(const ObjectText& attributes, const MaskedArray& array);

}  // namespace omnizarr
