// The arrays of fixtures/, as cases.
#pragma once

#include <string>
#include <vector>

#include "conformance/script.hpp"

namespace omnizarr::conformance {

/// A case for each entry of the manifest in `folder`, with the id "fixture/<its id>".
std::vector<Case> fixture_cases(const std::string& folder);

}  // namespace omnizarr::conformance
