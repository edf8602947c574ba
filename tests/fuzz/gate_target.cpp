// The files by which a run of the conformance suite is judged: a baseline and known failures.
#include "conformance/baseline.hpp"
#include "conformance/known_failures.hpp"
#include "conformance/reports/reports.hpp"
#include "tests/fuzz/mutation.hpp"

namespace omnizarr::fuzz {
namespace {

/// A result of each verdict, whose id is "v3/VERDICT".
conformance::Run run_of_each_verdict() {
  using namespace conformance;
  Run run{.drivers = {{.name = "x", .was_run = true}}};
  for (const std::string_view name : verdict_names) {
    const Verdict verdict = *parse_verdict(name);
    run.results.push_back({.test_case = run.cases.size(),
                           .verdict = verdict,
                           .standing = is_failure(verdict) ? Standing::failure : Standing::fine});
    run.cases.push_back({.id = "v3/" + std::string(name), .summary = "A case"});
  }
  return run;
}

void run_gate(std::string_view input) {
  using namespace conformance;
  try {
    require(!parse_baseline(input, "results.json").drivers.empty(), "a baseline has results");
  } catch (const Error& error) {
    require(error.code() == Errc::invalid_argument, "a bad baseline is wrong usage");
  }

  succeeds([&] { KnownFailures().add(input, "known.txt"); });
  static const Run run = run_of_each_verdict();
  KnownFailures updated;
  updated.add(updated_known_failures(input, run, {"v3/not-run"}, /*is_whole=*/false), "known.txt");
  for (const Result& result : run.results) {
    const std::string& id = run.cases[result.test_case].id;
    if (is_failure(result.verdict)) {
      require(updated.excuse(id, result.verdict) != nullptr, "an update lists each failure", id);
    } else if (const KnownFailures::Entry* listed = updated.find(id)) {
      require(listed->may_pass || result.verdict != Verdict::pass, "an update lists no pass", id);
    }
  }
}

Seeds gate_seeds(const Samples& /*samples*/) {
  return {conformance::json_report(run_of_each_verdict()),
          "# A comment\nv3/*  crash, timeout: It loops.\nv3/not-run\n\n~v?/[a-c]*  # It varies.\n"};
}

}  // namespace

const Target gate_target{"gate", run_gate, gate_seeds, mutate_json};

}  // namespace omnizarr::fuzz
