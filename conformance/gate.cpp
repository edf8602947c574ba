#include "conformance/gate.hpp"

#include <algorithm>
#include <set>

#include "conformance/driver_log.hpp"
#include "core/error.hpp"

namespace omnizarr::conformance {
namespace {

std::size_t count_compared(const Run& run) {
  return static_cast<std::size_t>(
      std::ranges::count_if(run.results, [](const Result& r) { return r.before.has_value(); }));
}

}  // namespace

std::vector<std::string> attach_baseline(const Baseline& baseline,
                                         std::vector<DriverSpec>& drivers) {
  if (drivers.size() == 1 && baseline.drivers.size() == 1) {
    const auto& [name, verdicts] = *baseline.drivers.begin();
    drivers[0].baseline = verdicts;
    if (name == drivers[0].name) return {};
    return {
        fmt::format("{} is compared with the baseline's only driver, {}", drivers[0].name, name)};
  }
  std::vector<std::string> warnings;
  for (DriverSpec& driver : drivers) {
    if (const auto found = baseline.drivers.find(driver.name); found != baseline.drivers.end()) {
      driver.baseline = found->second;
    } else {
      warnings.push_back("the baseline has no results of " + driver.name);
    }
  }
  if (warnings.size() < drivers.size()) return warnings;
  std::string names;
  for (const auto& entry : baseline.drivers) names += (names.empty() ? "" : ", ") + entry.first;
  fail(Errc::invalid_argument, "--baseline: found results of {}, expected a driver of this run",
       abridged(names, 400));
}

void assess(Result& result, const DriverSpec& driver, const CaseInfo& info) {
  if (const auto found = driver.baseline.find(info.id); found != driver.baseline.end()) {
    result.before = found->second;
  }
  const KnownFailures::Entry* listed = driver.known.find(info.id);
  const KnownFailures::Entry* excuse = driver.known.excuse(info.id, result.verdict);
  const bool is_flaky = excuse != nullptr && excuse->may_pass;
  if (result.trend() == Trend::worse && !is_flaky) {
    result.standing = Standing::failure;
  } else if (info.level == Level::quirk && driver.origin != DriverSpec::Origin::own) {
    // omnizarr promises to read every quirk, so it alone is held to them.
    if (is_failure(result.verdict)) result.standing = Standing::tolerated;
    return;
  } else if (is_failure(result.verdict)) {
    result.standing =
        excuse != nullptr || result.before ? Standing::known_failure : Standing::failure;
  } else if (listed != nullptr && !listed->may_pass && result.verdict == Verdict::pass) {
    result.standing = Standing::unexpected_pass;
  }
  if (listed != nullptr && result.standing != Standing::fine) {
    result.reason = (excuse != nullptr ? excuse : listed)->reason;
  }
}

void require_passes(Run& run, const std::vector<DriverSpec>& drivers) {
  std::set<std::size_t> passing;
  for (const Result& result : run.results) {
    if (result.verdict == Verdict::pass) passing.insert(result.driver);
  }
  for (const Result& result : run.results) {
    const bool is_peer = drivers[result.driver].origin == DriverSpec::Origin::peer;
    run.drivers[result.driver].lacks_pass =
        is_peer ? passing.empty() : !passing.contains(result.driver);
  }
}

std::size_t count_uncompared(const Baseline& baseline, const Run& run) {
  std::size_t all = 0;
  for (const auto& entry : baseline.drivers) all += entry.second.size();
  return all - std::min(all, count_compared(run));
}

std::vector<std::string> baseline_warnings(const Baseline& baseline, const Run& run) {
  std::vector<std::string> warnings;
  if (baseline.catalogue_version < run.catalogue_version) {
    warnings.push_back(
        fmt::format("the baseline is of catalogue version {0} and this run of version {1}; "
                    "--catalogue-version {0} leaves out the newer cases and checks",
                    baseline.catalogue_version, run.catalogue_version));
  }
  if (const std::size_t count = run.results.size() - count_compared(run); count != 0) {
    warnings.push_back(fmt::format("results that are new since the baseline: {}", count));
  }
  if (const std::size_t count = count_uncompared(baseline, run); count != 0) {
    warnings.push_back(fmt::format("results of the baseline that this run lacks: {}", count));
  }
  return warnings;
}

}  // namespace omnizarr::conformance
