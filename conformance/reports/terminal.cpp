#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "conformance/driver_log.hpp"
#include "conformance/reports/causes.hpp"
#include "conformance/reports/reports.hpp"
#include "conformance/reports/scores.hpp"
#include "core/text.hpp"

namespace omnizarr::conformance {
namespace {

using Row = std::vector<std::string>;

/// Columns from `first_number` on are aligned to the right.
std::string table(const std::string& title, std::vector<Row> rows, std::size_t first_number) {
  if (rows.size() < 2) return "";
  std::vector<std::size_t> widths(rows[0].size());
  for (Row& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      row[i] = printable(row[i]);
      widths[i] = std::max(widths[i], row[i].size());
    }
  }
  std::string text = title + "\n";
  for (const Row& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string padding(widths[i] - row[i].size(), ' ');
      text += "  " + (i < first_number ? row[i] + padding : padding + row[i]);
    }
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text + '\n';
}

/// Writer by format by codec, as the first driver read them.
std::string fixture_table(const Run& run) {
  constexpr std::size_t width = 60;
  std::map<std::tuple<std::string, std::string, Verdict>, std::map<std::string, int>> groups;
  for (const Result& result : run.results) {
    const CaseInfo& info = run.cases[result.test_case];
    if (result.driver != 0 || info.suite != Suite::fixture) continue;
    ++groups[{info.writer, info.format, result.verdict}][info.codec];
  }
  std::vector<Row> rows{{"writer", "format", "verdict", "codecs (arrays)"}};
  for (const auto& [key, codecs] : groups) {
    rows.push_back(
        {std::get<0>(key), std::get<1>(key), std::string(name_of(std::get<2>(key))), ""});
    for (const auto& [name, count] : codecs) {
      const std::string item = count == 1 ? name : fmt::format("{}({})", name, count);
      if (rows.back()[3].size() + item.size() > width) rows.emplace_back(4);
      rows.back()[3] += item + " ";
    }
  }
  return table(printable("Arrays that other implementations wrote, as " + run.drivers[0].name +
                         " reads them"),
               rows, 4);
}

std::string reader_table(const std::string& title, const std::vector<MatrixCell>& cells) {
  const ScoreTable matrix = matrix_table(cells);
  std::vector<Row> rows{{"writer \\ reader"}};
  rows[0].insert(rows[0].end(), matrix.columns.begin(), matrix.columns.end());
  for (std::size_t writer = 0; writer < matrix.rows.size(); ++writer) {
    Row& row = rows.emplace_back(1, matrix.rows[writer]);
    for (const Score& score : matrix.scores[writer]) {
      row.push_back(score.total() == 0
                        ? ""
                        : fmt::format("{}/{}/{}", score.passed, score.unsupported, score.failed));
    }
  }
  return table(title + " (pass/unsupported/fail)", rows, 1);
}

std::string format_table(const Run& run) {
  const ScoreTable scores = scores_by_format(run);
  std::vector<Row> rows{{"driver", "format"}};
  rows[0].insert(rows[0].end(), scores.columns.begin(), scores.columns.end());
  for (std::size_t i = 0; i < scores.rows.size(); ++i) {
    Row& row = rows.emplace_back(Row{scores.rows[i], scores.formats[i]});
    for (const Score& score : scores.scores[i]) row.push_back(score.text());
  }
  return table(fmt::format("Scores on catalogue version {} (passed/cases)", run.catalogue_version),
               rows, 2);
}

/// Counts the results of every suite, as the last line does.
std::string totals_table(const Run& run) {
  std::vector<Row> rows{
      {"driver", "version", "passed", "unsupported", "tolerated", "failed", "known", "unexpected"}};
  for (std::size_t driver = 0; driver < run.drivers.size(); ++driver) {
    Score score;
    std::map<Standing, std::size_t> standings;
    for (const Result& result : run.results) {
      if (result.driver != driver) continue;
      score.add(result.verdict);
      ++standings[result.standing];
    }
    const DriverInfo& info = run.drivers[driver];
    Row& row =
        rows.emplace_back(Row{info.name, info.was_run ? info.version.substr(0, 24) : "not run"});
    if (!info.was_run) continue;
    const std::size_t tolerated = standings[Standing::tolerated];
    for (const std::size_t count :
         {score.passed, score.unsupported, tolerated, score.failed - tolerated,
          standings[Standing::known_failure],
          standings[Standing::failure] + standings[Standing::unexpected_pass]}) {
      row.push_back(std::to_string(count));
    }
  }
  return table("All results", rows, 2);
}

/// A labelled value, whose further lines are indented like its first.
std::string labelled(std::string_view label, std::string_view value) {
  if (value.empty()) return "";
  std::string text;
  for (const std::string_view line : split(value, '\n')) {
    text += fmt::format("  {:<9}{}\n", text.empty() ? label : "", printable(line));
  }
  return text;
}

std::string finding(const Run& run, const Result& result) {
  const CaseInfo& info = run.cases[result.test_case];
  const bool passed = result.standing == Standing::unexpected_pass;
  std::string text = printable(fmt::format("{}: {}: {}", run.drivers[result.driver].name, info.id,
                                           passed ? "unexpected pass" : name_of(result.verdict)));
  text += '\n';
  const auto line = [&](std::string_view label, std::string_view value) {
    text += labelled(label, value);
  };
  line("case", info.summary);
  line("listed", result.reason);
  if (result.before) line("baseline", name_of(*result.before));
  line("message", passed ? "" : excerpt(result.message));
  if (result.difference) {
    line("at", result.difference->index);
    line("expected", result.difference->expected);
    line("found", result.difference->found);
  }
  line("store", result.store);
  line("spec", info.spec);
  line("rerun", result.rerun);
  return text;
}

/// The first result in full, and the ids of some others.
std::string summary_of(const Run& run, const Cause& cause) {
  constexpr std::size_t most_ids = 5;
  const std::size_t others = cause.results.size() - 1;
  std::string text = finding(run, cause.example());
  if (others != 0) {
    std::string ids =
        fmt::format("{} more with this cause{}", others, others > most_ids ? ", such as:" : ":");
    for (std::size_t i = 1; i <= std::min(others, most_ids); ++i) {
      ids += "\n" + run.cases[cause.results[i]->test_case].id;
    }
    text += labelled("also", ids);
  }
  return text + "\n";
}

std::string findings(const Run& run, bool verbose) {
  constexpr std::size_t most_causes = 10;
  std::string text;
  std::vector<std::size_t> shown(run.drivers.size());
  std::vector<std::size_t> hidden(run.drivers.size());
  for (const Cause& cause : causes_of(run)) {
    const Result& example = cause.example();
    // A run of one case is a rerun, whose failure is of interest even if it is known.
    if (!fails_run(example.standing) && run.cases.size() != 1) continue;
    if (verbose) {
      for (const Result* result : cause.results) text += finding(run, *result) + "\n";
    } else if (++shown[example.driver] <= most_causes) {
      text += summary_of(run, cause);
    } else {
      hidden[example.driver] += cause.results.size();
    }
  }
  for (std::size_t driver = 0; driver < hidden.size(); ++driver) {
    const DriverInfo& info = run.drivers[driver];
    if (hidden[driver] != 0) {
      text += fmt::format("{}: {} more; --verbose shows all.\n\n", printable(info.name),
                          hidden[driver]);
    }
    if (!info.was_run) text += printable(info.name + ": not run: " + info.note) + "\n\n";
  }
  return text;
}

std::string change_lists(const Run& run) {
  std::string text;
  for (std::size_t driver = 0; driver < run.drivers.size(); ++driver) {
    for (const Trend trend : {Trend::worse, Trend::better}) {
      const std::vector<std::string> changes = changes_of(run, driver, trend);
      if (changes.empty()) continue;
      text += fmt::format("{}: {} {} than the baseline\n", printable(run.drivers[driver].name),
                          changes.size(), name_of(trend));
      for (const std::string& change : changes) text += "  " + printable(change) + "\n";
      text += '\n';
    }
  }
  return text;
}

}  // namespace

std::string terminal_report(const Run& run, bool verbose) {
  std::string text = findings(run, verbose) + change_lists(run) + fixture_table(run);
  if (std::ranges::count_if(run.drivers, &DriverInfo::was_run) > 1) {
    text += reader_table("The same arrays, by reader", run.fixture_matrix);
  }
  text += reader_table("Arrays written in this run", run.live_matrix);
  text += format_table(run) + totals_table(run);
  if (!run.unconfirmed.empty()) {
    text += fmt::format("No peer confirms {} of the valid cases; the reports list them.\n",
                        run.unconfirmed.size());
  }
  for (const DriverInfo& driver : run.drivers) {
    if (driver.lacks_pass) text += printable(driver.name) + " passed no case, so the run fails.\n";
  }
  const auto unexpected = std::ranges::count_if(run.results, fails_run, &Result::standing);
  return text + fmt::format("{} results, {} unexpected.\n", run.results.size(),
                            unexpected == 0 ? "none" : std::to_string(unexpected));
}

}  // namespace omnizarr::conformance
