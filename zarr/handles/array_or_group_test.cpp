#include <cmath>
#include <nlohmann/json.hpp>

#include "omnizarr/omnizarr.hpp"
#include "tests/support/testing.hpp"

namespace omnizarr {
namespace {

/// 2^100 + 1 and 2^100 + 2 round to the same double.
constexpr std::string_view python_attributes =
    R"({"_FillValue": NaN, "range": [-Infinity, Infinity], "z": {"b": [], "a": 1e3}, )"
    R"("ids": {"all": [ 1267650600228229401496703205377 , 1267650600228229401496703205378 ]}})";

bool has_text(const std::string& text, std::string_view part) {
  return text.find(part) != std::string::npos;
}

std::string v3_array_document(std::string_view shape, std::string_view grid,
                              std::string_view codec = "bytes") {
  return R"({"zarr_format": 3, "node_type": "array", "data_type": "uint8", "fill_value": 0,
             "chunk_key_encoding": {"name": "default"}, "shape": )" +
         std::string(shape) + R"(, "chunk_grid": )" + std::string(grid) +
         R"(, "codecs": [{"name": ")" + std::string(codec) + R"("}]})";
}

template <class Handle>
void check_attribute_round_trip(const Handle& handle) {
  handle.update_attributes_text(python_attributes);
  const std::string stored = handle.attributes_text();
  CHECK(has_text(stored, R"("_FillValue": NaN)"));
  CHECK(has_text(stored, "[ 1267650600228229401496703205377 , 1267650600228229401496703205378 ]"));

  nlohmann::json attributes = handle.attributes();
  CHECK(std::isnan(attributes["_FillValue"].get<double>()));
  handle.update_attributes(attributes);
  CHECK(handle.attributes_text() == stored);

  attributes["ids"]["all"].push_back(7);
  attributes["range"][1] = 5;
  attributes["z"]["b"].push_back("x");
  handle.update_attributes(attributes);
  const std::string changed = handle.attributes_text();
  CHECK(has_text(changed, "[1267650600228229401496703205377, 1267650600228229401496703205378, 7]"));
  CHECK(has_text(changed, "[-Infinity, 5]"));
  CHECK(has_text(changed, R"({"a": 1e3, "b": ["x"]})"));

  attributes["range"][1] = NAN;
  CHECK_ERROR(handle.update_attributes(attributes), Errc::invalid_argument,
              "/range/1: JSON has no NaN");
  CHECK(handle.attributes_text() == changed);
}

TEST_CASE("attributes keep NaN and large integers through a round trip") {
  for (const Format format : {Format::v2, Format::v3}) {
    const Group group = create_group(memory_store(), "", {.format = format});
    check_attribute_round_trip(group);
    check_attribute_round_trip(group.create_array("a", {.shape = {2}}));
  }
}

TEST_CASE("attributes as text are checked, and stored in ASCII") {
  const Group group = create_group(memory_store(), "g");
  group.update_attributes_text("\xEF\xBB\xBF {\"unit\": \"\xC2\xB5m\", \"old\": 1}");
  group.update_attributes_text("{}", {"old"});
  const std::string stored = group.attributes_text();
  CHECK(nlohmann::json::parse(stored).size() == 1);
  CHECK(has_text(stored, R"("unit": "\u00b5m")"));
  for (const std::string_view text :
       {"", "{", R"({"a": 1} x)", R"({"a": nan})", "{\"a\": \"\xFF\"}"})
    CHECK_ERROR(group.update_attributes_text(text), Errc::invalid_argument, "JSON");
  CHECK_ERROR(group.update_attributes_text("[1]"), Errc::invalid_argument, "a JSON object");
  const std::string deep = "{\"a\": " + std::string(253, '[') + std::string(253, ']') + "}";
  CHECK_ERROR(group.update_attributes_text(deep), Errc::invalid_argument, "nests too deeply");
  CHECK(group.attributes_text() == stored);
}

TEST_CASE("open gives a node of either kind") {
  const auto store = memory_store();
  create_array(store, "g/a", {.shape = {3}, .format = Format::v2});
  const ArrayOrGroup group = open(store, "g");
  CHECK(!group.is_array());
  CHECK(group.format() == Format::v2);
  CHECK_ERROR(group.array(), Errc::invalid_argument, "found a group");
  const ArrayOrGroup array = group.group().open("a");
  CHECK(array.array().shape() == Shape{3});
  CHECK(ArrayOrGroup(array.array()).path() == array.path());
  CHECK_ERROR(array.group(), Errc::invalid_argument, "found an array");
  CHECK_ERROR(array.update_attributes_text("{}"), Errc::read_only, "reading only");
  CHECK_ERROR(open(store, "g/b"), Errc::not_found, "no such array or group");
  CHECK_ERROR(group.group().open("b"), Errc::not_found, "no such array or group");

  const ArrayOrGroup writable = open(store, "g/a", {.mode = Mode::read_write});
  open_group(store, "g", {.mode = Mode::read_write}).erase("a");
  CHECK_ERROR(writable.update_attributes_text("{}"), Errc::not_found, "the array has been erased");
}

TEST_CASE("open reaches the attributes of an array whose codec is unknown") {
  const testing::TempDir dir;
  testing::write_file(
      dir / "a/zarr.json",
      v3_array_document("[4]", R"({"name": "regular", "configuration": {"chunk_shape": [2]}})",
                        "secret"));
  const ArrayOrGroup node = open(dir / "a", {.mode = Mode::read_write});
  CHECK_ERROR(node.array(), Errc::unsupported, "secret");
  node.update_attributes_text(R"({"x": 1})");
  CHECK(nlohmann::json::parse(open(dir / "a").attributes_text())["x"] == 1);
}

TEST_CASE("flush finishes the zip file of an open node") {
  const testing::TempDir dir;
  const ArrayOrGroup node = create_group(dir / "a.zip");
  CHECK(!testing::file_exists(dir / "a.zip"));
  node.flush();
  CHECK(testing::file_exists(dir / "a.zip"));
}

TEST_CASE("chunk lengths come as runs that cover the array") {
  using Runs = std::vector<ChunkRun>;
  const Array uneven = create_array(
      memory_store(), "",
      {.metadata = v3_array_document("[9000000011, 7]", R"({"name": "rectilinear", "configuration":
          {"kind": "inline", "chunk_shapes": [[5, 5, [3, 3000000000], 4], [2, [3, 4], 9]]}})")});
  CHECK(uneven.chunk_lengths(0) == Runs{{5, 2}, {3, 3000000000}, {4, 1}});
  CHECK(uneven.chunk_lengths(1) == Runs{{2, 1}, {3, 2}});
  CHECK_ERROR(uneven.chunk_lengths(2), Errc::invalid_argument, "no axis 2");

  const Array sharded =
      create_array(memory_store(), "", {.shape = {9, 0}, .chunks = {2, 2}, .shards = {4, 2}});
  CHECK(sharded.chunk_lengths(0) == Runs{{4, 3}});
  CHECK(sharded.chunk_lengths(1).empty());
}

}  // namespace
}  // namespace omnizarr
