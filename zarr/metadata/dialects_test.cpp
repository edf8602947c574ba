// N5, the 2020 draft of v3 and NCZarr, from bytes derived from their specs.
#include <nlohmann/json.hpp>

#include "omnizarr/group.hpp"
#include "tests/support/testing.hpp"
#include "zarr/metadata/document_testing.hpp"

namespace omnizarr {
namespace {

using namespace testing;
using Values = std::vector<std::uint16_t>;

Values values_of(const Array& array) {
  const auto values = array.read<std::uint16_t>();
  return {values.begin(), values.end()};
}

std::string names_of(const Group& group) {
  std::string names;
  for (const Child& child : group.children()) names += child.name + (child.is_array ? " " : "/ ");
  return names;
}

/// The example of N5's spec: one block of 1 x 2 x 3 that holds 1 to 6.
Array n5_example(const std::string& compression, const std::string& block) {
  return open_array(
      store_of({{"attributes.json",
                 R"({"dimensions": [1, 2, 3], "blockSize": [1, 2, 3], "dataType": "uint16", )" +
                     compression + "}"},
                {"0/0/0", from_hex(block)}}),
      "");
}

const std::string n5_header = "0000 0003 00000001 00000002 00000003";
const std::string n5_elements = "0001 0002 0003 0004 0005 0006";
const std::string n5_raw = R"("compression": {"type": "raw"})";
const std::string n5_lz4 = R"("compression": {"type": "lz4", "blockSize": 65536})";
const Values one_to_six{1, 2, 3, 4, 5, 6};

const std::string draft_entry_point = R"({
  "zarr_format": "https://purl.org/zarr/spec/protocol/core/3.0", "extensions": [],
  "metadata_encoding": "https://purl.org/zarr/spec/protocol/core/3.0",
  "metadata_key_suffix": ".json"})";

std::string draft_array(const nlohmann::json& changes = nlohmann::json::object()) {
  auto document = nlohmann::json::parse(R"({
    "shape": [2, 3], "data_type": ">u2", "chunk_memory_layout": "F", "fill_value": 9,
    "chunk_grid": {"type": "regular", "chunk_shape": [2, 2], "separator": "."},
    "extensions": [], "attributes": {"unit": "m"}})");
  document.merge_patch(changes);
  return document.dump();
}

}  // namespace

TEST_CASE("N5 reads the spec's example, with the axes reversed") {
  const Array array = n5_example(n5_raw + R"(, "axes": ["x", "", "z"])", n5_header + n5_elements);
  CHECK(array.format() == Format::n5);
  CHECK(array.shape() == Shape{3, 2, 1});
  CHECK(values_of(array) == one_to_six);
  CHECK(array.dimension_names() == DimensionNames{"z", std::nullopt, "x"});
  CHECK(array.attributes().dump() == R"({"axes":["x","","z"]})");
  CHECK(values_of(n5_example(R"("compressionType": "raw")", n5_header + n5_elements)) ==
        one_to_six);
  CHECK(values_of(n5_example(
            n5_raw, "0001 0003 00000001 00000002 00000003 00000006" + n5_elements)) == one_to_six);
}

TEST_CASE("N5 takes cut, padded and absent blocks in one array") {
  const auto store = store_of(
      {{"attributes.json",
        R"({"dimensions": [3, 3], "blockSize": [2, 2], "dataType": "uint16", )" + n5_raw + "}"},
       {"1/0", from_hex("0000 0002 00000001 00000002 0001 0002")},
       {"0/1", from_hex("0000 0002 00000002 00000002 0003 0004 ffff ffff")},
       {"1/1", from_hex("0000 0002 00000001 00000001 0005")}});
  CHECK(values_of(open_array(store, "")) == Values{0, 0, 1, 0, 0, 2, 3, 4, 5});
  CHECK_ERROR(open_array(store, "", {.mode = Mode::read_write}), Errc::read_only, "v2 and v3");
}

TEST_CASE("N5 reads lz4 in Java's frames and as a bare block") {
  const std::string magic = "4c5a34426c6f636b";
  const std::string frames = magic + "16 04000000 04000000 e2a04b0e 00010002" + magic +
                             "26 09000000 08000000 f0e42d06 80 0003000400050006";
  const std::string end = magic + "16 00000000 00000000 00000000";
  const Array framed = n5_example(n5_lz4, n5_header + frames + end);
  CHECK(values_of(framed) == one_to_six);
  CHECK(framed.quirks().empty());
  CHECK_ERROR(values_of(n5_example(n5_lz4, n5_header + frames)), Errc::corrupt_data, "cut short");
  CHECK_ERROR(
      values_of(n5_example(n5_lz4, n5_header + frames.substr(0, frames.size() - 1) + "7" + end)),
      Errc::corrupt_data, "checksum");

  const Array bare = n5_example(n5_lz4, n5_header + "c0" + n5_elements);
  CHECK(values_of(bare) == one_to_six);
  CHECK(bare.quirks().at(0).id == "n5-bare-lz4");
}

TEST_CASE("N5 refuses damaged blocks and what it does not know") {
  const auto read = [](const std::string& block) { return values_of(n5_example(n5_raw, block)); };
  CHECK_ERROR(read(""), Errc::corrupt_data, "0/0/0");
  CHECK_ERROR(read("0000 0003 0000"), Errc::corrupt_data, "header");
  CHECK_ERROR(read("0000 0002 00000001 00000002"), Errc::corrupt_data, "rank 2, expected 3");
  CHECK_ERROR(read("0000 0003 00000001 ffffffff 00000003"), Errc::corrupt_data, "4294967295");
  CHECK_ERROR(read(n5_header + "0001"), Errc::corrupt_data, "2 bytes of data, expected 12");
  CHECK_ERROR(n5_example(R"("compression": {"type": "jpeg"})", ""), Errc::unsupported, "jpeg");
  CHECK_ERROR(n5_example(R"("a": 1)", ""), Errc::invalid_metadata, "/compression");
}

TEST_CASE("every folder of an N5 hierarchy is a group, but for those of a dataset") {
  const auto store = store_of(
      {{"attributes.json", R"({"n5": "2.0.0", "dimensions": "xy"})"},
       {"bare/deeper/a/attributes.json",
        R"({"dimensions": [1, 1], "blockSize": [1, 1], "dataType": "uint16", )" + n5_raw + "}"},
       {"bare/deeper/a/0/0", from_hex("0000 0002 00000001 00000001 0007")}});
  const Group root = open_group(store, "");
  CHECK(root.attributes().dump() == R"({"dimensions":"xy"})");
  CHECK(names_of(root) == "bare/ ");
  CHECK(names_of(open_group(store, "bare/deeper")) == "a ");
  CHECK(values_of(root.open_array("bare/deeper/a")) == Values{7});
  CHECK_FALSE(root.contains("bare/deeper/a/0"));
  CHECK_FALSE(root.contains("other"));
}

TEST_CASE("the 2020 draft has arrays, and groups with and without a document") {
  const auto store = store_of({{"zarr.json", draft_entry_point},
                               {"meta/root/data.group.json", R"({"attributes": {"n": 1}})"},
                               {"meta/root/g/a.array.json", draft_array()},
                               {"data/root/g/a/c0.0", from_hex("0001 0002 0003 0004")}});
  const Array array = open_array(store, "g/a");
  CHECK(array.format() == Format::v3_draft);
  CHECK(values_of(array) == Values{1, 3, 9, 2, 4, 9});
  CHECK(array.attributes().dump() == R"({"unit":"m"})");
  CHECK(array.quirks().empty());
  CHECK(names_of(open_group(store, "")) == "data/ g/ ");
  CHECK(names_of(open_group(store, "g")) == "a ");
  CHECK(open_group(store, "data").attributes().dump() == R"({"n":1})");
  CHECK_ERROR(open_array(store, "g/b"), Errc::not_found, "g/b");
}

TEST_CASE("the 2020 draft refuses what it does not know, at the draft's own member") {
  const auto open = [](const char* changes) {
    return open_array(
        store_of({{"zarr.json", draft_entry_point},
                  {"meta/root.array.json", draft_array(nlohmann::json::parse(changes))}}),
        "");
  };
  CHECK(open(R"({"data_type": "r16", "fill_value": null})").data_type().size() == 2);
  CHECK(open(R"({"extensions": [{"extension": "x", "must_understand": false}]})").rank() == 2);
  CHECK_ERROR(open(R"({"extensions": [{"extension": "x", "must_understand": true}]})"),
              Errc::unsupported, "/extensions/0");
  CHECK_ERROR(open(R"({"storage_transformers": [{"extension": "sharding"}]})"), Errc::unsupported,
              "sharding");
  CHECK_ERROR(open(R"({"compressor": {"codec": "https://purl.org/zarr/spec/codec/what/1.0"}})"),
              Errc::unsupported, "what");
  CHECK_ERROR(open(R"({"chunk_grid": {"chunk_shape": [2]}})"), Errc::invalid_metadata,
              "meta/root.array.json: /chunk_grid/chunk_shape");
}

TEST_CASE("NCZarr's references to dimensions name the axes") {
  const auto names = [](const std::string& member, const std::string& attributes) {
    return open_array(store_of({{".zarray", R"({"zarr_format": 2, "shape": [1, 1], "dtype": "<u2",
                                  "chunks": [1, 1], "order": "C", "fill_value": 0, "filters": null,
                                  "compressor": null)" +
                                                member + "}"},
                                {".zattrs", attributes}}),
                      "")
        .dimension_names();
  };
  const DimensionNames expected{"time", "x"};
  CHECK(names("", R"({"_nczarr_array": {"dimension_references": ["/time", "/g/x"]}})") == expected);
  CHECK(names(R"(, "_nczarr_array": {"dimrefs": ["/time", "/g/x"]})", "{}") == expected);
  CHECK(names(R"(, "_NCZARR_ARRAY": {"dimrefs": ["/time", "/g/x"]})", "{}") == expected);
  CHECK(names(R"(, "_NCZARR_ARRAY": {"dimrefs": ["/a", "/b"]})",
              R"({"_ARRAY_DIMENSIONS": ["time", "x"]})") == expected);
  CHECK(names("", R"({"_nczarr_array": 5})") == DimensionNames(2));
}

}  // namespace omnizarr
