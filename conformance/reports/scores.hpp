// What the reports say of a run, as plain text that each format escapes and lays out.
#pragma once

#include <set>

#include "conformance/results.hpp"

namespace omnizarr::conformance {

struct ScoreTable {
  std::vector<std::string> rows;
  std::vector<std::string> columns;
  std::vector<std::vector<Score>> scores;  ///< By row, then by column.
  std::vector<std::string> formats{};      ///< That of each row, in scores_by_format() only.
};

/// For each of Run::drivers, the formats that it is scored in: those that its `hello` states, or
/// else those in which not every result is unsupported. If that leaves none, it is scored in all.
std::vector<std::set<std::string>> scored_formats(const Run& run);

struct FormatScore {
  std::size_t driver = 0;
  std::string format{};
  std::string_view column{};  ///< A level_column().
  Score score{};
};

/// The scores in the scored formats, ordered by driver and then by format.
std::vector<FormatScore> format_scores(const Run& run);

/// A row for each of Run::drivers, in their order, which sums its scored formats. The columns are
/// the levels of the catalogue and the other suites, except those that have no results.
ScoreTable scores_by_level(const Run& run);
/// The same columns, with a row for each scored format of each driver.
ScoreTable scores_by_format(const Run& run);
/// The column of that table that a case counts in.
std::string_view level_column(const CaseInfo& info);
/// A row per feature, and a column per driver that was run.
ScoreTable scores_by_feature(const Run& run);
/// A row per writer, and a column per reader.
ScoreTable matrix_table(const std::vector<MatrixCell>& cells);

/// As "3 failures, 1 known failure", "no failures" or "not run: ...".
std::string outcome_of(const Run& run, std::size_t driver);
/// One sentence on the whole run.
std::string headline_of(const Run& run);

/// As "v3/read/fill/raw: pass, was crash", for each result of `driver` that has `trend`.
std::vector<std::string> changes_of(const Run& run, std::size_t driver, Trend trend);

struct Fact {
  enum class Kind { prose, code, link };
  std::string_view label;
  std::string value;
  Kind kind;
};

/// All that is known of a result beyond its verdict. A link is a safe one.
std::vector<Fact> facts_of(const Run& run, const Result& result);

}  // namespace omnizarr::conformance
