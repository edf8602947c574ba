#include "core/json_outline.hpp"

#include <array>

#include "core/error.hpp"
#include "core/json_checker.hpp"
#include "core/text.hpp"
#include "tests/support/testing.hpp"

namespace omnizarr {
namespace {

JsonOutline::Part rule_by_name(std::string_view name, int /*depth*/) {
  using enum JsonOutline::Part;
  return name == "all"    ? everything
         : name == "some" ? some_members
         : name == "no"   ? no_members
                          : nothing;
}

/// The error of a parse, or else the member "all" and the quirks.
std::string parse_outcome(bool strict, const std::function<JsonCursor(QuirkLog&)>& parse) {
  QuirkLog quirks(strict, true);
  try {
    const JsonCursor root = parse(quirks);
    std::string outcome = root.is_object() && root["all"].exists() ? root["all"].text() : "";
    for (const Quirk& quirk : quirks.entries())
      outcome += fmt::format("; {} {} {} {}", quirk.id, quirk.pointer, quirk.detail, quirk.count);
    return outcome;
  } catch (const Error& error) {
    return std::string("refused: ") + error.what();
  }
}

/// Returns whether the document is valid.
bool check_same_as_whole(const std::string& document) {
  INFO(printable(document));
  const JsonOutline outline{Bytes(document), rule_by_name};
  bool is_valid = false;
  for (const bool strict : {true, false}) {
    const std::string whole = parse_outcome(
        strict, [&](QuirkLog& log) { return JsonCursor::parse(document, "k", &log); });
    CHECK(parse_outcome(strict, [&](QuirkLog& log) { return outline.parse("k", &log); }) == whole);
    is_valid = !whole.starts_with("refused");
  }
  // A valid object must never fall back on the slow parse of the whole.
  const bool is_outlined = outline.text().data() != outline.document().text().data();
  CHECK(is_outlined == (is_valid && JsonCursor::parse(document).is_object()));
  return is_valid;
}

TEST_CASE("an outline has only the members that its rule asks for") {
  const JsonOutline outline(Bytes(std::string(R"({"x": [1], "a\u006cl":[2, {"x": 3}],
      "some": {"x": 4, "no": {"x": 5}, "all":6}, "no":[7]})")),
                            rule_by_name);
  CHECK(outline.parse("").text() == R"({"all":[2,{"x":3}],"no":[7],"some":{"all":6,"no":{}}})");
}

TEST_CASE("an outline refuses the values that a parse refuses, and no others") {
  const auto wrapped = [](const std::string& value) { return R"({"no": {"x": )" + value + "}}"; };
  for (const char* value : {"-0", "0.0e-0", "1E+2", "1.7976931348623157e308", "0e999",
                            "1e-99999999999999999999", "[]", "[{},[[]]]", "-Infinity",
                            R"("\ud83d\uDE00\u0000\/")", "\"\x7f\xc2\x80\xf4\x8f\xbf\xbf\""}) {
    CHECK(check_same_as_whole(wrapped(value)));
  }
  for (const char* value : {"01",
                            "1.",
                            ".5",
                            "-",
                            "+1",
                            "1e",
                            "1e+",
                            "1.8e308",
                            "-1e999",
                            "-NaN",
                            "nan",
                            "tru",
                            "[1,]",
                            "[1}",
                            "{1:2}",
                            R"({"a"})",
                            R"({"a":1,})",
                            "",
                            "1 2",
                            "\f1",
                            R"("\x")",
                            R"("\u12g4")",
                            R"("\u+123")",
                            R"("\ud83d")",
                            R"("\ude00")",
                            R"("\ud83d\u0041")",
                            "\"\t\"",
                            "\"\xc0\x80\"",
                            "\"\xe0\x9f\x80\"",
                            "\"\xed\xa0\x80\"",
                            "\"\xf0\x8f\x80\x80\"",
                            "\"\xf4\x90\x80\x80\"",
                            "\"\xe2\x82\"",
                            "\"\x80\""}) {
    CHECK(!check_same_as_whole(wrapped(value)));
  }
  CHECK(check_same_as_whole(wrapped("1" + std::string(308, '0'))));
  CHECK(!check_same_as_whole(wrapped("1" + std::string(309, '0'))));
  CHECK(check_same_as_whole(wrapped(std::string(254, '[') + std::string(254, ']'))));
  CHECK(!check_same_as_whole(wrapped(std::string(255, '[') + std::string(255, ']'))));
  CHECK(!check_json_value(std::string(100000, '['), 0, 0));
}

TEST_CASE("a slice of a checked document has the same outline with its large values as without") {
  const std::string padding = '"' + std::string(70000, 'x') + '"';
  for (const std::string before : {"1", "NaN"}) {
    for (const std::string within : {"2", "Infinity, NaN"}) {
      const std::string member = R"({"no": {"a": [)" + padding + "," + within + R"(]}, "all": 3})";
      const Bytes text(R"({"x": [)" + before + ", " + member + "]}");
      const JsonOutline whole(text, outline_nothing);
      const Bytes slice = text.slice(text.text().find(member), member.size());
      const bool is_known = before == "1" || within == "2";
      CHECK(whole.large_values().contains(slice.text().data() + 7) == is_known);
      const JsonOutline outline(slice, rule_by_name, whole.large_values());
      CHECK(outline.large_values().empty() == is_known);
      CHECK(parse_outcome(false, [&](QuirkLog& log) { return outline.parse("k", &log); }) ==
            parse_outcome(false,
                          [&](QuirkLog& log) { return JsonCursor::parse(member, "k", &log); }));
    }
  }
}

TEST_CASE("an outline gives the errors and quirks of the whole document, however it is damaged") {
  const std::array<std::string, 3> seeds = {
      R"({"x": [1.5e3, -20, "a\"b"], "no": {"k": [Infinity, NaN], "l": "\ud83d\ude00"}, "all": NaN})",
      "\xEF\xBB\xBF"
      R"({"all": [null, true], "some": {"y": -Infinity, "no": {"z": NaN}}, "w": [NaN, {}]} )",
      "{\"\xc2\xb5\": \"a long string of \xe2\x82\xac and \xf0\x9f\x98\x80\", \"no\": "
      "12345678901}"};
  constexpr std::string_view alphabet = "{}[]\",:\\ \n\t0189.eE+-uNdl\x01\x80\xbf\xc2\xed\xf4\xff";
  std::mt19937_64 random(15);
  const auto below = [&](std::size_t count) {
    return static_cast<std::size_t>(testing::pick(random, 0, static_cast<std::int64_t>(count) - 1));
  };
  int valid = 0;
  for (int round = 0; round < 3000; ++round) {
    std::string document = seeds[below(seeds.size())];
    for (std::size_t edits = 1 + below(2); edits != 0; --edits) {
      const std::size_t at = below(document.size());
      const std::size_t removed = below(2);
      const std::size_t added = below(2);
      document.replace(at, removed, added, alphabet[below(alphabet.size())]);
    }
    valid += check_same_as_whole(document) ? 1 : 0;
  }
  CHECK(valid > 500);
  for (const std::string& seed : seeds) {
    for (std::size_t size = 0; size <= seed.size(); ++size)
      check_same_as_whole(seed.substr(0, size));
  }
}

}  // namespace
}  // namespace omnizarr
