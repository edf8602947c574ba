#include "core/fill.hpp"

#include "tests/support/testing.hpp"

namespace omnizarr::testing {
namespace {

/// In strict mode, so that only what the spec allows is taken.
std::string fill_hex(const char* type, const std::string& text, bool v2, bool strict = true) {
  QuirkLog quirks(strict, !v2);
  const JsonCursor value = JsonCursor::parse(text, "doc", &quirks);
  return to_hex(parse_fill(value, DataType::parse(type), {.v2 = v2, .literal = text}).bytes());
}

struct Spelling {
  const char* type;
  const char* text;
  const char* hex;
};

constexpr const char* record = R"([["a", "<i2"], ["b", "<f4"]])";

TEST_CASE("the fill values that v2 and v3 spell alike") {
  const std::vector<Spelling> spellings = {
      {"bool", "true", "01"},
      {"bool", "false", "00"},
      {"int8", "-128", "80"},
      {"uint8", "255", "ff"},
      {"int32", "-2", "feffffff"},
      {"int64", "-9223372036854775808", "0000000000000080"},
      {"int64", "9223372036854775807", "ffffffffffffff7f"},
      {"uint64", "18446744073709551614", "feffffffffffffff"},
      {"float16", "65504", "ff7b"},
      {"float16", "2049", "0068"},  // A tie goes to the even neighbour: down here,
      {"float16", "2051", "0268"},  // and up here.
      {"float16", "6e-8", "0100"},
      {"float16", R"("NaN")", "007e"},
      {"float32", "0.1", "cdcccc3d"},
      {"float32", "-0.0", "00000080"},
      {"float32", "-0", "00000080"},
      {"float32", "3.4028235e38", "ffff7f7f"},
      {"float32", "1e-60", "00000000"},
      {"float32", R"("NaN")", "0000c07f"},
      {"float32", R"("Infinity")", "0000807f"},
      {"float64", R"("-Infinity")", "000000000000f0ff"},
      {"float64", "5e-324", "0100000000000000"},
      {"float64", "18446744073709551616", "000000000000f043"},
      {"complex64", "[1, 2]", "0000803f00000040"},
      {"complex64", R"(["-Infinity", "NaN"])", "000080ff0000c07f"},
      {"complex128", "[-0.0, 0.5]", "0000000000000080000000000000e03f"},
      {"M8[ns]", "-9223372036854775808", "0000000000000080"},
      {"m8[s]", R"("NaT")", "0000000000000080"},
      {"string", R"("\u00e9")", "c3a9"},
      {"string", R"("NaN")", "4e614e"},
      {"U2", R"("\ud83d\ude00")", "00f6010000000000"},
      {"S3", R"("YQ==")", "610000"},
      {"S3", R"("")", "000000"},
      {"bytes", R"("AAE=")", "0001"},
      {record, R"("AQAAAIA/")", "01000000803f"},
  };
  for (const Spelling& spelling : spellings) {
    INFO(std::string(spelling.type), " ", std::string(spelling.text));
    CHECK(fill_hex(spelling.type, spelling.text, true) == spelling.hex);
    CHECK(fill_hex(spelling.type, spelling.text, false) == spelling.hex);
  }
}

TEST_CASE("the fill values that only v3 spells") {
  const std::vector<Spelling> spellings = {
      {"float16", R"("0x7e01")", "017e"},
      {"float32", R"("0x7F800001")", "0100807f"},  // A signalling NaN keeps its bits.
      {"float64", R"("0xfff8000000000001")", "010000000000f8ff"},
      {"complex64", R"(["0x7fc00001", 1])", "0100c07f0000803f"},
      {"bfloat16", "1.5", "c03f"},
      {"float8_e5m2", R"("Infinity")", "7c"},
      {"uint4", "15", "0f"},
      {"r8", "[7]", "07"},
      {"r24", "[1, 2, 255]", "0102ff"},
      {"bytes", "[]", ""},
      {"bytes", "[0, 1]", "0001"},
      {record, R"({"b": "NaN", "a": -1})", "ffff0000c07f"},
  };
  for (const Spelling& spelling : spellings) {
    INFO(std::string(spelling.type), " ", std::string(spelling.text));
    CHECK(fill_hex(spelling.type, spelling.text, false) == spelling.hex);
  }
}

TEST_CASE("a fill value is never wrapped, clamped or cut") {
  const std::vector<std::pair<const char*, const char*>> values = {
      {"uint8", "256"},
      {"uint8", "-1"},
      {"int8", "1.5"},
      {"int32", R"("Infinity")"},
      {"int64", "9223372036854775808"},
      {"int64", "-9223372036854775809"},
      {"int64", "1.0000000000000000001"},
      {"uint64", "18446744073709551616"},
      {"uint64", "1.8446744073709552e+19"},
      {"bool", "2"},
      {"float16", "65520"},
      {"float32", "1e39"},
      {"U1", R"("ab")"},
      {"S1", R"("YWI=")"},
      {"string", "1"},
      {"r16", R"("AQ==")"},
  };
  for (const auto& value : values) {
    INFO(std::string(value.first), " ", std::string(value.second));
    for (const bool v2 : {true, false}) {
      CHECK_ERROR(fill_hex(value.first, value.second, v2, false), Errc::invalid_metadata,
                  "does not fit");
    }
  }
}

TEST_CASE("a fill value of the wrong sort is refused") {
  const std::vector<std::pair<const char*, const char*>> values = {
      {"int8", R"("")"},
      {"int8", "{}"},
      {"int8", "[]"},
      {"bool", R"("yes")"},
      {"float32", R"("0x7fc0")"},
      {"float32", R"("0x7fc0000g")"},
      {"float32", "true"},
      {"complex64", "[1, 2, 3]"},
      {"r16", "[1, 256]"},
      {"S3", R"("not base64!")"},
      {"string", "false"},
      {record, R"({"a": 1})"},
  };
  for (const auto& value : values) {
    INFO(std::string(value.first), " ", std::string(value.second));
    CHECK_ERROR(fill_hex(value.first, value.second, false, false), Errc::invalid_metadata,
                "expected");
  }
}

TEST_CASE("any element reads back from the text that is written for it") {
  std::mt19937_64 random(3);
  for (const char* name : {"int64", "uint64", "float16", "float32", "float64", "bfloat16",
                           "complex64", "M8[s]", "S5", "r24", record}) {
    const DataType type = DataType::parse(name);
    for (int round = 0; round < 300; ++round) {
      std::string bytes(type.size(), '\0');
      for (char& byte : bytes) byte = static_cast<char>(pick(random, 0, 255));
      const std::string text = fill_text(bytes, type, {});
      INFO(std::string(name), " ", text);
      REQUIRE(fill_hex(name, text, false) == to_hex(bytes));
    }
  }
  CHECK_ERROR(fill_text(from_hex("0100c07f"), DataType::of<float>(), {.v2 = true}),
              Errc::unsupported, "0x7fc00001");
}

}  // namespace
}  // namespace omnizarr::testing
