// The verdicts of an earlier run, as read from its JSON report.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "conformance/results.hpp"

namespace omnizarr::conformance {

/// By the id of the case.
using Verdicts = std::map<std::string, Verdict>;

struct Baseline {
  int catalogue_version = 1;  ///< Reports of version 1 do not state it.
  std::map<std::string, Verdicts> drivers{};
};

/// Anything but a report with at least one result is Errc::invalid_argument, and names `path` and
/// the place. The limits are those of any JSON document.
Baseline parse_baseline(std::string_view text, std::string_view path);

}  // namespace omnizarr::conformance
