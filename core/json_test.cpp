#include "core/json_cursor.hpp"
#include "core/json_text.hpp"
#include "tests/support/testing.hpp"

namespace omnizarr {
namespace {

TEST_CASE("bare NaN and infinities are floats, and strings and nulls are left alone") {
  CHECK(JsonCursor::parse(R"([null, NaN, "NaN \" null", -Infinity, null, Infinity])").text() ==
        R"([null,NaN,"NaN \" null",-Infinity,null,Infinity])");
}

TEST_CASE("a document that is not JSON, or nests too deeply, is refused with its key") {
  CHECK_ERROR(JsonCursor::parse(R"({"a": )", "x/zarr.json"), Errc::invalid_metadata,
              "x/zarr.json: not valid JSON");
  CHECK_ERROR(JsonCursor::parse(std::string("{}\0{", 4)), Errc::invalid_metadata, "zero");
  CHECK_ERROR(JsonCursor::parse(" <!DOCTYPE html>"), Errc::invalid_metadata, "HTML");
  CHECK(JsonCursor::parse(std::string(256, '[') + std::string(256, ']')).is_list());
  CHECK_ERROR(JsonCursor::parse(std::string(100000, '[')), Errc::limit_exceeded, "256");
}

TEST_CASE("a cursor names the member at fault") {
  const JsonCursor document = JsonCursor::parse(R"({"a/b": [1, 18446744073709551615]})", "key");
  CHECK_ERROR(document["a/b"].dims(0), Errc::invalid_metadata,
              "key: /a~1b/1: found 18446744073709551615");
  CHECK_ERROR(document["c"].string(), Errc::invalid_metadata,
              "/c: found nothing, expected a string");
}

TEST_CASE("editing an object keeps the text of its other members") {
  ObjectText object(
      R"({"big": 123456789012345678901234567890, "x": {"}": [1.50, NaN]}, "\u0061": 1})");
  object.set("a", "2").set("new", "3").remove("absent");
  CHECK(object.line() ==
        R"({"big": 123456789012345678901234567890, "x": {"}": [1.50, NaN]}, "a": 2, "new": 3})");
  CHECK(escape_non_ascii("\"\u00b5m \U0001F600\"") == R"("\u00b5m \ud83d\ude00")");
}

}  // namespace
}  // namespace omnizarr
