// convert, diff and validate, run as one process of a crew. Only the leader's report is complete.
#pragma once

#include "omnizarr/convert.hpp"
#include "omnizarr/diff.hpp"
#include "omnizarr/validate.hpp"
#include "zarr/ops/common/crew.hpp"

namespace omnizarr {

ConvertReport convert_with(Crew& crew, const std::string& source, const std::string& destination,
                           const ConvertOptions& options);

ConvertReport concat_with(Crew& crew, const std::vector<std::string>& sources,
                          const std::string& destination, const std::string& dimension,
                          const ConvertOptions& options);
ConvertReport append_with(Crew& crew, const std::vector<std::string>& sources,
                          const std::string& destination, const std::string& dimension,
                          const ConvertOptions& options);
/// The checks of their arguments that the two share.
void require_joinable_request(const std::vector<std::string>& sources, const std::string& dimension,
                              const ConvertOptions& options);

DiffReport diff_with(Crew& crew, const std::string& a, const std::string& b,
                     const DiffOptions& options);

ValidationReport validate_with(Crew& crew, const std::string& path, const ValidateOptions& options);

}  // namespace omnizarr
