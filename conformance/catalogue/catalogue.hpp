// The cases that are derived from the specs.
#pragma once

#include <vector>

#include "conformance/script.hpp"

namespace omnizarr::conformance {

std::vector<Case> catalogue();

/// What each driver writes for the writer-by-reader matrix. Each script ends in a check of the
/// whole array.
std::vector<Case> matrix_arrays();

}  // namespace omnizarr::conformance
