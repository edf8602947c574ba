// Opening a node checks the attributes in its document without parsing them.
#include "core/json_cursor.hpp"
#include "core/json_outline.hpp"
#include "zarr/metadata/document_testing.hpp"
#include "zarr/metadata/v3.hpp"

namespace omnizarr::testing {
namespace {

/// Stores in which "a" is an array whose attributes are `members`, and has no other document.
std::vector<Keys> stores_with_attributes(const std::string& members) {
  const std::string array = v3_document({{"attributes", "{" + members + "}"}});
  return {{{"zarr.json", v3_group}, {"a/zarr.json", array}},
          {{"zarr.json", R"({"zarr_format": 3, "node_type": "group", "consolidated_metadata":
              {"kind": "inline", "metadata": {"a": )" +
                             array + "}}}"}},
          {{"attributes.json", R"({"n5": "4.0.0"})"},
           {"a/attributes.json", "{" + members + R"(, "dimensions": [2], "blockSize": [2],
              "dataType": "int16", "compression": {"type": "raw"}})"}}};
}

TEST_CASE("the outline of a v3 document has neither attributes nor consolidated copies") {
  const JsonOutline outline(Bytes(std::string(R"({"attributes": {"a": 1}, "shape": [2],
      "consolidated_metadata": {"kind": "inline", "metadata": {"a": {}}}})")),
                            outline_v3_document);
  CHECK(outline.parse("").text() ==
        R"({"attributes":{},"consolidated_metadata":{"kind":"inline","metadata":{}},"shape":[2]})");
}

TEST_CASE("the quirks of attributes are known once the array is open") {
  for (const Keys& keys : stores_with_attributes(R"("x": [Infinity, NaN], "y": NaN)")) {
    const Array array = open_group(store_of(keys), "").open_array("a");
    REQUIRE(array.quirks().size() == 1);
    const Quirk quirk = array.quirks()[0];
    CHECK(quirk.count == 3);
    CHECK(quirk.pointer == (array.format() == Format::n5 ? "/x" : "/attributes"));
    CHECK(quirk.detail.starts_with("a bare Infinity"));
    CHECK(JsonCursor::parse(array.attributes_text()).text() == R"({"x":[Infinity,NaN],"y":NaN})");
  }
}

TEST_CASE("malformed attributes are refused at opening, with their line and column") {
  for (const Keys& keys : stores_with_attributes(R"("x": [1, 2,, 3])")) {
    CHECK_ERROR(open_group(store_of(keys), "").open_array("a"), Errc::invalid_metadata,
                ".json: not valid JSON: parse error at line");
  }
}

}  // namespace
}  // namespace omnizarr::testing
