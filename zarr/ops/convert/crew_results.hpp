// What each process of a conversion or an append tells the leader when its chunks are stored.
#pragma once

#include <string>
#include <vector>

#include "omnizarr/convert.hpp"

namespace omnizarr {

std::string results_packet(const ConvertReport& report, const std::vector<Quirk>& quirks);
/// Adds another process's counts of chunks, and its quirks, to the leader's `report`.
void add_results(const std::string& packet, ConvertReport& report);

}  // namespace omnizarr
