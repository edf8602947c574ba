// No control character in a store, or in an argument, reaches the terminal.
#include "core/json.hpp"
#include "core/json_cursor.hpp"
#include "core/text.hpp"
#include "tests/guarantees/guarantee_testing.hpp"

namespace omnizarr::testing {
namespace {

/// The control characters that JSON allows unescaped in a string: DEL, the C1 codes CSI and NEL,
/// Unicode's direction override, isolate and marks, and its line separator.
const std::vector<std::string> unescaped_controls{
    "\x7f",         "\xc2\x9b", "\xc2\x85",    from_hex("e280ae"), from_hex("e281a6"),
    "\xe2\x80\x8f", "\xd8\x9c", "\xe2\x80\xa8"};

std::string legal_in_json() {
  std::string text = "mark";
  for (const std::string& control : unescaped_controls) text += control;
  return text;
}

const std::string hostile = legal_in_json() + "\x1b[2J\a\b\r\nforged";
/// The same as a JSON string, with no more escapes than are needed.
const std::string hostile_json = "\"" + legal_in_json() + R"(\u001b[2J\u0007\b\r\nforged")";

void check_harmless(const std::string& text) {
  INFO(printable(text));
  CHECK(is_utf8(text));
  CHECK(text.find_first_of("\x1b\a\b\r") == std::string::npos);
  CHECK(text.find("\nforged") == std::string::npos);
  for (const std::string& control : unescaped_controls)
    CHECK_MESSAGE(text.find(control) == std::string::npos, to_hex(control));
}

/// Checks that the command mentions the hostile text, and prints it harmlessly. Returns its
/// standard output.
std::string check_command(const std::vector<std::string>& arguments, const TempDir& folder) {
  std::string line = "omnizarr";
  for (const std::string& argument : arguments) line += " " + printable(argument);
  INFO(line);
  const Outcome outcome = run_omnizarr(arguments, folder.path());
  CHECK(outcome.exit_code <= 3);
  CHECK((outcome.out + outcome.err).find("mark") != std::string::npos);
  check_harmless(outcome.out + outcome.err);
  if (std::ranges::count(arguments, "--json") != 0 && !outcome.out.empty())
    CHECK_NOTHROW(JsonCursor::parse(outcome.out));
  return outcome.out;
}

std::string with_hostile(std::string text) {
  for (std::size_t at = text.find('@'); at != std::string::npos; at = text.find('@'))
    text.replace(at, 1, hostile_json);
  return text;
}

TEST_CASE("terminal: attributes, dimension names, field names, fill values and strings") {
  const TempDir folder;
  const std::string strings = R"({"dtype": "|O", "filters": [{"id": "vlen-utf8"}], "fill_value": )";
  save_tree(
      folder.path(),
      {{"a/.zarray", zarray_with(with_hostile(strings + "@}"))},
       {"a/.zattrs", with_hostile("{@: @,\r\"_ARRAY_DIMENSIONS\": [\r@], \"in\": {@: [@]}}")},
       {"b/.zarray", zarray_with(strings + "\"\"}")},
       {"r/.zarray", zarray_with(with_hostile(R"({"dtype": [[@, "|u1"]], "fill_value": null})"))}});
  const std::string values = check_command({"read", "a", "--slice=0"}, folder);
  CHECK(JsonCursor::parse(values).string() == hostile);
  CHECK(JsonCursor::parse(check_command({"attrs", "a"}, folder))[hostile].string() == hostile);
  const std::string report = check_command({"info", "a", "--json"}, folder);
  CHECK(JsonCursor::parse(report)["attributes"][hostile].string() == hostile);
  for (const std::vector<std::string>& arguments :
       std::vector<std::vector<std::string>>{{"info", "a"},
                                             {"attrs", "a", "--get", "in"},
                                             {"attrs", "a", "--dimension-names"},
                                             {"diff", "a", "b"},
                                             {"diff", "a", "b", "--json"},
                                             {"convert", "a", "c", "--dry-run", "--format", "3"},
                                             {"convert", "r", "c", "--dry-run"},
                                             {"read", "r"},
                                             {"info", "r"},
                                             {"info", "r", "--json"},
                                             {"validate", "r"},
                                             {"validate", "r", "--json"},
                                             {"diff", "r", "b"}}) {
    check_command(arguments, folder);
  }
}

TEST_CASE("terminal: the names of nodes and files") {
  const TempDir folder;
  const std::string name = hostile + "\x9b\xff";
  const Tree tree{{".zgroup", R"({"zarr_format": 2})"},
                  {hostile + "/.zarray", zarray_with(R"({"fill_value": 1.0})")},
                  {hostile + "/" + name, "stray"},
                  {name + "/.zarray", zarray_with()},
                  {name + "/0", "damaged"}};
  save_tree(folder / "g", tree);
  save_tree(folder / "empty", {{".zgroup", R"({"zarr_format": 2})"}});
  std::vector<std::string> stores{"g"};
  const std::vector<ZipMember> members{{".zgroup", tree.at(".zgroup")},
                                       {hostile + "/.zarray", tree.at(hostile + "/.zarray")}};
  write_file(folder / stores.emplace_back("g.zip"), zip_file(members));
  if (has_hdf5) write_file(folder / stores.emplace_back("g.h5"), hdf5_file({hostile, name}));
  for (const std::string& store : stores) {
    for (const std::vector<std::string>& arguments :
         std::vector<std::vector<std::string>>{{"info", store},
                                               {"info", store, "--json"},
                                               {"info", fmt::format("{}/{}", store, hostile)},
                                               {"validate", store},
                                               {"validate", store, "--json"},
                                               {"diff", store, "empty"},
                                               {"diff", store, "empty", "--json"},
                                               {"convert", store, "out", "--dry-run"}}) {
      check_command(arguments, folder);
    }
  }
  check_command({"read", "g/" + name}, folder);
  check_command({"validate", "g", "--fix"}, folder);
}

TEST_CASE("terminal: what is wrong in a document or a chunk") {
  const TempDir folder;
  for (const char* members :
       {R"({"compressor": {"id": @}})", R"({"dtype": @})", R"({"order": @})",
        R"({"compressor": {"id": "blosc", "cname": @}})", R"({"shape": @})"}) {
    write_file(folder / "a/.zarray", zarray_with(with_hostile(members)));
    for (const char* command : {"read", "info", "validate"}) check_command({command, "a"}, folder);
    for (const char* command : {"info", "validate"})
      check_command({command, "a", "--json"}, folder);
  }
  write_file(folder / "a/.zarray", "{\"" + hostile);
  check_command({"validate", "a"}, folder);
  write_file(folder / "in.npy", npy_file("{'descr': '" + hostile + "', 'shape': ()}", ""));
  check_command({"write", "in.npy", "b"}, folder);
}

TEST_CASE("terminal: arguments, which a shell's * may have made of file names") {
  const TempDir folder;
  write_file(folder / "image.npy",
             npy_file("{'descr': '|u1', 'fortran_order': False, 'shape': (1, 1, 1)}", "x"));
  check_command({hostile}, folder);
  check_command({"read", hostile}, folder);
  check_command({"read", "a", "--" + hostile}, folder);
  check_command({"stack", "out", hostile}, folder);
  check_command({"generate", hostile, "--from", "image.npy"}, folder);
  check_command({"consolidate", hostile + "/omnizarr.zarr"}, folder);
}

TEST_CASE("terminal: what a driver says, in every report") {
  const TempDir folder;
  write_file(folder / "hello", with_hostile(R"({"id": 1, "status": "ok", "protocol": 1, "name": @,)"
                                            R"( "version": @, "ops": ["read"]})"
                                            "\n"));
  write_file(folder / "reply", with_hostile(R"({"id": 2, "status": "error", "message": @})"
                                            "\n"));
  const std::string driver = fmt::format(
      "x=cd '{}'; read r; cat hello; read r; cat reply >&2; cat reply; read r", folder.path());
  check_command({"conform", "--driver", driver, "--run", "v3/read/types/int8", "--report", "out",
                 "--write-known-failures", "out/known"},
                folder);
  const Tree reports = load_tree(folder / "out");
  CHECK(reports.size() == 6);
  for (const auto& report : reports) {
    INFO(report.first);
    std::string text = report.second;
    // HTML and XML reports keep the line feeds of a log.
    if (report.first.ends_with("ml")) std::erase(text, '\n');
    check_harmless(text);
  }
}

TEST_CASE("terminal: the text of every language is shown as it is") {
  const std::string text = "µm, 温度, \u0645\u06cc\u200c\u0634\u0648\u062f, 👩\u200d🔬";
  CHECK(printable(text) == text);
  CHECK(printable_document(text + "\t\n") == text + "\t\n");
  CHECK(printable("a\n" + from_hex("e280ae ff")) == R"(a\x0a\u202e\xff)");
}

}  // namespace
}  // namespace omnizarr::testing
