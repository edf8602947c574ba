// Quirks, forms that are valid but often misread, and stores as editors and systems leave them.
#include <algorithm>
#include <set>

#include "core/quirks.hpp"
#include "tests/support/watched_store.hpp"
#include "zarr/metadata/quirk_testing.hpp"
#include "zarr/metadata/zarr_node.hpp"
#include "zarr/open/open_node.hpp"

namespace omnizarr::testing {
namespace {

std::string ids_of(const std::vector<Quirk>& quirks) {
  std::string ids;
  for (const Quirk& quirk : quirks) ids += (ids.empty() ? "" : " ") + quirk.id;
  return ids;
}

void check_valid(const Keys& keys, const std::string& elements) {
  INFO(keys.begin()->second, keys.rbegin()->second);
  const Array array = open_keys(keys, true);
  CHECK(elements_hex(array) == elements);
  CHECK(ids_of(array.quirks()) == "");
}

TEST_CASE("each quirk is read and recorded, and refused in strict mode if it is forbidden") {
  for (const QuirkSample& sample : quirk_samples()) {
    INFO(sample.shown());
    const Array array = open_keys(sample.keys);
    CHECK(elements_hex(array) == sample.elements);
    REQUIRE(ids_of(array.quirks()) == sample.id);
    CHECK(array.quirks()[0].forbidden == (sample.strict == Strict::refuses));
    std::string strictly;
    try {
      strictly = elements_hex(open_keys(sample.keys, true));
    } catch (const Error& error) {
      const std::string message = error.what();
      strictly = message.substr(std::min(message.rfind('['), message.size()));
    }
    CHECK(strictly == (sample.strict == Strict::refuses ? "[" + sample.id + "]" : sample.elements));
  }
}

TEST_CASE("every quirk of a v2 or v3 array has a sample") {
  std::set<std::string> ids = {"implicit-group", "stray-file"};  // Tested below.
  for (const QuirkSample& sample : quirk_samples()) ids.insert(sample.id);
  for (const QuirkKind& kind : quirk_kinds()) {
    if (kind.id > QuirkId::separator_mismatch) continue;  // Those of stores and older dialects.
    CHECK_MESSAGE(ids.contains(std::string(kind.name)), std::string(kind.name));
  }
}

TEST_CASE("a fill value out of range is refused once it is needed") {
  for (const Keys& keys :
       {v2_keys({{"fill_value", "40000"}}), v3_keys({{"fill_value", "40000"}})}) {
    const Array array = open_array(store_of(keys), "", {.mode = Mode::read_write});
    CHECK_ERROR(elements_hex(array), Errc::invalid_metadata, "/fill_value: 40000 does not fit");
    const std::vector<std::int16_t> values = {1, 2};
    CHECK_ERROR(array.write({range(0, 1)}, std::span(values).first(1)), Errc::invalid_metadata,
                "does not fit");
    array.write({}, std::span(values));
    CHECK(elements_hex(array) == "01000200");
  }
}

TEST_CASE("a write keeps to the separator that the chunks have") {
  const auto store = store_of(v3_keys(
      {{"shape", "[4]"}, {"chunk_key_encoding", R"({"name": "default"})"}}, {{"c.0", "01000200"}}));
  const std::vector<std::int16_t> values = {0, 0, 3, 4};
  open_array(store, "", {.mode = Mode::read_write}).write({}, std::span(values));
  CHECK(keys_of(*store).size() == 2);
  CHECK(to_hex(keys_of(*store)["c.1"]) == "03000400");
}

TEST_CASE("chunks of both separators are found, in a store with latency too") {
  const Keys keys = v2_keys({{"shape", "[1, 3]"}, {"chunks", "[1, 1]"}},
                            {{"0.0", "0100"}, {"0/1", "0200"}, {"0.2", "0300"}});
  for (const unsigned requests : {0U, 1U, 8U}) {
    const Array array = open_array(std::make_shared<WatchedStore>(requests, store_of(keys)), "");
    CHECK(elements_hex(array) == "010002000300");
    CHECK(elements_hex(array) == "010002000300");
    CHECK(ids_of(array.quirks()) == "separator-mismatch");
  }
}

TEST_CASE("what has more than one meaning is refused by name") {
  const auto refused = [](const Keys& keys, std::string_view mention) {
    CHECK_ERROR(elements_hex(open_keys(keys)), Errc::corrupt_data, mention);
  };
  for (const char* chunk : {"", "01", "0100", "010002000300"}) {
    refused(v2_keys({}, {{"0", chunk}}), "0: ");
    refused(v3_keys({}, {{"c/0", chunk}}), "c/0: ");
  }
  refused(v3_keys({{"codecs", sharded("[1]")}}, {{"c/0", shard_hex({"0100", "02"})}}),
          "c/0: inner chunk [1]");
  // Cut along one axis only, it is neither the chunk's shape nor the cut one.
  refused(v2_keys({{"shape", "[1, 1]"}, {"chunks", "[2, 2]"}}, {{"0.0", "01000200"}}), "0.0: ");

  const std::string checked = little_endian + R"(, {"name": "crc32c"})";
  refused(v3_keys({{"codecs", "[" + checked + "]"}}, {{"c/0", "01000200 00000000"}}), "checksum");
  refused(
      v3_keys({{"codecs", sharded("[2]", checked)}}, {{"c/0", shard_hex({"0100020000000000"})}}),
      "c/0: inner chunk [0]: crc32c");
  refused(v3_keys({{"codecs", sharded("[2]", little_endian, checked)}},
                  {{"c/0", shard_hex({"01000200"}) + "00000000"}}),
          "c/0: shard index: crc32c");
  refused(v3_keys({{"codecs", sharded("[2]")}},
                  {{"c/0", "01000200 ffffffffffffffff 0400000000000000"}}),
          "the index gives 4 bytes");
}

TEST_CASE("valid forms that others misread have no quirk") {
  const std::string both_values = "01000200";
  check_valid(
      v2_keys({{"dtype", R"("<i8")"}, {"fill_value", "-9007199254740993"}, {"shape", "[1]"}}),
      "ffffffffffffdfff");
  check_valid(
      v2_keys(
          {{"shape", "[2, 2]"}, {"chunks", "[2, 2]"}, {"order", R"("F")"}, {"dtype", R"(">i2")"}},
          {{"0.0", "0001000300020004"}}),
      "0100020003000400");
  check_valid(v2_keys({{"fill_value", "null"}}), "00000000");
  check_valid(v2_keys({{"chunks", "[3]"}}, {{"0", "010002000900"}}), both_values);
  check_valid(v2_keys({{"shape", "[]"}, {"chunks", "[]"}}, {{"0", "0700"}}), "0700");
  const Members scalar = {{"shape", "[]"}, {"chunk_grid", regular_grid("[]")}};
  check_valid(v3_keys(scalar, {{"c", "0700"}}), "0700");
  check_valid(v3_keys({scalar[0], scalar[1], {"chunk_key_encoding", R"("v2")"}}, {{"0", "0700"}}),
              "0700");
  check_valid(v3_keys({{"attributes", ""},
                       {"chunk_key_encoding", R"("default")"},
                       {"data_type", R"("uint8")"},
                       {"codecs", R"(["bytes"])"},
                       {"storage_transformers", "[]"},
                       {"extra", R"({"name": "x", "must_understand": false})"}},
                      {{"c/0", "0102"}}),
              "0102");
  check_valid(
      v2_keys({{"filters", R"([{"id": "shuffle", "elementsize": 2}])"}}, {{"0", "01020000"}}),
      both_values);
  const std::string stored_frame = "02010202 04000000 04000000 14000000" + both_values;
  check_valid(v2_keys({{"compressor", R"({"id": "blosc", "shuffle": -1})"}}, {{"0", stored_frame}}),
              both_values);
  check_valid(v3_keys({{"codecs", "[" + little_endian + R"(, {"name": "blosc", "configuration":
                           {"cname": "zstd", "clevel": 1, "shuffle": "noshuffle"}}])"}},
                      {{"c/0", stored_frame}}),
              both_values);
  // Frames that state no size, with a skippable one between them.
  check_valid(v2_keys({{"compressor", R"({"id": "zstd", "level": 1})"}},
                      {{"0",
                        "28b52ffd0000 110000 0100  502a4d18 01000000 ff"
                        "28b52ffd0000 110000 0200"}}),
              both_values);
  // Inner chunks in reverse and apart.
  check_valid(
      v3_keys({{"codecs", sharded("[1]")}}, {{"c/0",
                                              "0200 eeee 0100 0400000000000000 0200000000000000"
                                              "0000000000000000 0200000000000000"}}),
      both_values);
}

TEST_CASE("a folder with no metadata on the way to an array is an empty group") {
  for (const Keys& keys : {Keys{{".zgroup", v2_group}, {"a/b/.zarray", v2_document()}},
                           Keys{{"zarr.json", v3_group}, {"a/b/zarr.json", v3_document()}}}) {
    const Group folder = open_group(store_of(keys), "").open_group("a");
    CHECK(ids_of(folder.quirks()) == "implicit-group");
    REQUIRE(folder.children().size() == 1);
    CHECK(elements_hex(folder.open_array("b")) == "00000000");
    CHECK_ERROR(open_group(store_of(keys), "a", {.strict = true}), Errc::invalid_metadata,
                "[implicit-group]");
  }
}

TEST_CASE("null in a group's metadata is taken as absent") {
  const Group v3 = open_group(
      store_of({{"zarr.json",
                 R"({"zarr_format": 3, "node_type": "group", "consolidated_metadata": null})"}}),
      "");
  CHECK(v3.children().empty());
  CHECK(ids_of(v3.quirks()) == "null-member");
  QuirkLog quirks(false, false);
  const Location v2 = locate(store_of({{".zgroup", v2_group}, {".zattrs", "null"}}), "");
  CHECK(open_node(v2, {})->attributes_text(quirks) == "{}");
  CHECK(ids_of(quirks.entries()) == "null-member");
}

std::string as_notepad_saves(const std::string& document) {
  std::string text = "\xEF\xBB\xBF";
  for (const char letter : document + "\n")
    text += letter == '\n' ? "\r\n" : std::string(1, letter);
  return text;
}

TEST_CASE("a store opens as editors and operating systems leave it") {
  for (const bool is_v2 : {true, false}) {
    const TempDir folder;
    const std::string root = folder / "donn\u00e9es \u8a9e.zarr";
    const std::string array = root + "/temp\u00e9rature";
    const std::string document = is_v2 ? "/.zarray" : "/zarr.json";
    write_file(root + (is_v2 ? "/.zgroup" : document),
               as_notepad_saves(is_v2 ? v2_group : v3_group));
    write_file(array + document, as_notepad_saves(is_v2 ? v2_document({{"fill_value", "-0"}})
                                                        : v3_document({{"fill_value", "-0"}})));
    write_file(array + (is_v2 ? "/0" : "/c/0"), from_hex("01000200"));
    for (const std::string& stray :
         {root + "/.DS_Store", root + "/._zarr.json", root + "/__MACOSX/a/._.zarray",
          root + "/notes/read me.txt", array + "/.DS_Store", array + "/._0", array + "/c/._0"}) {
      write_file(stray, from_hex("00051607"));
    }
    for (const std::string& path : {array, array + "/", array + "//", array + document}) {
      CHECK(elements_hex(open_array(path, {.strict = true})) == "01000200");
    }
    const Group group = open_group(root + "/", {.strict = true});
    REQUIRE(group.children().size() == 1);
    CHECK(ids_of(group.quirks()) == "json-byte-order-mark stray-file");
    const Array member = group.open_array(group.children()[0].name);
    int chunks = 0;
    member.list_chunks([&](const ChunkIndex&, std::uint64_t) { ++chunks; });
    CHECK(chunks == 1);
    CHECK(ids_of(member.quirks()) == "json-byte-order-mark stray-file");

    open_array(array + document, {.mode = Mode::read_write}).resize({3});
    CHECK(elements_hex(open_array(array)) == "010002000000");
  }
}

}  // namespace
}  // namespace omnizarr::testing
