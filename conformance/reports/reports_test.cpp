// Real parsers, and a browser, read the reports in tests/interop/reports_test.py.
#include "conformance/reports/reports.hpp"

#include "conformance/driver_log.hpp"
#include "conformance/reports/escaping.hpp"
#include "core/text.hpp"
#include "tests/support/testing.hpp"

namespace omnizarr::conformance {
namespace {

/// One result of each standing, and a driver that was not run. `text` is all that a driver
/// supplies.
Run sample_run(const std::string& text) {
  Run run{.omnizarr_version = "1.0",
          .drivers = {{.name = "d" + text, .version = text, .was_run = true, .log = text},
                      {"absent", "", false, text}},
          .live_matrix = {{"w" + text, "d" + text, {3, 1, 2}}},
          .unconfirmed = {0},
          .warnings = {text}};
  const auto add = [&](Verdict verdict, Standing standing, Level level = Level::core) {
    run.results.push_back({.test_case = run.cases.size(),
                           .verdict = verdict,
                           .standing = standing,
                           .reason = text,
                           .message = text});
    run.cases.push_back({.id = "case-" + std::to_string(run.cases.size()),
                         .level = level,
                         .feature = "sharding",
                         .spec = "https://example.org/spec#shards"});
  };
  add(Verdict::pass, Standing::fine);
  add(Verdict::unsupported, Standing::fine);
  add(Verdict::crash, Standing::known_failure);
  add(Verdict::pass, Standing::unexpected_pass);
  add(Verdict::rejected_valid, Standing::tolerated, Level::quirk);
  add(Verdict::wrong_data, Standing::failure);
  run.results.back().difference = {"(3, 0)", "1234", "5678" + text};
  run.results.back().store = "/kept/store" + text;
  run.results.back().rerun = "omnizarr conform --run case-5" + text;
  return run;
}

bool has(const std::string& report, std::string_view text) {
  return report.find(text) != std::string::npos;
}

}  // namespace

TEST_CASE("every report shows all of a failure, and a driver that was not run") {
  for (const auto report : {junit_report, markdown_report, html_report}) {
    const std::string text = report(sample_run(""));
    for (const char* part :
         {"wrong-data", "(3, 0)", "1234", "5678", "/kept/store", "not run",
          "https://example.org/spec#shards", "omnizarr conform --run case-5", "unexpected-pass"}) {
      CHECK_MESSAGE(has(text, part), std::string(part));
    }
    CHECK_FALSE(report(Run()).empty());
  }
}

TEST_CASE("in JUnit, only what fails the run is a failure") {
  CHECK(has(junit_report(sample_run("")),
            R"(name="omnizarr conform" tests="7" failures="2" errors="0" skipped="4")"));
}

TEST_CASE("Markdown has the scores by level, by writer and by feature") {
  const std::string text = markdown_report(sample_run(""));
  CHECK(
      has(text, "| d | 2/5 (**2 failed**) | 0/1 (**1 failed**) | 1 failure, 1 unexpected pass, "));
  CHECK(has(text, "| absent |  |  | not run |"));
  CHECK(has(text, "| w | 3/6 (**2 failed**) |"));
  CHECK(has(text, "| sharding | 2/6 (**3 failed**) |"));
  CHECK(has(text, "alone\n\n- <code>case-0</code>"));
}

TEST_CASE("Markdown stays short however much fails") {
  Run run = sample_run(std::string(100000, 'x'));
  run.results.resize(100, run.results.back());
  CHECK(has(markdown_report(run), "and 94 more with this cause"));
  for (std::size_t i = 0; i < run.results.size(); ++i) {
    run.results[i].message += "-cause" + std::to_string(i);
  }
  const std::string text = markdown_report(run);
  CHECK(text.size() < 300000);
  CHECK(has(text, "have 58 more"));
}

TEST_CASE("no report passes on a driver's markup or control characters") {
  for (const auto report : {junit_report, markdown_report, html_report, badge_report}) {
    const std::string text = report(sample_run("<img src=x>]]>\x1b[31m\xff\xEF\xBF\xBF"));
    for (const char* raw : {"<img", "]]>", "\x1b", "\xff", "\xEF\xBF\xBF"}) {
      CHECK_FALSE(has(text, raw));
    }
    CHECK(has(text, "&lt;img src=x&gt;"));
  }
  CHECK(xml_text("\"a'\n&é") == "&quot;a&#39;\n&amp;é");
  CHECK(markdown_text("a|b\n# ![c](http://d) `e` _f_g_ www.h") ==
        R"(a\|b \# !\[c\](http\://d) \`e\` \_f_g\_ www\.h)");
  CHECK_FALSE(is_web_address("javascript:alert(1)"));
  CHECK_FALSE(is_web_address("https://a/\"><b>"));
}

TEST_CASE("an abridged text keeps both ends, and cuts no character in two") {
  CHECK(abridged("abcdef", 6) == "abcdef");
  CHECK(abridged("abcdefg", 6) == "abcd ... fg");
  for (std::size_t most = 3; most < 12; ++most) CHECK(is_utf8(abridged("語語語語", most)));
}

}  // namespace omnizarr::conformance
