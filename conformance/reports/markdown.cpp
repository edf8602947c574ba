#include <fmt/format.h>

#include <algorithm>

#include "conformance/driver_log.hpp"
#include "conformance/reports/causes.hpp"
#include "conformance/reports/escaping.hpp"
#include "conformance/reports/reports.hpp"
#include "conformance/reports/scores.hpp"

namespace omnizarr::conformance {
namespace {

// GitHub drops a job summary of more than 1 MiB.
constexpr std::size_t most_listed = 40;
constexpr std::size_t longest_text = 900;

std::string shortened(std::string_view text) { return markdown_text(abridged(text, longest_text)); }

std::string left_out(std::size_t count) {
  return count == 0 ? "" : fmt::format("\nThe HTML and JSON reports have {} more.\n", count);
}

std::string list_of(const std::string& title, const std::vector<std::string>& items) {
  if (items.empty()) return "";
  const std::size_t shown = std::min(items.size(), most_listed);
  std::string text = "\n## " + title + "\n\n";
  for (std::size_t i = 0; i < shown; ++i) text += "- <code>" + shortened(items[i]) + "</code>\n";
  return text + left_out(items.size() - shown);
}

std::string cell_of(const Score& score) {
  return score.failed == 0 ? score.text()
                           : fmt::format("{} (**{} failed**)", score.text(), score.failed);
}

std::string row_of(const std::vector<std::string>& cells) {
  std::string row = "|";
  for (const std::string& cell : cells) row += " " + cell + " |";
  return row + "\n";
}

/// `outcomes`, if there are any, make a last column.
std::string table_of(std::string_view corner, const ScoreTable& table,
                     const std::vector<std::string>& outcomes = {}) {
  std::vector<std::string> cells{std::string(corner)};
  for (const std::string& column : table.columns) cells.push_back(shortened(column));
  if (!outcomes.empty()) cells.emplace_back("outcome");
  std::string text = row_of(cells) + row_of(std::vector<std::string>(cells.size(), "---"));
  for (std::size_t row = 0; row < table.rows.size(); ++row) {
    cells = {shortened(table.rows[row])};
    if (!table.formats.empty()) cells[0] += " " + table.formats[row];
    for (const Score& score : table.scores[row]) cells.push_back(cell_of(score));
    if (!outcomes.empty()) cells.push_back(shortened(outcomes[row]));
    text += row_of(cells);
  }
  return text;
}

std::string section_of(std::string_view title, std::string_view corner, const ScoreTable& table) {
  return table.rows.empty() ? "" : fmt::format("\n## {}\n\n{}", title, table_of(corner, table));
}

std::string overview_of(const Run& run) {
  ScoreTable table = scores_by_level(run);
  std::vector<std::string> outcomes;
  for (std::size_t driver = 0; driver < run.drivers.size(); ++driver) {
    const std::string& version = run.drivers[driver].version;
    if (!version.empty()) table.rows[driver] += " " + version;
    outcomes.push_back(outcome_of(run, driver));
  }
  return table_of("implementation", table, outcomes);
}

std::string item_of(const Run& run, const Cause& cause) {
  const Result& result = cause.example();
  std::string item = fmt::format("- **{}** {}", name_of(result.verdict),
                                 shortened(run.cases.at(result.test_case).id));
  if (result.standing != Standing::failure) item += fmt::format(" ({})", name_of(result.standing));
  if (cause.results.size() > 1) {
    item += fmt::format(", and {} more with this cause", cause.results.size() - 1);
  }
  for (const Fact& fact : facts_of(run, result)) {
    item += fmt::format("\n  - {}: ", fact.label);
    item += fact.kind == Fact::Kind::link   ? "<" + fact.value + ">"
            : fact.kind == Fact::Kind::code ? "<code>" + shortened(fact.value) + "</code>"
                                            : shortened(fact.value);
  }
  return item + "\n";
}

std::string failures_of(const Run& run, std::size_t driver, const std::vector<Cause>& causes) {
  std::string items;
  std::size_t count = 0;
  std::size_t hidden = 0;
  for (const Cause& cause : causes) {
    if (cause.example().driver != driver) continue;
    if (++count <= most_listed) {
      items += item_of(run, cause);
    } else {
      hidden += cause.results.size();
    }
  }
  if (count == 0) return "";
  return fmt::format("\n## Failures of {}\n\n{}{}", shortened(run.drivers[driver].name), items,
                     left_out(hidden));
}

std::string unconfirmed_list(const Run& run) {
  if (run.unconfirmed.empty()) return "";
  std::string text = "\n## Cases that rest on omnizarr's word alone\n\n";
  for (const std::size_t index : run.unconfirmed) {
    text += "- <code>" + shortened(run.cases.at(index).id) + "</code>\n";
  }
  return text;
}

}  // namespace

std::string markdown_report(const Run& run) {
  std::string text = fmt::format(
      "# Zarr conformance\n\n{} A score is the cases passed, out of all; those that neither "
      "passed nor failed are unsupported.\n\n",
      markdown_text(headline_of(run)));
  text += overview_of(run);
  text += section_of("Formats", "implementation", scores_by_format(run));
  text += list_of("Warnings", run.warnings);
  text +=
      section_of("Arrays written in this run", "writer / reader", matrix_table(run.live_matrix));
  text += section_of("Fixtures", "writer / reader", matrix_table(run.fixture_matrix));
  text += section_of("Features", "feature", scores_by_feature(run));
  const std::vector<Cause> causes = causes_of(run);
  for (std::size_t driver = 0; driver < run.drivers.size(); ++driver) {
    const std::string name = shortened(run.drivers[driver].name);
    text += list_of("Worse than the baseline: " + name, changes_of(run, driver, Trend::worse));
    text += list_of("Better than the baseline: " + name, changes_of(run, driver, Trend::better));
    text += failures_of(run, driver, causes);
  }
  return text + unconfirmed_list(run);
}

}  // namespace omnizarr::conformance
