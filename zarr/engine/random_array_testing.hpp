// Seeded random layouts for the engine's property tests.
#pragma once

#include <random>
#include <string>

#include "core/dims.hpp"

namespace omnizarr::testing {

/// The v3 metadata of an int32 array with the fill value -7. Its grid may be rectilinear, and its
/// codecs may include transposes, nested shards, either byte order and compressors.
std::string random_metadata(std::mt19937_64& random, const Dims& shape);

}  // namespace omnizarr::testing
