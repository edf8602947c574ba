#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <tuple>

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

std::string score_table(const Run& run, Suite suite, const std::string& title) {
  std::vector<Row> rows{{"driver", "version", "core", "extension", "quirk", "robustness",
                         "unsupported", "failed", "known", "unexpected"}};
  bool any = false;
  for (std::size_t driver = 0; driver < run.drivers.size(); ++driver) {
    std::array<std::size_t, 4> passed{};
    std::array<std::size_t, 4> total{};
    std::map<Standing, std::size_t> standings;
    std::size_t unsupported = 0;
    for (const Result& result : run.results) {
      const CaseInfo& info = run.cases[result.test_case];
      if (result.driver != driver || info.suite != suite) continue;
      any = true;
      ++total.at(static_cast<std::size_t>(info.level));
      if (result.verdict == Verdict::pass) ++passed.at(static_cast<std::size_t>(info.level));
      if (result.verdict == Verdict::unsupported) ++unsupported;
      ++standings[result.standing];
    }
    const DriverInfo& info = run.drivers[driver];
    Row& row =
        rows.emplace_back(Row{info.name, info.was_run ? info.version.substr(0, 24) : "not run"});
    if (!info.was_run) continue;
    for (std::size_t i = 0; i < total.size(); ++i) {
      row.push_back(fmt::format("{}/{}", passed.at(i), total.at(i)));
    }
    const std::size_t known = standings[Standing::known_failure];
    const std::size_t fresh = standings[Standing::failure];
    for (const std::size_t count :
         {unsupported, known + fresh, known, fresh + standings[Standing::unexpected_pass]}) {
      row.push_back(std::to_string(count));
    }
  }
  return any ? table(title + " (passed/cases)", rows, 2) : "";
}

std::string finding(const Run& run, const Result& result) {
  const CaseInfo& info = run.cases[result.test_case];
  const bool passed = result.standing == Standing::unexpected_pass;
  std::string text = printable(fmt::format("{}: {}: {}", run.drivers[result.driver].name, info.id,
                                           passed ? "unexpected pass" : name_of(result.verdict)));
  const auto line = [&](std::string_view label, const std::string& value) {
    if (!value.empty()) text += fmt::format("\n  {:<9}{}", label, printable(value));
  };
  line("case", info.summary);
  line("listed", result.reason);
  line("message", passed ? "" : result.message.substr(0, 400));
  if (result.difference) {
    line("at", result.difference->index);
    line("expected", result.difference->expected);
    line("found", result.difference->found);
  }
  line("store", result.store);
  line("spec", info.spec);
  line("rerun", result.rerun);
  return text + "\n\n";
}

std::string findings(const Run& run, std::size_t most) {
  std::string text;
  std::vector<std::size_t> counts(run.drivers.size());
  // A run of one case is a rerun, whose failure is of interest even if it is known.
  for (const Result& result : run.results) {
    const bool shown =
        fails_run(result.standing) || (run.cases.size() == 1 && is_failure(result.verdict));
    if (shown && ++counts[result.driver] <= most) text += finding(run, result);
  }
  for (std::size_t driver = 0; driver < counts.size(); ++driver) {
    const DriverInfo& info = run.drivers[driver];
    if (counts[driver] > most) {
      text += fmt::format("{}: {} more; --verbose shows all.\n\n", printable(info.name),
                          counts[driver] - most);
    }
    if (!info.was_run) text += printable(info.name + ": not run: " + info.note) + "\n\n";
  }
  return text;
}

}  // namespace

std::string terminal_report(const Run& run, std::size_t most_failures) {
  std::string text = findings(run, most_failures) + fixture_table(run);
  if (std::ranges::count_if(run.drivers, &DriverInfo::was_run) > 1) {
    text += reader_table("The same arrays, by reader", run.fixture_matrix);
  }
  text += reader_table("Arrays written in this run", run.live_matrix);
  text += score_table(run, Suite::catalogue, "The catalogue");
  text += score_table(run, Suite::random, "Random arrays");
  if (!run.unconfirmed.empty()) {
    text += fmt::format("No peer confirms {} of the valid cases; the reports list them.\n",
                        run.unconfirmed.size());
  }
  const auto unexpected = std::ranges::count_if(run.results, fails_run, &Result::standing);
  return text + fmt::format("{} results, {} unexpected.\n", run.results.size(),
                            unexpected == 0 ? "none" : std::to_string(unexpected));
}

}  // namespace omnizarr::conformance
