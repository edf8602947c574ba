// The checker that passes over attributes, against a full parse of the same text.
#include "core/json_outline.hpp"
#include "tests/fuzz/mutation.hpp"
#include "zarr/metadata/v3.hpp"

namespace omnizarr::fuzz {
namespace {

/// The error of `parse`, or else its quirks.
template <class Parse>
std::string errors_and_quirks(Parse parse) {
  QuirkLog quirks(false, true);
  try {
    parse(quirks);
  } catch (const Error& error) {
    return error.what();
  }
  std::string found;
  for (const Quirk& quirk : quirks.entries())
    found += fmt::format("{} {} {}\n", quirk.pointer, quirk.detail, quirk.count);
  return found;
}

void run_outline(std::string_view input) {
  const std::string expected =
      errors_and_quirks([&](QuirkLog& quirks) { JsonCursor::parse(input, "key", &quirks); });
  for (const JsonOutline::Rule rule : {outline_v3_document, outline_nothing}) {
    const JsonOutline outline{Bytes(std::string(input)), rule};
    const std::string found =
        errors_and_quirks([&](QuirkLog& quirks) { outline.parse("key", &quirks); });
    require(found == expected, "an outline has the errors and quirks of its document", found);
  }
}

Seeds outline_seeds(const Samples& /*samples*/) {
  return {R"({"attributes": {"a": [1.5e308, -0, NaN, "\ud83d\ude00\n"], "µ": {}}, "x": -Infinity})",
          R"({"consolidated_metadata": {"kind": null, "metadata": {"a": [true, Infinity]}}})"};
}

}  // namespace

const Target outline_target{"outline", run_outline, outline_seeds, mutate_json};

}  // namespace omnizarr::fuzz
