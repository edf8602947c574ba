// A finished run of the conformance suite, from which every report is made. Text that a driver
// supplied (names, versions, messages) is kept as it came, and may hold any bytes.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace omnizarr::conformance {

/// Goes up in each release that adds cases, or that checks an old case more strictly. A run that
/// is pinned to an older version has neither the new cases nor the stricter checks.
inline constexpr int latest_catalogue_version = 2;

enum class Verdict {
  pass,
  unsupported,
  wrong_data,
  rejected_valid,
  accepted_invalid,
  bad_output,
  crash,
  timeout,
};

/// In the order of Verdict.
inline constexpr std::array<std::string_view, 8> verdict_names = {
    "pass",       "unsupported", "wrong-data", "rejected-valid", "accepted-invalid",
    "bad-output", "crash",       "timeout"};

constexpr std::string_view name_of(Verdict verdict) {
  return verdict_names.at(static_cast<std::size_t>(verdict));
}

constexpr std::optional<Verdict> parse_verdict(std::string_view name) {
  for (std::size_t i = 0; i < verdict_names.size(); ++i) {
    if (verdict_names.at(i) == name) return static_cast<Verdict>(i);
  }
  return std::nullopt;
}

constexpr bool is_failure(Verdict verdict) {
  return verdict != Verdict::pass && verdict != Verdict::unsupported;
}

/// How bad a verdict is. A refusal is better than the other failures, which have no order.
constexpr int severity_of(Verdict verdict) {
  if (verdict == Verdict::pass) return 0;
  return verdict == Verdict::unsupported ? 1 : verdict == Verdict::rejected_valid ? 2 : 3;
}

/// How a verdict compares with the baseline's. Another failure of the same severity is a new fault,
/// and so is worse.
enum class Trend { same, better, worse };

constexpr std::string_view name_of(Trend trend) {
  return trend == Trend::same ? "same" : trend == Trend::better ? "better" : "worse";
}

enum class Level {
  core,
  extension,
  /// A form that no spec settles, or that a spec forbids and real writers produce. It never fails
  /// conformance.
  quirk,
  /// Bad input that a sound reader refuses, although no spec asks it to.
  robustness,
};

constexpr std::string_view name_of(Level level) {
  constexpr std::array<std::string_view, 4> names = {"core", "extension", "quirk", "robustness"};
  return names.at(static_cast<std::size_t>(level));
}

/// Where a case comes from.
enum class Suite {
  catalogue,
  fixture,  ///< An array that another implementation once wrote.
  matrix,   ///< An array that a driver wrote in this run.
  random,   ///< A shrunk disagreement of --random.
};

constexpr std::string_view name_of(Suite suite) {
  constexpr std::array<std::string_view, 4> names = {"catalogue", "fixture", "matrix", "random"};
  return names.at(static_cast<std::size_t>(suite));
}

/// What a verdict means for the run.
enum class Standing {
  fine,             ///< It passed or is unsupported.
  failure,          ///< It failed, or got worse than in the baseline. This fails the run.
  known_failure,    ///< It failed, as the known-failures file or the baseline says.
  unexpected_pass,  ///< It is listed as a known failure and did not fail. This fails the run.
  tolerated,        ///< It failed at the level `quirk`.
};

constexpr std::string_view name_of(Standing standing) {
  constexpr std::array<std::string_view, 5> names = {"fine", "failure", "known-failure",
                                                     "unexpected-pass", "tolerated"};
  return names.at(static_cast<std::size_t>(standing));
}

constexpr bool fails_run(Standing standing) {
  return standing == Standing::failure || standing == Standing::unexpected_pass;
}

struct DriverInfo {
  std::string name{};
  std::string version{};
  bool was_run = false;  ///< One that was not run has no results.
  std::string note{};    ///< Why it was not run.
  double seconds = 0;
  std::vector<std::string> formats{};  ///< Those that its `hello` states, if any.
  std::string log{};                   ///< Its standard error.
  bool lacks_pass = false;             ///< It fails the run by passing no case.
};

struct CaseInfo {
  std::string id{};
  Suite suite = Suite::catalogue;
  Level level = Level::core;
  std::string feature{};  ///< A heading for scores, such as "sharding".
  std::string format{};   ///< "v2", "v3" or "n5".
  std::string summary{};  ///< The mistake that it catches.
  std::string spec{};     ///< A URL, or "".
  bool valid = true;      ///< Otherwise it must be refused.
  std::string writer{};   ///< Of a fixture or a matrix case.
  std::string codec{};    ///< Of a fixture.
  int since = 1;          ///< The version of the catalogue that introduced it.
};

/// The first element that differs, as text.
struct Difference {
  std::string index{};  ///< Such as "[3, 0]".
  std::string expected{};
  std::string found{};
};

/// What the HTTP server answered in one case.
struct Traffic {
  std::uint64_t requests = 0;
  std::uint64_t bytes = 0;  ///< Of the bodies.
};

struct Result {
  std::size_t driver = 0;     ///< An index into Run::drivers.
  std::size_t test_case = 0;  ///< An index into Run::cases.
  Verdict verdict = Verdict::pass;
  Standing standing = Standing::fine;
  std::optional<Verdict> before{};  ///< The verdict in the baseline.
  std::string reason{};             ///< From the known-failures file.
  std::string message{};            ///< The driver's own words, or what the runner found.
  std::optional<Difference> difference{};
  std::string store{};  ///< The folder that was kept of a failure, or "".
  std::string rerun{};  ///< For a failure, a shell command that runs this case alone.
  double seconds = 0;
  std::optional<Traffic> traffic{};

  std::optional<Trend> trend() const {
    if (!before) return std::nullopt;
    if (verdict == *before) return Trend::same;
    return severity_of(verdict) < severity_of(*before) ? Trend::better : Trend::worse;
  }
};

struct Score {
  std::size_t passed = 0;
  std::size_t unsupported = 0;
  std::size_t failed = 0;

  void add(Verdict verdict) {
    ++(verdict == Verdict::pass ? passed : is_failure(verdict) ? failed : unsupported);
  }
  std::size_t total() const { return passed + unsupported + failed; }
  /// As "12/15", or "" if there are no results.
  std::string text() const {
    return total() == 0 ? "" : std::to_string(passed) + "/" + std::to_string(total());
  }
};

/// How one reader fared with the arrays of one writer.
struct MatrixCell {
  std::string writer{};
  std::string reader{};
  Score score{};
};

struct Run {
  std::string omnizarr_version{};
  std::vector<DriverInfo> drivers{};
  std::vector<CaseInfo> cases{};
  std::vector<Result> results{};             ///< By driver, then by case.
  std::vector<MatrixCell> fixture_matrix{};  ///< Sums of the results of Suite::fixture.
  std::vector<MatrixCell> live_matrix{};     ///< Sums of the results of Suite::matrix.
  /// Indices of the valid cases that rest on omnizarr's word alone: their bytes are not derived
  /// from the spec independently, and no other implementation is known to pass them.
  std::vector<std::size_t> unconfirmed{};
  int catalogue_version = latest_catalogue_version;
  std::vector<std::string> warnings{};  ///< They do not fail the run.

  bool failed() const {
    return std::ranges::any_of(results, fails_run, &Result::standing) ||
           std::ranges::any_of(drivers, &DriverInfo::lacks_pass);
  }
};

}  // namespace omnizarr::conformance
