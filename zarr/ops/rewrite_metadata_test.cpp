#include "omnizarr/rewrite_metadata.hpp"

#include "omnizarr/array.hpp"
#include "tests/support/testing.hpp"

namespace omnizarr {
namespace {

TEST_CASE("rewrite_metadata: it gives what create_array stores, and says what has changed") {
  const std::string document = R"({"zarr_format": 3, "node_type": "array", "shape": [4],
    "data_type": "int16", "fill_value": "7", "chunk_key_encoding": {"name": "default"},
    "chunk_grid": {"name": "regular", "configuration": {"chunk_shape": [2]}},
    "codecs": [{"name": "bytes", "configuration": {"endian": "little"}},
               {"name": "hint", "must_understand": false}]})";
  const RewrittenMetadata rewritten = rewrite_metadata(document);
  const auto store = memory_store();
  CHECK(create_array(store, "", {.metadata = document}).fill_value<std::int16_t>() == 7);
  CHECK(store->get("zarr.json").value_or(Bytes()).text() == rewritten.text);
  REQUIRE(!rewritten.repaired.empty());
  CHECK(rewritten.repaired[0].pointer == "/fill_value");
  CHECK(rewritten.dropped == std::vector<std::string>{R"(the unknown codec "hint")"});

  const RewrittenMetadata again = rewrite_metadata(rewritten.text);
  CHECK(again.text == rewritten.text);
  CHECK((again.repaired.empty() && again.dropped.empty()));
  CHECK_ERROR(rewrite_metadata("{}"), Errc::invalid_metadata, "zarr_format");
}

}  // namespace
}  // namespace omnizarr
