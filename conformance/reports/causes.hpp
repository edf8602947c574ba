// Grouping the results that need attention by what seems to cause them.
#pragma once

#include <string>
#include <vector>

#include "conformance/results.hpp"

namespace omnizarr::conformance {

/// Results of one driver that have the same verdict, the same standing and the same cause.
struct Cause {
  std::string text;
  std::vector<const Result*> results;

  const Result& example() const { return *results.front(); }
};

/// The message of `result` as one line, without the paths and numbers that vary between cases. If
/// the driver saw nothing wrong, the message says little, so the case's feature is added.
std::string cause_of(const Run& run, const Result& result);

/// Holds every result that is not fine. Those that fail the run come first. Then the order is by
/// driver, by verdict with crashes and wrong data first, and by size.
std::vector<Cause> causes_of(const Run& run);

}  // namespace omnizarr::conformance
