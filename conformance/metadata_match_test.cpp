#include "conformance/metadata_match.hpp"

#include "conformance/catalogue/spellings.hpp"
#include "tests/support/testing.hpp"

namespace omnizarr::conformance {
namespace {

/// Where the two differ, or "".
std::string place(const Sample& requested, const Sample& written) {
  const std::string text = written.files().at(written.document_key());
  return metadata_difference(requested.document().line(), text).value_or(Difference{}).index;
}

TEST_CASE("another spelling of the requested array matches") {
  const Sample floats = Sample::v3("float32").fill("'NaN'", bits("7fc00000"));
  CHECK(place(floats, floats.restate("fill_value", "'0x7fc00000'")) == "");
  CHECK(place(floats, floats.restate("chunk_key_encoding", "'default'")) == "");
  CHECK(place(floats, floats.restate("dimension_names", "['y', 'x']")) == "");
  CHECK(place(sharded(), sharded().respell(", 'index_location': 'end'", "")) == "");
  CHECK(place(Sample::v3("uint8"), Sample::v3("uint8").codecs({codec("bytes")})) == "");
  CHECK(place(Sample::v2(), Sample::v2().keys("", ".").restate("filters", "[]")) == "");
}

TEST_CASE("another array does not match, and the place is named") {
  const Sample v2 = Sample::v2();
  CHECK(place(v2, Sample::v2(">i4")) == "/dtype");
  CHECK(place(v2, v2.keys("", "/")) == "/dimension_separator");
  CHECK(place(v2, v2.restate("fill_value", "null")) == "/fill_value");
  CHECK(place(v2, v2.compressor(v2_blosc("lz4", 1))) == "/compressor");
  const Sample wide = Sample::v3("int64").fill("9007199254740993", bits("0020000000000001"));
  CHECK(place(wide, wide.restate("fill_value", "9007199254740992")) == "/fill_value");
  CHECK(place(sharded(), sharded(sharding({2, 3}, {big()}))) ==
        "/codecs/0/configuration/codecs/0/configuration/endian");
  CHECK(place(sharded(), sharded(sharding({2, 3}, {little()}, {little()}))) ==
        "/codecs/0/configuration/index_codecs");
}

}  // namespace
}  // namespace omnizarr::conformance
