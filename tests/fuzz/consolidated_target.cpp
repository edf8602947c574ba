// The scanner that edits consolidated metadata, against a full parse of the same text.
#include <map>

#include "core/json_cursor.hpp"
#include "tests/fuzz/mutation.hpp"
#include "zarr/metadata/copy_list.hpp"
#include "zarr/store/location.hpp"

namespace omnizarr::fuzz {
namespace {

using CopyTexts = std::map<std::string, std::string>;

/// Returns nothing if `holder` has no list of copies, or has two names that normalize to the same
/// one.
std::optional<CopyTexts> parsed_copies(const JsonCursor& holder, Format format) {
  CopyTexts copies;
  const JsonCursor list =
      (format == Format::v2 ? holder : holder[v3_consolidated_member])["metadata"];
  for (const std::string& name : list.names()) {
    const std::string path = normalized_path(name);
    if (!path.empty() && !copies.emplace(path, list[name].text()).second) return std::nullopt;
  }
  return copies;
}

void check_holder(std::string_view input, Format format) {
  std::optional<CopyList> list;
  if (!succeeds([&] { list = CopyList::find(input, format, "holder"); }) || !list) return;
  list->remove_if([](const CopyList::Copy& copy) { return copy.name.starts_with("new"); });
  list->add("new/zarr.json", "{}");
  const std::string edited = list->holder_text();

  std::optional<CopyTexts> expected;
  if (!succeeds([&] { expected = parsed_copies(JsonCursor::parse(input), format); }) || !expected)
    return;
  std::erase_if(*expected, [](const auto& copy) { return copy.first.starts_with("new"); });
  (*expected)[format == Format::v2 ? "new/zarr.json" : "new"] = "{}";
  const std::optional<CopyTexts> found = parsed_copies(JsonCursor::parse(edited), format);
  require(found == expected, "an edit changes only the copies that it names", edited);
}

void run_consolidated(std::string_view input) {
  for (const Format format : {Format::v2, Format::v3}) check_holder(input, format);
}

Seeds consolidated_seeds(const Samples& /*samples*/) {
  return {
      R"({"metadata": {".zgroup": {"zarr_format": 2}, "a\/.zattrs": {"x": [NaN, "}\""]},
              "/b/.zarray": {}, "new/.zgroup": {}}, "zarr_consolidated_format": 1})",
      R"({"attributes": {"consolidated_metadata": 1}, "consolidated_metadata": {"kind": "inline",
              "metadata": {"a/b": {"shape": [1]}, "\u00b5": null, "a": {}}}, "node_type": "group"})"};
}

}  // namespace

const Target consolidated_target{"consolidated", run_consolidated, consolidated_seeds, mutate_json};

}  // namespace omnizarr::fuzz
