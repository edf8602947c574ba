// Recognizing what a destination already holds, so that an append which is run twice adds it once.
#pragma once

#include <map>
#include <string>

#include "zarr/ops/join/join.hpp"

namespace omnizarr {

/// For each array of an appending join that has the dimension, how many of the selected positions
/// of the sources, from their first on, are in the destination already. The coordinate tells where
/// to look; without one, only the end of the destination is tried. Throws Errc::invalid_metadata if
/// the destination has one of the new coordinate values with other data.
std::map<std::string, std::int64_t> find_overlaps(const Join& join, const std::string& dimension,
                                                  const ConvertOptions& options);

}  // namespace omnizarr
