#include "omnizarr/info.hpp"

#include <array>

#include "zarr/metadata/document_testing.hpp"

namespace omnizarr::testing {
namespace {

TEST_CASE("info gives the facts of an array") {
  const Array array = create_array(memory_store(), "a",
                                   {.shape = {9, 4},
                                    .data_type = DataType::of<float>(),
                                    .chunks = {2, 2},
                                    .shards = {4, 4},
                                    .codecs = {"none"},
                                    .fill_value = "NaN",
                                    .dimension_names = {"y", std::nullopt}});
  const std::array values{1.5F};
  array.write({8, 0}, std::span(values));
  array.update_attributes_text(R"({"low": -Infinity})");

  const NodeInfo node = info(array);
  CHECK(node.path == array.path());
  CHECK(node.format == Format::v3);
  CHECK(node.attributes == array.attributes_text());
  CHECK(!node.problem);
  const ArrayInfo& facts = node.array.value();
  CHECK(facts.shape == Shape{9, 4});
  CHECK(facts.data_type == "float32");
  CHECK(facts.chunks == Shape{2, 2});
  CHECK(facts.shards == Shape{4, 4});
  CHECK(facts.fill_value == R"("NaN")");
  CHECK(facts.dimension_names == DimensionNames{"y", std::nullopt});
  CHECK(facts.codec_summary ==
        "sharding_indexed(bytes(endian=little); index at the end: bytes(endian=little) -> crc32c)");
  CHECK(facts.grid_shape == Shape{3, 1});
  CHECK(facts.element_bytes == 4U);
  CHECK(facts.chunks_present == 1U);
  // One inner chunk of 16 bytes, an index of four entries, and the index's checksum.
  CHECK(facts.stored_bytes == 16U + 4 * 16 + 4);
  CHECK(!info(array, {.metadata_only = true}).array->chunks_present);
}

TEST_CASE("info describes members that are unknown or damaged") {
  const auto store = store_of(
      {{"zarr.json", R"({"zarr_format": 3, "node_type": "group"})"},
       {"broken/zarr.json", "{"},
       {"codec/zarr.json", v3_document({{"shape", "[7]"}, {"codecs", R"([{"name": "novel"}])"}})},
       {"grid/zarr.json", v3_document({{"chunk_grid", R"({"name": "spiral"})"}})},
       {"type/zarr.json", v3_document({{"data_type", R"("posit8")"}})}});
  const NodeInfo root = info(open(store, ""));
  CHECK(!root.array);
  REQUIRE(root.children.size() == 4);
  CHECK(root.children[0].name == "broken");
  CHECK(!root.children[0].format);
  CHECK(root.children[0].problem.value().code() == Errc::invalid_metadata);
  CHECK(root.children[2].array.value().unknown_grid == R"({"name":"spiral"})");
  CHECK(!root.children[2].array->chunks);
  CHECK(root.children[3].array.value().data_type == "posit8");

  const NodeInfo codec = info(open(store, "codec"));
  CHECK(codec.problem.value().code() == Errc::unsupported);
  CHECK(codec.array.value().shape == Shape{7});
  CHECK(codec.array->codecs == R"([{"name":"novel"}])");
  CHECK(!codec.array->grid_shape);

  std::stop_source stop;
  stop.request_stop();
  CHECK_ERROR(info(open(store, ""), {.stop = stop.get_token()}), Errc::cancelled, "stop");
}

}  // namespace
}  // namespace omnizarr::testing
