// Deciding whether a run fails, from its verdicts, the known failures and the baseline.
#pragma once

#include <string>
#include <vector>

#include "conformance/baseline.hpp"
#include "conformance/driver_specs.hpp"

namespace omnizarr::conformance {

/// Gives each driver its verdicts in `baseline`, and returns warnings. Drivers are matched by name,
/// unless there is one on each side. No match at all is Errc::invalid_argument.
std::vector<std::string> attach_baseline(const Baseline& baseline,
                                         std::vector<DriverSpec>& drivers);

/// Sets the standing of `result`, its reason, and its verdict in the baseline.
void assess(Result& result, const DriverSpec& driver, const CaseInfo& info);

/// Sets DriverInfo::lacks_pass. A shipped peer may pass nothing as long as another driver passes a
/// case, because the chosen cases may all be of a format that the peer lacks.
void require_passes(Run& run, const std::vector<DriverSpec>& drivers);

/// How many results of `baseline` were not compared with a result of `run`.
std::size_t count_uncompared(const Baseline& baseline, const Run& run);

/// Says what the comparison of `run` with `baseline` leaves out.
std::vector<std::string> baseline_warnings(const Baseline& baseline, const Run& run);

}  // namespace omnizarr::conformance
