// What omnizarr writes has none of the forms, valid or not, that other readers have failed on.
#include "core/json_cursor.hpp"
#include "zarr/metadata/quirk_testing.hpp"

namespace omnizarr::testing {
namespace {

/// The member of the document that `options` give, on one line with its names sorted.
std::string written(const ArrayOptions& options, std::string_view member) {
  const auto store = memory_store();
  create_array(store, "", options);
  return JsonCursor::parse(keys_of(*store).begin()->second)[member].text();
}

TEST_CASE("an array that is created from a document with a quirk has none") {
  for (const QuirkSample& sample : quirk_samples()) {
    INFO(sample.shown());
    const auto store = memory_store();
    try {
      create_array(store, "", {.metadata = sample.document()});
    } catch (const Error& error) {
      // What has no proper spelling is refused.
      CHECK((sample.id == "fill-out-of-range" || sample.id == "codec-odd-setting" ||
             error.pointer() == "/attributes"));
      CHECK(keys_of(*store).empty());
      continue;
    }
    const Array array = open_array(store, "", {.strict = true});
    CHECK((array.quirks().empty() || sample.id == "unregistered-data-type"));
    if (sample.keys.size() == 1) CHECK(elements_hex(array) == sample.elements);
  }
}

TEST_CASE("v2 codecs have only the settings that every reader takes") {
  const auto compressor = [](const char* given) {
    return written({.metadata = v2_document({{"compressor", given}})}, "compressor");
  };
  CHECK(compressor(R"({"id": "zstd", "level": 3, "checksum": false})") ==
        R"({"id":"zstd","level":3})");
  CHECK(compressor(R"({"id": "blosc", "shuffle": -1, "typesize": 2, "nthreads": 4})") ==
        R"({"blocksize":0,"clevel":5,"cname":"lz4","id":"blosc","shuffle":1})");
  CHECK(written({.shape = {2}, .format = Format::v2}, "filters") == "null");
  CHECK(written({.shape = {2, 2}, .format = Format::v2}, "order") == R"("C")");
  CHECK(written({.shape = {2}, .format = Format::v2}, "dtype") == R"("<f8")");
}

TEST_CASE("v3 documents spell out every name and default") {
  const std::string bytes = R"({"configuration":{"endian":"little"},"name":"bytes"})";
  const ArrayOptions terse{
      .metadata =
          v3_document({{"attributes", ""},
                       {"data_type", R"("uint8")"},
                       {"chunk_key_encoding", R"("default")"},
                       {"codecs", R"(["bytes", {"name": "crc32c", "must_understand": true}])"}})};
  CHECK(written(terse, "attributes") == "{}");
  CHECK(written(terse, "chunk_key_encoding") ==
        R"({"configuration":{"separator":"/"},"name":"default"})");
  CHECK(written(terse, "codecs") == "[" + bytes + R"(,{"name":"crc32c"}])");

  CHECK(written({.shape = {4, 4}, .chunks = {2, 2}, .shards = {4, 4}, .codecs = {"transpose"}},
                "codecs") ==
        R"([{"configuration":{"chunk_shape":[2,2],"codecs":[)"
        R"({"configuration":{"order":[1,0]},"name":"transpose"},)" +
            bytes + R"(],"index_codecs":[)" + bytes +
            R"(,{"name":"crc32c"}],"index_location":"end"},"name":"sharding_indexed"}])");
}

TEST_CASE("values are written as all readers take them") {
  for (const Format format : {Format::v2, Format::v3}) {
    CHECK(written({.shape = {2}, .fill_value = "-Infinity", .format = format}, "fill_value") ==
          R"("-Infinity")");
    CHECK(written({.shape = {2},
                   .data_type = DataType::of<std::uint64_t>(),
                   .fill_value = "18446744073709551613",
                   .format = format},
                  "fill_value") == "18446744073709551613");
    const auto store = memory_store();
    create_array(store, "a/b", {.shape = {0}, .dimension_names = {"\u00e9"}, .format = format});
    CHECK(open_group(store, "a", {.strict = true}).open_array("b").quirks().empty());
    for (const auto& [key, text] : keys_of(*store)) CHECK(text.find("\u00e9") == std::string::npos);
  }
}

TEST_CASE("a zstd chunk is one frame that states its size") {
  const auto store = memory_store();
  const std::vector<std::uint8_t> values = {1, 2, 3};
  create_array(store, "",
               {.shape = {3}, .data_type = DataType::of<std::uint8_t>(), .codecs = {"zstd"}})
      .write({}, std::span(values));
  CHECK(keys_of(*store)["c/0"] == from_hex("28b52ffd 20 03 190000 010203"));
}

TEST_CASE("a rewritten .zarray keeps every member") {
  Members members = {{"dimension_separator", R"("/")"}, {"mine", "[NaN]"}};
  const auto store = store_of(v2_keys(members));
  open_array(store, "", {.mode = Mode::read_write}).resize({5});
  members.emplace_back("shape", "[5]");
  CHECK(keys_of(*store)[".zarray"] == v2_document(members) + "\n");
}

}  // namespace
}  // namespace omnizarr::testing
