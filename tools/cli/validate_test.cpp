#include "core/json_cursor.hpp"
#include "tests/support/cli_testing.hpp"

namespace omnizarr::testing {
namespace {

std::string zarray(const std::string& fill, const std::string& compressor = "null") {
  return R"({"zarr_format": 2, "shape": [4], "chunks": [2], "dtype": "|u1", "order": "C",
             "filters": null, "fill_value": )" +
         fill + R"(, "compressor": )" + compressor + "}";
}

TEST_CASE("validate's exit code says what it found") {
  const TempDir folder;
  const auto exit_code = [&](std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), {"validate", "a"});
    return run_omnizarr(arguments, folder.path()).exit_code;
  };
  CHECK(exit_code({}) == 3);
  write_file(folder / "a/.zarray", zarray("0"));
  write_file(folder / "a/0", "ab");
  CHECK(exit_code({"--fail-on", "warning"}) == 0);
  CHECK(exit_code({"--fail-on", "never"}) == 2);
  CHECK(exit_code({"--dry-run"}) == 2);
  write_file(folder / "a/.DS_Store", "");
  CHECK(exit_code({}) == 0);
  CHECK(exit_code({"--fail-on", "warning"}) == 1);
  write_file(folder / "a/1", "a");
  CHECK(exit_code({}) == 1);
  CHECK(exit_code({"--fix"}) == 1);
  CHECK(exit_code({"--metadata-only"}) == 0);
}

TEST_CASE("validate --fix repairs, and --dry-run only says so") {
  const TempDir folder;
  write_file(folder / "a/.zarray", zarray("7.0"));
  const Outcome dry =
      run_omnizarr({"validate", "a", "--fix", "--dry-run", "--json"}, folder.path());
  CHECK(dry.exit_code == 1);
  CHECK(read_file(folder / "a/.zarray") == zarray("7.0"));
  const JsonCursor report = JsonCursor::parse(dry.out);
  const JsonCursor finding = report["findings"].items().at(0);
  CHECK(finding["id"].string() == "fill-float-for-int");
  CHECK(finding["severity"].string() == "error");
  CHECK(finding["key"].string() == "a/.zarray");
  CHECK(finding["pointer"].string() == "/fill_value");
  CHECK(finding["spec"].string().ends_with("#fill-value-encoding"));
  CHECK(report["repairs"].items().at(0)["status"].string() == "planned");

  CHECK(omnizarr_output({"validate", "a", "--fix"}, folder.path())
            .find("fixed a/.zarray: set fill_value to 7\n") != std::string::npos);
  CHECK(run_omnizarr({"read", "a", "--strict"}, folder.path()).exit_code == 0);
}

TEST_CASE("validate describes an array that it cannot read, safely for a terminal") {
  const TempDir folder;
  write_file(folder / "a/.zarray", zarray("0", R"({"id": "nov\u001bel"})"));
  const Outcome outcome = run_omnizarr({"validate", "a"}, folder.path());
  CHECK(outcome.exit_code == 1);
  CHECK(outcome.out.starts_with("a: v2, shape [4], |u1, chunks [2], codecs nov"));
  CHECK(outcome.out.find("error [unsupported]") != std::string::npos);
  CHECK(outcome.out.find('\x1b') == std::string::npos);
}

TEST_CASE("attrs gets, sets and removes") {
  const TempDir folder;
  write_file(folder / "g/.zgroup", R"({"zarr_format": 2})");
  write_file(folder / "g/a/.zarray", zarray("0"));
  write_file(folder / "g/a/.zattrs", R"({"nan": NaN, "old": 1})");
  const auto attrs = [&](std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), {"attrs", "g/a"});
    return run_omnizarr(arguments, folder.path());
  };
  CHECK(attrs({"--set", "unit=a=b,c", "--set", "list=[1,\n2.50]", "--remove", "old", "--set",
               R"({"big": 36893488147419103233})"})
            .exit_code == 0);
  const std::string all =
      "{\n  \"nan\": NaN,\n  \"unit\": \"a=b,c\",\n  \"list\": [1, 2.50],\n"
      "  \"big\": 36893488147419103233\n}\n";
  CHECK(attrs({}).out == all);
  CHECK(attrs({"--get", "big"}).out == "36893488147419103233\n");
  CHECK(attrs({"--get", "old"}).exit_code == 1);
  for (const char* assignment : {"x", "x=[1", "x=NaN", "{"}) {
    CHECK(attrs({"--set", assignment}).exit_code == 2);
  }
  CHECK(attrs({"--set", "x=1", "--set-dimension-names", "y,x"}).exit_code == 2);
  CHECK(attrs({}).out == all);

  CHECK(attrs({"--dimension-names"}).out == "[null]\n");
  CHECK(attrs({"--set-dimension-names", "x"}).exit_code == 0);
  CHECK(attrs({"--dimension-names"}).out == "[\"x\"]\n");
  CHECK(attrs({"--set-dimension-names", ""}).exit_code == 0);
  CHECK(attrs({}).out == all);

  CHECK(run_omnizarr({"consolidate", "g/a"}, folder.path()).exit_code == 2);
  CHECK(omnizarr_output({"consolidate", "g"}, folder.path()) ==
        "g: consolidated 3 metadata documents\n");
}

}  // namespace
}  // namespace omnizarr::testing
