#include "conformance/reports/scores.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "conformance/reports/escaping.hpp"

namespace omnizarr::conformance {
namespace {

std::size_t position_of(const std::vector<std::string>& names, std::string_view name) {
  return static_cast<std::size_t>(std::find(names.begin(), names.end(), name) - names.begin());
}

void add_once(std::vector<std::string>& names, std::string_view name) {
  if (position_of(names, name) == names.size()) names.emplace_back(name);
}

ScoreTable empty_table(const std::vector<std::string>& rows,
                       const std::vector<std::string>& columns) {
  return {rows, columns, std::vector(rows.size(), std::vector<Score>(columns.size()))};
}

std::size_t count_standing(const Run& run, std::size_t driver, Standing standing) {
  return static_cast<std::size_t>(
      std::count_if(run.results.begin(), run.results.end(), [&](const Result& result) {
        return result.driver == driver && result.standing == standing;
      }));
}

std::string counted(std::size_t count, std::string_view one, std::string_view many) {
  return fmt::format("{} {}", count, count == 1 ? one : many);
}

}  // namespace

std::string_view level_column(const CaseInfo& info) {
  return info.suite == Suite::catalogue ? name_of(info.level) : name_of(info.suite);
}

ScoreTable scores_by_level(const Run& run) {
  std::vector<std::string> columns;
  for (const std::string_view name :
       {"core", "robustness", "extension", "quirk", "fixture", "matrix", "random"}) {
    const auto is_in_column = [&](const Result& result) {
      return level_column(run.cases.at(result.test_case)) == name;
    };
    if (std::any_of(run.results.begin(), run.results.end(), is_in_column)) {
      columns.emplace_back(name);
    }
  }
  std::vector<std::string> drivers;
  drivers.reserve(run.drivers.size());
  for (const DriverInfo& driver : run.drivers) drivers.push_back(driver.name);
  ScoreTable table = empty_table(drivers, columns);
  for (const Result& result : run.results) {
    const std::size_t column = position_of(columns, level_column(run.cases.at(result.test_case)));
    table.scores.at(result.driver).at(column).add(result.verdict);
  }
  return table;
}

ScoreTable scores_by_feature(const Run& run) {
  std::vector<std::string> features;
  std::vector<std::string> drivers;
  for (const Result& result : run.results) {
    add_once(features, run.cases.at(result.test_case).feature);
    add_once(drivers, run.drivers.at(result.driver).name);
  }
  ScoreTable table = empty_table(features, drivers);
  for (const Result& result : run.results) {
    table
        .scores[position_of(features, run.cases[result.test_case].feature)]
               [position_of(drivers, run.drivers[result.driver].name)]
        .add(result.verdict);
  }
  return table;
}

ScoreTable matrix_table(const std::vector<MatrixCell>& cells) {
  std::vector<std::string> writers;
  std::vector<std::string> readers;
  for (const MatrixCell& cell : cells) {
    add_once(writers, cell.writer);
    add_once(readers, cell.reader);
  }
  ScoreTable table = empty_table(writers, readers);
  for (const MatrixCell& cell : cells) {
    table.scores[position_of(writers, cell.writer)][position_of(readers, cell.reader)] = cell.score;
  }
  return table;
}

std::string outcome_of(const Run& run, std::size_t driver) {
  if (const DriverInfo& info = run.drivers.at(driver); !info.was_run) {
    return info.note.empty() ? "not run" : "not run: " + info.note;
  }
  std::string outcome;
  const auto add = [&](Standing standing, std::string_view one, std::string_view many) {
    if (const std::size_t count = count_standing(run, driver, standing); count != 0) {
      outcome += (outcome.empty() ? "" : ", ") + counted(count, one, many);
    }
  };
  add(Standing::failure, "failure", "failures");
  add(Standing::unexpected_pass, "unexpected pass", "unexpected passes");
  add(Standing::known_failure, "known failure", "known failures");
  add(Standing::tolerated, "quirk not read", "quirks not read");
  return outcome.empty() ? "no failures" : outcome;
}

std::string headline_of(const Run& run) {
  const auto drivers = std::count_if(run.drivers.begin(), run.drivers.end(),
                                     [](const DriverInfo& driver) { return driver.was_run; });
  const auto failing = std::count_if(run.results.begin(), run.results.end(),
                                     [](const Result& each) { return fails_run(each.standing); });
  return fmt::format(
      "omnizarr {} ran {} on {}; {} the run.", run.omnizarr_version,
      counted(run.cases.size(), "case", "cases"),
      counted(drivers, "implementation", "implementations"),
      failing == 0 ? "no result fails" : counted(failing, "result fails", "results fail"));
}

std::vector<Fact> facts_of(const Run& run, const Result& result) {
  using enum Fact::Kind;
  const CaseInfo& info = run.cases.at(result.test_case);
  std::vector<Fact> facts;
  const auto add = [&](std::string_view label, const std::string& value, Fact::Kind kind) {
    if (!value.empty()) facts.push_back({label, value, kind});
  };
  add("Case", info.summary, prose);
  if (result.difference) {
    add("First difference", result.difference->index, code);
    facts.push_back({"Expected", result.difference->expected, code});
    facts.push_back({"Found", result.difference->found, code});
  }
  add("Message", result.message, code);
  add("Known because", result.reason, prose);
  add("Store", result.store, code);
  add("Spec", info.spec, is_web_address(info.spec) ? link : code);
  add("Rerun", result.rerun, code);
  return facts;
}

}  // namespace omnizarr::conformance
