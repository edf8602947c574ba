// JUnit's XML has no spec; this is the subset that Jenkins, GitLab and GitHub's actions all read.
#include <fmt/format.h>

#include "conformance/driver_log.hpp"
#include "conformance/reports/escaping.hpp"
#include "conformance/reports/reports.hpp"
#include "conformance/reports/scores.hpp"

namespace omnizarr::conformance {
namespace {

/// Test cases or suites, and their totals.
struct Tests {
  std::string xml{};
  std::size_t count = 0;
  std::size_t failures = 0;
  std::size_t skipped = 0;

  std::string totals() const {
    return fmt::format(R"(tests="{}" failures="{}" errors="0" skipped="{}")", count, failures,
                       skipped);
  }
};

std::string outcome_element(const Run& run, const Result& result) {
  const std::string_view element = fails_run(result.standing) ? "failure" : "skipped";
  std::string message(name_of(result.verdict));
  if (result.standing != Standing::failure && result.standing != Standing::fine) {
    message = fmt::format("{} ({})", name_of(result.standing), message);
  }
  if (!result.message.empty())
    message += ": " + result.message.substr(0, result.message.find('\n'));
  std::string details;
  for (const Fact& fact : facts_of(run, result)) {
    details += fmt::format("{}: {}\n", fact.label, xml_text(fact.value));
  }
  const std::string type =
      fails_run(result.standing) ? fmt::format(R"( type="{}")", name_of(result.verdict)) : "";
  return fmt::format("      <{0}{1} message=\"{2}\">{3}</{0}>\n", element, type, xml_text(message),
                     details);
}

void add_case(Tests& suite, std::string_view driver, std::string_view name, double seconds,
              const std::string& outcome) {
  suite.xml += fmt::format(R"(    <testcase classname="{}" name="{}" time="{:.3f}")",
                           xml_text(driver), xml_text(name), seconds);
  suite.xml += outcome.empty() ? "/>\n" : ">\n" + outcome + "    </testcase>\n";
  ++suite.count;
}

Tests tests_of(const Run& run, std::size_t driver) {
  const DriverInfo& info = run.drivers[driver];
  Tests suite;
  if (!info.was_run) {
    add_case(suite, info.name, "not run", 0,
             fmt::format("      <skipped message=\"{}\"/>\n", xml_text(outcome_of(run, driver))));
    ++suite.skipped;
  }
  for (const Result& result : run.results) {
    if (result.driver != driver) continue;
    const bool failed = fails_run(result.standing);
    const bool passed = !failed && result.verdict == Verdict::pass;
    add_case(suite, info.name, run.cases.at(result.test_case).id, result.seconds,
             passed ? "" : outcome_element(run, result));
    if (!passed) ++(failed ? suite.failures : suite.skipped);
  }
  // The file must not look green when the run fails.
  if (info.lacks_pass && suite.failures == 0) {
    add_case(suite, info.name, "at least one pass", 0,
             "      <failure type=\"no-pass\" message=\"no case passed\"/>\n");
    ++suite.failures;
  }
  if (!info.log.empty()) {
    constexpr std::size_t longest_log = std::size_t{1} << 20;  // XML parsers limit a text's size.
    suite.xml += "    <system-err>" + xml_text(abridged(info.log, longest_log)) + "</system-err>\n";
  }
  return suite;
}

}  // namespace

std::string junit_report(const Run& run) {
  Tests all;
  for (std::size_t driver = 0; driver < run.drivers.size(); ++driver) {
    const DriverInfo& info = run.drivers[driver];
    const Tests suite = tests_of(run, driver);
    all.xml += fmt::format(
        "  <testsuite name=\"{}\" {} time=\"{:.3f}\">\n"
        "    <properties><property name=\"version\" value=\"{}\"/>"
        "<property name=\"catalogue_version\" value=\"{}\"/></properties>\n"
        "{}  </testsuite>\n",
        xml_text(info.name), suite.totals(), info.seconds, xml_text(info.version),
        run.catalogue_version, suite.xml);
    all.count += suite.count;
    all.failures += suite.failures;
    all.skipped += suite.skipped;
  }
  return fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
      "<testsuites name=\"omnizarr conform\" {}>\n{}</testsuites>\n",
      all.totals(), all.xml);
}

}  // namespace omnizarr::conformance
