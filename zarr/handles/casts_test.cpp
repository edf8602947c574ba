// Casts of strings, and fields of records, through the public API.
#include <algorithm>
#include <string>
#include <vector>

#include "core/bytes.hpp"
#include "omnizarr/omnizarr.hpp"
#include "tests/support/testing.hpp"

namespace omnizarr {
namespace {

Array new_text_array(const char* type) {
  return create_array(memory_store(), "",
                      {.shape = {3}, .data_type = DataType::parse(type), .chunks = {2}});
}

TEST_CASE("fixed strings are read and written as std::string, and are never cut") {
  using namespace std::string_literals;
  const ReadOptions reading{.cast = Cast::exact};
  const auto write = [](const Array& array, std::vector<std::string> texts) {
    array.write({}, std::span(texts), {.cast = Cast::nearest});
  };
  const Array wide = new_text_array("U3");
  const std::vector<std::string> texts{"", "a\0b"s, "\u00e9\u8a9e\U0001f600"};
  write(wide, texts);
  CHECK(std::ranges::equal(wide.read<std::string>({}, reading), texts));
  std::u32string codes(3, U'x');
  wide.read_into({2}, {codes.data(), wide.data_type(), {}});
  CHECK(codes == U"\u00e9\u8a9e\U0001f600");
  CHECK_ERROR(wide.read<std::string>(), Errc::invalid_argument, "ask for a cast");
  CHECK_ERROR(write(wide, {"x", "y", "four"}), Errc::out_of_range, "it has 4 characters");
  CHECK_ERROR(write(wide, {"x", "y", "\xff"}), Errc::out_of_range, "not UTF-8");
  CHECK_ERROR(write(wide, {"x", "y", "z\0"s}), Errc::out_of_range, "ends in a zero");
  CHECK(std::ranges::equal(wide.read<std::string>({}, reading), texts));

  const Array variable = new_text_array("string");
  variable.write({}, {U"ab\0c\0\0def", wide.data_type(), {3}}, {.cast = Cast::exact});
  CHECK(variable.read<std::string>()[1] == "c");
  std::string padded(12, 'x');
  variable.read_into({}, {padded.data(), DataType::parse("S4"), {3}}, reading);
  CHECK(padded == "ab\0\0c\0\0\0def\0"s);

  codes[0] = 0xD800;
  wide.write({0}, {codes.data(), wide.data_type(), {}});
  CHECK_ERROR(wide.read<std::string>({}, reading), Errc::out_of_range, "U+D800");

  const Array narrow = new_text_array("S2");
  write(narrow, {"\xff\xfe", "a", ""});
  CHECK(narrow.read<std::string>({}, reading)[0] == "\xff\xfe");
  CHECK_ERROR(write(narrow, {"", "", "\u8a9e"}), Errc::out_of_range,
              "does not fit S2: it has 3 bytes");
}

TEST_CASE("one field of a record is read on every path through the reader") {
  const auto type =
      DataType::parse(R"([["id", "<i4"], ["at", [["tag", "U1"], ["xy", "<f4", [2]]], [3]]])");
  // Word k of record i holds 100 * i + k. The last row of chunks stays absent.
  constexpr std::size_t words = 10;
  std::vector<std::byte> records(words * 4 * 6 * 4);
  for (std::size_t at = 0; at < records.size() / 4; ++at) {
    const auto value = static_cast<std::int32_t>(at / words * 100 + at % words);
    const bool is_float = at % words != 0 && at % words % 3 != 1;
    is_float ? store_le(&records[4 * at], static_cast<float>(value))
             : store_le(&records[4 * at], value);
  }
  const std::vector<ArrayOptions> layouts{{.codecs = {"none"}},
                                          {.codecs = {"transpose", "bytes:endian=big"}},
                                          {.codecs = {"transpose", "zstd"}},
                                          {.context = Context({.cache_bytes = 1 << 20})}};
  for (ArrayOptions options : layouts) {
    options.shape = {6, 6};
    options.chunks = {2, 3};
    options.data_type = type;
    options.format = Format::v2;
    const Array array = create_array(memory_store(), "", options);
    array.write({range(0, 4)}, {records.data(), type, {4, 6}});

    const auto ids = array.read<std::int32_t>({}, {.field = {"id"}});
    CHECK(ids(3, 4) == 2200);
    CHECK(ids(5, 5) == 0);
    const ReadOptions xy{.cast = Cast::exact, .field = {"at", "xy"}};
    const auto points = array.read<double>({1, range({}, {}, -1)}, xy);
    REQUIRE(points.shape() == Shape{6, 3, 2});
    CHECK(points(0, 0, 0) == 1102);
    CHECK(points(5, 2, 1) == 609);
    std::vector<float> transposed(6);
    array.read_into({0, 1}, {transposed.data(), DataType::of<float>(), {3, 2}, {4, 12}}, xy);
    CHECK(transposed == std::vector<float>{102, 105, 108, 103, 106, 109});
    array.read_into({0, 1}, std::span(transposed), xy);
    CHECK(transposed == std::vector<float>{102, 103, 105, 106, 108, 109});
    const auto tags =
        read_many<std::string>({array}, {0, 1}, {.cast = Cast::exact, .field = {"at", "tag"}});
    CHECK(std::ranges::equal(tags.at(0).values, std::vector<std::string>{"e", "h", "k"}));

    CHECK_ERROR(array.read<float>({}, {.field = {"at", "z"}}), Errc::invalid_argument,
                "has no field \"z\"");
    CHECK_ERROR(array.read<float>({}, {.field = {"id"}}), Errc::invalid_argument, "ask for a cast");
    CHECK_ERROR(array.read_into({0}, {transposed.data(), DataType::of<float>(), {6}}, xy),
                Errc::invalid_argument, "the selected field has [6, 3, 2]");
  }
}

TEST_CASE("a bool field that is neither 0 nor 1 is refused, whatever it is cast to") {
  const auto type = DataType::parse(R"([["ok", "|b1"]])");
  const std::vector<std::uint8_t> records{1, 2};
  const Array array = create_array(memory_store(), "", {.shape = {2}, .data_type = type});
  array.write({}, {records.data(), type, {2}});
  const ReadOptions ok{.cast = Cast::exact, .field = {"ok"}};
  CHECK(array.read<float>({range(0, 1)}, ok)(0) == 1);
  CHECK_ERROR(array.read<float>({}, ok), Errc::out_of_range, "bool");
}

TEST_CASE("one field of a record is read from a shard") {
  const auto type = DataType::parse(R"([["id", "<i4"], ["depth", "<i4"]])");
  const std::vector<std::int32_t> records{1, 10, 2, 20, 3, 30};
  const Array array = create_array(memory_store(), "",
                                   {.shape = {6}, .data_type = type, .chunks = {2}, .shards = {6}});
  array.write({range(0, 3)}, {records.data(), type, {3}});
  CHECK(std::ranges::equal(array.read<std::int32_t>({range(1, 5)}, {.field = {"depth"}}),
                           std::vector{20, 30, 0, 0}));
}

}  // namespace
}  // namespace omnizarr
