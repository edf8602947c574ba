// A run for the terminal, and as JSON.
#pragma once

#include <string>

#include "conformance/results.hpp"

namespace omnizarr::conformance {

/// Tables, and then the first `most_failures` findings of each driver. It has no control
/// characters but line ends.
std::string terminal_report(const Run& run, std::size_t most_failures);

/// docs/conformance.md describes it.
std::string json_report(const Run& run);

}  // namespace omnizarr::conformance
