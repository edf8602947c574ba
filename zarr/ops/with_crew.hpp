// convert and diff, as one process of a crew. The report is whole only in its leader.
#pragma once

#include "omnizarr/convert.hpp"
#include "omnizarr/diff.hpp"
#include "zarr/ops/common/crew.hpp"

namespace omnizarr {

ConvertReport convert_with(Crew& crew, const std::string& source, const std::string& destination,
                           const ConvertOptions& options);

DiffReport diff_with(Crew& crew, const std::string& a, const std::string& b,
                     const DiffOptions& options);

}  // namespace omnizarr
