#include "core/quirks.hpp"

#include <fmt/format.h>

#include <cstdlib>

#include "tests/support/testing.hpp"

namespace omnizarr::testing {
namespace {

constexpr std::string_view table_head =
    "| id | what the file looks like | forbidden | omnizarr | written by |\n"
    "| --- | --- | --- | --- | --- |\n";

std::string quirk_table() {
  std::string table(table_head);
  for (const QuirkKind& kind : quirk_kinds()) {
    const char* forbidden = kind.forbidden == Forbidden::yes  ? "yes"
                            : kind.forbidden == Forbidden::no ? "no"
                                                              : "in v3";
    table += fmt::format("| `{}` | {} | {} | {} | {} |\n", kind.name, kind.form, forbidden,
                         kind.reading, kind.writers);
  }
  return table;
}

TEST_CASE("docs/quirks.md lists the quirks of the table") {
  const std::string path = OMNIZARR_DOCS_FOLDER "/quirks.md";
  std::string page = read_file(path);
  const std::size_t start = page.find(table_head);
  REQUIRE(start != std::string::npos);
  const std::size_t length = page.find("\n\n", start) + 1 - start;
  if (std::getenv("OMNIZARR_UPDATE_DOCS") != nullptr) {
    return write_file(path, page.replace(start, length, quirk_table()));
  }
  CHECK_MESSAGE(page.substr(start, length) == quirk_table(),
                "run core_tests with OMNIZARR_UPDATE_DOCS=1 to rewrite the list");
}

TEST_CASE("a log counts each kind at its first place") {
  QuirkLog log(false, false);
  log.note(QuirkId::fill_in_list, "a list", "first", "/fill_value");
  log.note(QuirkId::fill_in_list, "a list", "second");
  REQUIRE(log.entries().size() == 1);
  CHECK(log.entries()[0].key == "first");
  CHECK(log.entries()[0].count == 2);
}

}  // namespace
}  // namespace omnizarr::testing
