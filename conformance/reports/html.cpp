// The page is complete without its script, which only filters and compares. No text of a run is in
// the script.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>

#include "conformance/driver_log.hpp"
#include "conformance/reports/causes.hpp"
#include "conformance/reports/escaping.hpp"
#include "conformance/reports/html_assets.hpp"
#include "conformance/reports/reports.hpp"
#include "conformance/reports/scores.hpp"

namespace omnizarr::conformance {
namespace {

std::string data(std::string_view filter, std::string_view value) {
  return value.empty() ? "" : fmt::format(R"( data-{}="{}")", filter, xml_text(value));
}

/// A bar of the three shares, in which even one failure shows. A click sets `filters`.
std::string cell_of(const Score& score, const std::string& filters) {
  if (score.total() == 0) return "<td></td>";
  constexpr std::size_t least_share = 6;
  const std::size_t failed =
      score.failed == 0 ? 0 : std::max(least_share, 100 * score.failed / score.total());
  const std::size_t passed = std::min(100 * score.passed / score.total(), 100 - failed);
  return fmt::format(
      R"(<td><button{}{} style="--p:{}%;--u:{}%" title="{} passed, {} unsupported, {} failed">)"
      "{}</button></td>",
      score.failed == 0 ? "" : R"( class="failing")", filters,
      score.unsupported == 0 ? 100 - failed : passed, 100 - failed, score.passed, score.unsupported,
      score.failed, score.text());
}

struct Grid {
  std::string_view id;
  std::string_view title;
  std::string_view corner;
  /// The filters that a cell's row and column set, and those that every cell sets.
  std::string_view row_filter;
  std::string_view column_filter;
  std::string filters{};
  /// HTML for each row, after its name and after its scores.
  std::vector<std::pair<std::string, std::string>> notes{};
};

std::string section_of(const Grid& grid, const ScoreTable& table) {
  if (table.rows.empty()) return "";
  std::string html = fmt::format(
      "<section id=\"{}\"><h2>{}</h2>\n<div class=\"scroll\"><table><thead><tr><td><small>{}"
      "</small></td>",
      grid.id, grid.title, grid.corner);
  for (const std::string& column : table.columns) {
    html += R"(<th scope="col">)" + xml_text(column) + "</th>";
  }
  html += "</tr></thead><tbody>\n";
  for (std::size_t row = 0; row < table.rows.size(); ++row) {
    const bool has_notes = row < grid.notes.size();
    const std::string format = table.formats.empty() ? "" : table.formats[row];
    const std::string filters =
        grid.filters + data(grid.row_filter, table.rows[row]) + data("format", format);
    html += fmt::format(R"(<tr><th scope="row">{}{}{}</th>)", xml_text(table.rows[row]),
                        format.empty() ? "" : " <small>" + xml_text(format) + "</small>",
                        has_notes ? grid.notes[row].first : "");
    for (std::size_t column = 0; column < table.columns.size(); ++column) {
      html += cell_of(table.scores[row][column],
                      filters + data(grid.column_filter, table.columns[column]));
    }
    html += (has_notes ? grid.notes[row].second : "") + "</tr>\n";
  }
  return html + "</tbody></table></div></section>\n";
}

std::string score_sections(const Run& run) {
  Grid overview{"scores", "Implementations", "", "driver", "level"};
  for (std::size_t driver = 0; driver < run.drivers.size(); ++driver) {
    overview.notes.emplace_back(
        " <small>" + xml_text(run.drivers[driver].version) + "</small>",
        R"(<td class="outcome">)" + xml_text(outcome_of(run, driver)) + "</td>");
  }
  constexpr std::string_view corner = "writer &darr; reader &rarr;";
  return section_of(overview, scores_by_level(run)) +
         section_of({"formats", "Formats", "", "driver", "level"}, scores_by_format(run)) +
         section_of({"matrix", "Arrays written in this run", corner, "writer", "driver",
                     data("level", name_of(Suite::matrix))},
                    matrix_table(run.live_matrix)) +
         section_of({"fixtures", "Fixtures", corner, "writer", "driver",
                     data("level", name_of(Suite::fixture))},
                    matrix_table(run.fixture_matrix)) +
         section_of({"features", "Features", "", "feature", "driver"}, scores_by_feature(run));
}

template <class Values>
std::string select_of(std::string_view label, std::string_view filter, const Values& values,
                      std::string_view first_options = "") {
  std::string html = fmt::format(R"(<label>{}<select name="{}">{}<option value="">all</option>)",
                                 label, filter, first_options);
  for (const auto& value : values) {
    if (!value.empty()) html += fmt::format(R"(<option value="{0}">{0}</option>)", xml_text(value));
  }
  return html + "</select></label>\n";
}

std::string filters_of(const Run& run) {
  std::set<std::string_view> features;
  std::set<std::string_view> writers;
  std::set<std::string_view> formats;
  for (const CaseInfo& info : run.cases) {
    features.insert(info.feature);
    writers.insert(info.writer);
    formats.insert(info.format);
  }
  const ScoreTable levels = scores_by_level(run);
  return "<form id=\"filters\" hidden>\n" +
         select_of("Verdict", "verdict", verdict_names,
                   R"(<option value="failures">any failure</option>)"
                   R"(<option value="failing">fails the run</option>)") +
         select_of("Implementation", "driver", levels.rows) +
         select_of("Format", "format", formats) +
         select_of("Level or suite", "level", levels.columns) +
         select_of("Feature", "feature", features) + select_of("Writer", "writer", writers) +
         select_of("Change", "trend",
                   std::array<std::string_view, 5>{"changed", "worse", "better", "same", "new"}) +
         R"(<input name="cause" hidden><label>Text<input name="text" type="search"></label><button type="reset">Reset</button>)"
         "\n<label>Compare with an earlier results.json"
         R"(<input id="earlier" type="file" accept=".json"></label>)"
         "\n</form>\n";
}

std::string details_of(const Run& run, const Result& result) {
  std::string html = "<dl>";
  for (const Fact& fact : facts_of(run, result)) {
    const std::string value = xml_text(fact.value);
    html += fmt::format("<dt>{}</dt><dd>", fact.label);
    html += fact.kind == Fact::Kind::link   ? fmt::format(R"(<a href="{0}">{0}</a>)", value)
            : fact.kind == Fact::Kind::code ? "<code>" + value + "</code>"
                                            : value;
    html += "</dd>";
  }
  return html + "</dl>";
}

/// `filters` are the attributes that only the caller knows.
std::string result_of(const Run& run, const Result& result, const std::string& filters) {
  const CaseInfo& info = run.cases.at(result.test_case);
  const std::string& driver = run.drivers.at(result.driver).name;
  const std::string_view verdict = name_of(result.verdict);
  const std::string_view standing = name_of(result.standing);
  const bool is_fine = result.standing == Standing::fine;
  const std::string attributes =
      data("driver", driver) + data("verdict", verdict) + data("standing", standing) +
      data("case", info.id) + data("format", info.format) + filters +
      data("before", result.before ? name_of(*result.before) : "") + data("feature", info.feature) +
      data("writer", info.writer) + (is_fine ? " hidden" : "");
  std::string line =
      fmt::format(R"(<span class="tag {}">{}</span> <b>{}</b> {})", is_fine ? verdict : standing,
                  verdict, xml_text(driver), xml_text(info.id));
  if (is_fine && result.verdict == Verdict::pass) {
    return fmt::format("<div{}>{}</div>\n", attributes, line);
  }
  if (!is_fine && result.standing != Standing::failure) {
    line += fmt::format(" <small>{}</small>", standing);
  }
  return fmt::format("<details{}><summary>{}</summary>{}</details>\n", attributes, line,
                     details_of(run, result));
}

/// The results of each cause, and then those that are fine.
std::string results_of(const Run& run, const std::vector<Cause>& causes) {
  std::string html = "<section><h2>Results</h2>\n" + filters_of(run) +
                     "<p id=\"compared\" role=\"status\"></p>\n"
                     "<p id=\"count\" role=\"status\"></p>\n<div id=\"results\">\n";
  const std::vector<std::set<std::string>> scored = scored_formats(run);
  const auto add = [&](const Result& result, const std::string& cause) {
    const CaseInfo& info = run.cases.at(result.test_case);
    // A click on a score lists only the results that the score counts.
    const bool is_scored = scored[result.driver].contains(info.format);
    html += result_of(run, result,
                      data("level", is_scored ? level_column(info) : "") + data("cause", cause));
  };
  for (std::size_t i = 0; i < causes.size(); ++i) {
    for (const Result* result : causes[i].results) add(*result, std::to_string(i + 1));
  }
  for (const Result& result : run.results) {
    if (result.standing == Standing::fine) add(result, "");
  }
  return html + "</div></section>\n";
}

std::string cause_section(const Run& run, const std::vector<Cause>& causes) {
  if (causes.empty()) return "";
  std::string html =
      R"(<section id="causes"><h2>Failures by cause</h2><div class="scroll"><table><tbody>)";
  for (std::size_t i = 0; i < causes.size(); ++i) {
    const Result& example = causes[i].example();
    html += fmt::format(
        R"(<tr><td><button data-cause="{}" title="List these results">{}</button></td>)"
        R"(<td><span class="tag {}">{}</span></td><th scope="row">{}</th>)"
        "<td><code>{}</code></td></tr>\n",
        i + 1, causes[i].results.size(), name_of(example.standing), name_of(example.verdict),
        xml_text(run.drivers.at(example.driver).name), xml_text(abridged(causes[i].text, 300)));
  }
  return html + "</tbody></table></div></section>\n";
}

std::string warnings_of(const Run& run) {
  std::string html;
  for (const std::string& warning : run.warnings) {
    html += R"(<p><span class="tag tolerated">warning</span> )" + xml_text(warning) + "</p>\n";
  }
  return html;
}

std::string logs_of(const Run& run) {
  std::string html;
  for (const DriverInfo& driver : run.drivers) {
    if (driver.log.empty()) continue;
    html += fmt::format(
        "<details class=\"log\"><summary>Standard error of {}</summary><pre>{}</pre></details>\n",
        xml_text(driver.name), xml_text(driver.log));
  }
  return html;
}

std::string unconfirmed_of(const Run& run) {
  if (run.unconfirmed.empty()) return "";
  std::string html = fmt::format(
      "<details id=\"unconfirmed\"><summary>Cases that rest on omnizarr's word alone: {}"
      "</summary><ul>\n",
      run.unconfirmed.size());
  for (const std::size_t index : run.unconfirmed) {
    html += "<li>" + xml_text(run.cases.at(index).id) + "</li>\n";
  }
  return html + "</ul></details>\n";
}

}  // namespace

std::string html_report(const Run& run) {
  const std::vector<Cause> causes = causes_of(run);
  std::string severities;
  for (const std::string_view name : verdict_names) {
    severities += fmt::format("\"{}\": {}, ", name, severity_of(*parse_verdict(name)));
  }
  return fmt::format(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<title>Zarr conformance</title>
<style>{}</style>
</head>
<body>
<h1>Zarr conformance</h1>
<p>{}</p>
<p>A cell gives the cases passed, out of all: <span class="tag pass">passed</span>
<span class="tag unsupported">unsupported</span> <span class="tag failure">failed</span>.
Click it to list them. An implementation is not scored in a format that it lacks.</p>
{}{}{}{}{}{}<script>const severity = {{{}}};{}</script>
</body>
</html>
)",
                     html_style, xml_text(headline_of(run)), warnings_of(run), score_sections(run),
                     cause_section(run, causes), logs_of(run), unconfirmed_of(run),
                     results_of(run, causes), severities, html_script);
}

}  // namespace omnizarr::conformance
