// Random arrays, passed between drivers.
#pragma once

#include <cstdint>

#include "conformance/runner.hpp"

namespace omnizarr::conformance {

/// For each of `count` arrays, which depend on `seed` alone: every driver reads it as the reference
/// encoder stores it, writes it, and reads what each driver wrote. The array of a failure is shrunk
/// for as long as the verdict stays, and the result describes the smallest.
void run_random_arrays(Runner& runner, std::uint64_t count, std::uint64_t seed);

}  // namespace omnizarr::conformance
