#include "zarr/ops/validate/findings.hpp"

#include <array>

#include "core/error.hpp"
#include "tests/support/testing.hpp"

namespace omnizarr::testing {
namespace {

constexpr std::array severities{"note", "warning", "error"};

TEST_CASE("docs/validate.md lists each finding with its severity") {
  const std::string page = read_file(OMNIZARR_DOCS_FOLDER "/validate.md");
  for (const FindingKind& kind : finding_kinds()) {
    const std::string row = fmt::format("| `{}` | {} |", kind.name,
                                        severities.at(static_cast<std::size_t>(kind.severity)));
    CHECK_MESSAGE(page.find(row) != std::string::npos, row);
  }
}

TEST_CASE("damage is grouped by array, and all else over the hierarchy") {
  Findings findings(2);
  for (const std::string array : {"b", "a"}) {
    for (const char* chunk : {"/2", "/0", "/1"}) {
      findings.add({array, Format::v2}, FindingId::out_of_grid, {array + chunk});
      findings.add({array, Format::v2}, FindingId::damaged_chunk, {array + chunk});
    }
  }
  std::string listed;
  for (const Finding& finding : findings.sorted()) {
    listed += fmt::format("{} {}", finding.id, finding.count);
    for (const Occurrence& place : finding.places) listed += " " + place.key;
    listed += "; ";
  }
  CHECK(listed == "damaged-chunk 3 a/0 a/1; damaged-chunk 3 b/0 b/1; out-of-grid 6 a/0 a/1; ");
}

}  // namespace
}  // namespace omnizarr::testing
