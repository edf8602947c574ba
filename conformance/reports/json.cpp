#include "core/json.hpp"

#include <fmt/format.h>

#include "conformance/reports/causes.hpp"
#include "conformance/reports/reports.hpp"
#include "conformance/reports/scores.hpp"
#include "core/json_text.hpp"

namespace omnizarr::conformance {
namespace {

/// An object without the members whose text is empty.
class Record {
 public:
  Record& text(const char* name, std::string_view value) {
    return value.empty() ? *this : raw(name, quote_json(value));
  }
  template <class T>
  Record& raw(const char* name, const T& value) {
    members_.add(name, fmt::format("{}", value));
    return *this;
  }
  Record& counts(const Score& score) {
    return raw("passed", score.passed)
        .raw("unsupported", score.unsupported)
        .raw("failed", score.failed);
  }
  std::string line() const { return members_.line(); }

 private:
  ObjectText members_;
};

template <class Items, class Format>
std::string lines(const Items& items, Format format) {
  std::string text = "[";
  for (const auto& item : items) text += (text.size() == 1 ? "\n    " : ",\n    ") + format(item);
  return text + (items.empty() ? "]" : "\n  ]");
}

std::string driver_json(const DriverInfo& driver) {
  Record record;
  record.text("name", driver.name).text("version", driver.version).raw("was_run", driver.was_run);
  return record.text("note", driver.note)
      .raw("seconds", fmt::format("{:.3f}", driver.seconds))
      .text("stderr", driver.log)
      .line();
}

std::string case_json(const CaseInfo& info) {
  Record record;
  record.text("id", info.id).text("suite", name_of(info.suite)).text("level", name_of(info.level));
  record.text("feature", info.feature).text("format", info.format).raw("valid", info.valid);
  record.text("summary", info.summary).text("spec", info.spec);
  return record.text("writer", info.writer)
      .text("codec", info.codec)
      .raw("since", info.since)
      .line();
}

std::string result_json(const Run& run, const Result& result) {
  const CaseInfo& info = run.cases[result.test_case];
  Record record;
  record.text("driver", run.drivers[result.driver].name).text("case", info.id);
  record.text("verdict", name_of(result.verdict)).text("level", name_of(info.level));
  record.text("standing", name_of(result.standing)).text("reason", result.reason);
  record.text("message", result.message);
  if (result.standing != Standing::fine) record.text("cause", cause_of(run, result));
  if (result.before) {
    record.text("baseline", name_of(*result.before)).text("trend", name_of(*result.trend()));
  }
  if (const auto& difference = result.difference) {
    Record place;
    place.text("index", difference->index).text("expected", difference->expected);
    record.raw("difference", place.text("found", difference->found).line());
  }
  if (const auto& traffic = result.traffic) {
    record.raw("requests", traffic->requests).raw("bytes", traffic->bytes);
  }
  if (is_failure(result.verdict)) record.text("spec", info.spec);
  return record.text("store", result.store).text("rerun", result.rerun).line();
}

std::string score_json(const Run& run, const FormatScore& one) {
  Record record;
  record.text("driver", run.drivers[one.driver].name).text("format", one.format);
  return record.text("level", one.column).counts(one.score).line();
}

std::string cell_json(const MatrixCell& cell) {
  Record record;
  return record.text("writer", cell.writer).text("reader", cell.reader).counts(cell.score).line();
}

}  // namespace

std::string json_report(const Run& run) {
  const auto result = [&](const Result& one) { return result_json(run, one); };
  const auto id = [&](std::size_t index) { return quote_json(run.cases[index].id); };
  const auto score = [&](const FormatScore& one) { return score_json(run, one); };
  const auto quoted = [](const std::string& text) { return quote_json(text); };
  return ObjectText()
             .add("omnizarr", quote_json(run.omnizarr_version))
             .add("catalogue_version", std::to_string(run.catalogue_version))
             .add("drivers", lines(run.drivers, driver_json))
             .add("warnings", lines(run.warnings, quoted))
             .add("scores", lines(format_scores(run), score))
             .add("cases", lines(run.cases, case_json))
             .add("results", lines(run.results, result))
             .add("fixture_matrix", lines(run.fixture_matrix, cell_json))
             .add("live_matrix", lines(run.live_matrix, cell_json))
             .add("unconfirmed", lines(run.unconfirmed, id))
             .text() +
         "\n";
}

}  // namespace omnizarr::conformance
