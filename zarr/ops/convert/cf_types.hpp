// The attributes whose meaning depends on an array's data type, in the CF conventions (appendix A),
// in netCDF's `_Unsigned`, and in xarray's coders: https://cfconventions.org/cf-conventions/
//
//   _Unsigned                             the bits are cast as what they stand for, and it goes
//   _FillValue, missing_value             cast as the elements are
//   valid_min, valid_max, valid_range     the nearest value of the new type
//   actual_range                          the same, unless the array is packed
//   flag_values, flag_masks               the same values exactly; masks need an integer type
//   scale_factor, add_offset, dtype       stay, since they describe the decoded values
//   units of time                         stay; in int64, the least value is xarray's NaT
//   _Encoding                             goes when bytes become strings
#pragma once

#include <optional>

#include "zarr/ops/common/checked_cast.hpp"
#include "zarr/ops/convert/design.hpp"
#include "zarr/ops/convert/labels.hpp"

namespace omnizarr {

/// Rewrites `labels.attributes` for an array that goes from the type `from` to `to`, or throws
/// Errc::out_of_range for an attribute that cannot follow. Returns how to cast the elements, or
/// nothing if a plain cast keeps their meaning.
std::optional<CheckedCast> follow_data_type(Labels& labels, const DataType& from,
                                            const DataType& to, const DesignRules& rules,
                                            const Warn& warn);

/// One element in another type, or nothing if `cast` refuses it.
std::optional<std::string> cast_element(const std::string& element, const DataType& from,
                                        const DataType& to, Cast cast);

}  // namespace omnizarr
