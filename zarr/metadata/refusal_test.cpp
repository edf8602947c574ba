// Invalid v2 and v3 documents are refused, with the pointer to the member at fault.
#include "zarr/metadata/document_testing.hpp"

namespace omnizarr::testing {
namespace {

struct Refusal {
  std::string member;
  std::string value;
  std::string pointer;
  Errc code = Errc::invalid_metadata;
};

void check_refused(const Keys& keys, const Refusal& expected) {
  INFO(expected.member, ": ", expected.value);
  try {
    open_keys(keys);
    FAIL_CHECK("it opened");
  } catch (const Error& error) {
    INFO(std::string(error.what()));
    CHECK(error.pointer() == expected.pointer);
    CHECK(error.code() == expected.code);
    CHECK(error.key().ends_with(keys.begin()->first));
  }
}

TEST_CASE("an invalid .zarray is refused at its member") {
  const std::vector<Refusal> refusals = {
      {"zarr_format", "", "/zarr_format"},
      {"zarr_format", "3", "/zarr_format"},
      {"shape", "", "/shape"},
      {"shape", "[-1]", "/shape/0"},
      {"shape", "[2.5]", "/shape/0"},
      {"shape", "[9223372036854775808]", "/shape/0"},
      {"chunks", "[0]", "/chunks"},
      {"chunks", "[2, 2]", "/chunks"},
      {"chunks", "null", "/chunks"},
      {"chunks", "[4611686018427387904]", "/chunks", Errc::limit_exceeded},
      {"dtype", "", "/dtype"},
      {"dtype", R"("i2")", "/dtype"},
      {"dtype", R"("|i2")", "/dtype"},
      {"dtype", R"("<i3")", "/dtype", Errc::unsupported},
      {"dtype", R"("|O")", "/dtype"},
      {"dtype", R"([["a"]])", "/dtype/0"},
      {"fill_value", R"("x")", "/fill_value"},
      {"fill_value", "[1, 2]", "/fill_value"},
      {"order", "", "/order"},
      {"order", R"("c")", "/order"},
      {"compressor", "", "/compressor"},
      {"compressor", R"("zlib")", "/compressor"},
      {"compressor", "{}", "/compressor/id"},
      {"compressor", R"({"id": "novel"})", "/compressor", Errc::unsupported},
      {"filters", "{}", "/filters"},
      {"filters", "[null]", "/filters/0"},
      {"filters", R"([{"id": "pickle"}])", "/filters/0", Errc::unsupported},
      {"filters", R"([{"id": "vlen-utf8"}])", "/dtype"},
      {"dimension_separator", R"("-")", "/dimension_separator"},
  };
  for (const Refusal& refusal : refusals) {
    check_refused(v2_keys({{refusal.member, refusal.value}}), refusal);
  }
}

TEST_CASE("the vlen codec of a v2 array may be its compressor") {
  const Members changes = {
      {"dtype", R"("|O")"}, {"fill_value", R"("")"}, {"compressor", R"({"id": "vlen-utf8"})"}};
  CHECK(elements_hex(open_keys(v2_keys(changes, {{"0", "02000000 01000000 61 00000000"}}))) ==
        "61,,");
}

TEST_CASE("an invalid zarr.json is refused at its member") {
  const std::string novel = R"({"name": "novel"})";
  const std::string gzip = R"({"name": "gzip", "configuration": {"level": 1}})";
  const std::string shard = "/codecs/0/configuration/";
  const std::vector<Refusal> refusals = {
      {"zarr_format", "2", "/zarr_format"},
      {"zarr_format", "4", "/zarr_format", Errc::unsupported},
      {"node_type", "", "/node_type"},
      {"node_type", R"("table")", "/node_type"},
      {"shape", "null", "/shape"},
      {"shape", "[2, 2]", "/chunk_grid/configuration/chunk_shape"},
      {"data_type", "", "/data_type"},
      {"data_type", R"("<i2")", "/data_type", Errc::unsupported},
      {"data_type", R"("r12")", "/data_type"},
      {"data_type", R"({"name": "int16", "must_understand": false})", "/data_type/must_understand"},
      {"chunk_grid", "", "/chunk_grid"},
      {"chunk_grid", novel, "/chunk_grid/name", Errc::unsupported},
      {"chunk_grid", R"({"name": "regular"})", "/chunk_grid/configuration/chunk_shape"},
      {"chunk_grid", regular_grid("[0]"), "/chunk_grid/configuration/chunk_shape"},
      {"chunk_key_encoding", "", "/chunk_key_encoding"},
      {"chunk_key_encoding", novel, "/chunk_key_encoding/name", Errc::unsupported},
      {"chunk_key_encoding", R"({"name": "v2", "configuration": {"separator": "-"}})",
       "/chunk_key_encoding/configuration/separator"},
      {"fill_value", "true", "/fill_value"},
      {"fill_value", R"("0x0001")", "/fill_value"},
      {"codecs", "{}", "/codecs"},
      {"codecs", "[{}]", "/codecs/0/name"},
      {"codecs", "[" + little_endian + ", " + novel + "]", "/codecs/1", Errc::unsupported},
      {"codecs", "[" + little_endian + ", " + little_endian + "]", "/codecs/1"},
      {"codecs", R"([{"name": "bytes", "configuration": {"endian": "native"}}])", shard + "endian"},
      {"codecs", R"([{"name": "transpose", "configuration": {"order": [1]}}])", shard + "order"},
      {"codecs", sharded("[3]"), shard + "chunk_shape"},
      {"codecs", sharded("[0]"), shard + "chunk_shape/0"},
      {"codecs", sharded("[1, 1]"), shard + "chunk_shape"},
      {"codecs", sharded("[1]", novel), shard + "codecs/0", Errc::unsupported},
      {"codecs", sharded("[1]", little_endian, novel), shard + "index_codecs/0", Errc::unsupported},
      {"codecs", sharded("[1]", little_endian, little_endian + ", " + gzip),
       shard + "index_codecs"},
      {"attributes", "[]", "/attributes"},
      {"dimension_names", R"(["y", "x"])", "/dimension_names"},
      {"dimension_names", "[1]", "/dimension_names/0"},
      {"storage_transformers", "[" + novel + "]", "/storage_transformers/0", Errc::unsupported},
      {"a/b", "1", "/a~1b", Errc::unsupported},
      {"extra", R"({"must_understand": true})", "/extra", Errc::unsupported},
  };
  for (const Refusal& refusal : refusals) {
    check_refused(v3_keys({{refusal.member, refusal.value}}), refusal);
  }
}

TEST_CASE("an invalid group is refused at its member") {
  const auto open = [](const char* name, const char* text) {
    return open_group(store_of({{name, text}}), "");
  };
  CHECK_ERROR(open(".zgroup", "{}"), Errc::invalid_metadata, ".zgroup: /zarr_format");
  CHECK_ERROR(open(".zgroup", "[]"), Errc::invalid_metadata, "expected an object");
  CHECK_ERROR(open("zarr.json", R"({"zarr_format": 3, "node_type": "group", "x": 1})"),
              Errc::unsupported, "zarr.json: /x");
  CHECK_ERROR(open("zarr.json", R"({"zarr_format": 3, "node_type": "group", "attributes": 1})"),
              Errc::invalid_metadata, "zarr.json: /attributes");
}

TEST_CASE("a record's fill value in base64 has the byte order of the chunks, not of the index") {
  const std::string big = R"({"name": "bytes", "configuration": {"endian": "big"}})";
  const auto first_element = [](const std::string& codecs) {
    return elements_hex(open_keys(v3_keys(
        {{"data_type", R"({"name": "structured", "configuration": {"fields": [["a", "int16"]]}})"},
         {"shape", "[1]"},
         {"fill_value", R"("AQA=")"},
         {"codecs", codecs}})));
  };
  CHECK(first_element(sharded("[1]", big)) == "0001");
  CHECK(first_element(sharded("[1]", little_endian, big)) == "0100");
}

}  // namespace
}  // namespace omnizarr::testing
