// Which of an array's values are missing, as xarray and the CF conventions have it:
// https://cfconventions.org/cf-conventions/cf-conventions.html#missing-data
#pragma once

#include "zarr/ops/summary/tally.hpp"

namespace omnizarr {

/// The array has a boolean, real or time type. An attribute that is no value of that type marks
/// nothing, except that a floating-point type rounds it.
ElementMeaning element_meaning(const Array& array);

}  // namespace omnizarr
