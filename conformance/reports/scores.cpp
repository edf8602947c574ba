#include "conformance/reports/scores.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <tuple>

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

std::vector<std::string> level_columns(const std::vector<FormatScore>& scores) {
  std::vector<std::string> columns;
  for (const std::string_view name :
       {"core", "robustness", "extension", "quirk", "fixture", "matrix", "random"}) {
    if (std::ranges::count(scores, name, &FormatScore::column) != 0) columns.emplace_back(name);
  }
  return columns;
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

std::vector<std::set<std::string>> scored_formats(const Run& run) {
  std::vector<std::set<std::string>> scored(run.drivers.size());
  std::set<std::string> all;
  for (const Result& result : run.results) {
    const std::string& format = run.cases.at(result.test_case).format;
    all.insert(format);
    // A format that was lost since the baseline still counts.
    if (result.verdict != Verdict::unsupported || result.standing != Standing::fine ||
        std::ranges::count(run.drivers.at(result.driver).formats, format) != 0) {
      scored[result.driver].insert(format);
    }
  }
  std::ranges::replace(scored, std::set<std::string>(), all);
  return scored;
}

std::vector<FormatScore> format_scores(const Run& run) {
  const std::vector<std::set<std::string>> scored = scored_formats(run);
  std::map<std::tuple<std::size_t, bool, std::string, std::string_view>, Score> sums;
  for (const Result& result : run.results) {
    const CaseInfo& info = run.cases[result.test_case];
    if (!scored[result.driver].contains(info.format)) continue;
    const bool comes_last = info.format == "n5";
    sums[{result.driver, comes_last, info.format, level_column(info)}].add(result.verdict);
  }
  std::vector<FormatScore> scores;
  scores.reserve(sums.size());
  for (const auto& [key, score] : sums) {
    scores.push_back({std::get<0>(key), std::get<2>(key), std::get<3>(key), score});
  }
  return scores;
}

ScoreTable scores_by_level(const Run& run) {
  const std::vector<FormatScore> scores = format_scores(run);
  std::vector<std::string> drivers;
  drivers.reserve(run.drivers.size());
  for (const DriverInfo& driver : run.drivers) drivers.push_back(driver.name);
  ScoreTable table = empty_table(drivers, level_columns(scores));
  for (const FormatScore& one : scores) {
    Score& sum = table.scores[one.driver][position_of(table.columns, one.column)];
    sum.passed += one.score.passed;
    sum.unsupported += one.score.unsupported;
    sum.failed += one.score.failed;
  }
  return table;
}

ScoreTable scores_by_format(const Run& run) {
  const std::vector<FormatScore> scores = format_scores(run);
  ScoreTable table = empty_table({}, level_columns(scores));
  for (const FormatScore& one : scores) {
    const std::string& driver = run.drivers[one.driver].name;
    if (table.rows.empty() || table.rows.back() != driver || table.formats.back() != one.format) {
      table.rows.push_back(driver);
      table.formats.push_back(one.format);
      table.scores.emplace_back(table.columns.size());
    }
    table.scores.back()[position_of(table.columns, one.column)] = one.score;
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
  std::string outcome = run.drivers[driver].lacks_pass ? "no case passed" : "";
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
  return fmt::format("omnizarr {} ran {} (catalogue version {}) on {}; {} the run.",
                     run.omnizarr_version, counted(run.cases.size(), "case", "cases"),
                     run.catalogue_version, counted(drivers, "implementation", "implementations"),
                     failing != 0   ? counted(failing, "result fails", "results fail")
                     : run.failed() ? "an implementation that passed no case fails"
                                    : "no result fails");
}

std::vector<std::string> changes_of(const Run& run, std::size_t driver, Trend trend) {
  std::vector<std::string> changes;
  for (const Result& result : run.results) {
    if (result.driver != driver || result.trend() != trend) continue;
    changes.push_back(fmt::format("{}: {}, was {}", run.cases.at(result.test_case).id,
                                  name_of(result.verdict), name_of(*result.before)));
  }
  return changes;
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
  add("Listed as", result.reason, prose);
  if (result.before) add("Baseline", std::string(name_of(*result.before)), prose);
  add("Store", result.store, code);
  add("Spec", info.spec, is_web_address(info.spec) ? link : code);
  add("Rerun", result.rerun, code);
  return facts;
}

}  // namespace omnizarr::conformance
