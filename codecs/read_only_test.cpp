// tests/interop checks these codecs against their writers. These tests are of damage and limits.
#include "codecs/read_only.hpp"

#include "codecs/codec_testing.hpp"
#include "core/text.hpp"

namespace omnizarr::testing {
namespace {

using Strings = std::vector<std::string>;

TEST_CASE("a read-only codec is refused in a request, and when it is asked to encode") {
  for (const char* name :
       {"base64", "numcodecs.jenkins_lookup3", "imagecodecs_zstd", "conditional"})
    CHECK_ERROR(Chain::requested(codec(name), "uint8", {1}), Errc::unsupported, "does not write");
  const Chain chain = Chain::v2(R"({"id": "base64"})", "|u1", {1});
  CHECK_ERROR(chain.encode("a"), Errc::unsupported, "base64: omnizarr reads");
  CHECK_ERROR(require_encoders(chain.codecs(), {}), Errc::unsupported, "base64");
}

TEST_CASE("base64 decodes any length, and nothing but its alphabet") {
  std::mt19937_64 random(18);
  for (std::int64_t size = 1; size < 8; ++size) {
    const Chain chain = Chain::v2(R"({"id": "base64"})", "|u1", {size});
    const std::string data = random_bytes(random, static_cast<std::size_t>(size));
    CHECK(chain.decode(encode_base64(data)) == data);
    chain.check_refuses_other_lengths(encode_base64(data));
  }
  CHECK_ERROR(Chain::v2(R"({"id": "base64"})", "|u1", {3}).decode("ab*d"), Errc::corrupt_data,
              "not Base64");
}

TEST_CASE("jenkins_lookup3 gives the hashes of lookup3.c's own test") {
  const std::string text = "Four score and seven years ago";
  const Chain chain = Chain::v2(R"({"id": "jenkins_lookup3", "prefix": null})", "|u1", {30});
  CHECK(chain.decode(text + from_hex("51057717")) == text);
  chain.check_survives_damage(text + from_hex("51057717"), true);
  CHECK(Chain::v2(R"({"id": "jenkins_lookup3", "initval": 1})", "|u1", {30})
            .decode(text + from_hex("618162cd")) == text);
}

TEST_CASE("the framings of imagecodecs refuse damage, and more data than the chunk has") {
  const std::string data = "abcdabcdabcdabcdabcd";
  for (const auto& [settings, hex] : std::vector<std::pair<std::string, std::string>>{
           {R"("id": "imagecodecs_deflate", "raw": true)", "4b4c4a4e4944c300"},
           {R"("id": "imagecodecs_lz4")", "47616263640400506461626364"},
           {R"("id": "imagecodecs_lz4f")",
            "04224d18 6840 1400000000000000 a3 0d000000 47616263640400506461626364 00000000"}}) {
    CAPTURE(settings);
    const Chain chain = Chain::v2("{" + settings + "}", "|u1", {20});
    CHECK(chain.decode(from_hex(hex)) == data);
    chain.check_refuses_other_lengths(from_hex(hex));
    chain.check_survives_damage(from_hex(hex), false);
    CHECK_ERROR(Chain::v2("{" + settings + "}", "|u1", {19}).decode(from_hex(hex)),
                Errc::corrupt_data, "19");
  }
}

TEST_CASE("json2 checks the shape, and tells an unset element from a number") {
  const Chain chain = Chain::v3(codec("numcodecs.json2"), "string", {2, 1}, R"("")");
  CHECK(chain.decode_texts(R"([["a"],[0],"|O",[2,1]])") == Strings{"a", ""});
  CHECK_FALSE(chain.has_quirks());
  CHECK(chain.decode_texts(R"([[1],[0],"|O",[2,1]])") == Strings{"1", "0"});
  CHECK(chain.decode_texts(R"([[[NaN]],[null],"|O",[2,1]])") == Strings{"[NaN]", "null"});
  CHECK(chain.has_quirks());
  for (const char* damaged : {R"([["a","b"],"|O",[1,2]])", R"([["a"],"b","|O",[2,1]])",
                              R"([["a"],["b"],"|O",[2,1])", R"([["a"],["b"]])", "{}"})
    CHECK_ERROR(chain.decode_texts(damaged), Errc::corrupt_data, "json2");

  const Chain numbers = Chain::v2(R"({"id": "json2"})", ">i2", {2});
  CHECK(numbers.decode(R"([1,-2,">i2",[2]])") == elements<std::int16_t>({1, -2}));
  CHECK_ERROR(numbers.decode(R"([1,40000,">i2",[2]])"), Errc::corrupt_data, "element 1");
  CHECK_ERROR(numbers.decode(R"([1,2,"<i4",[2]])"), Errc::corrupt_data, "<i4");
}

TEST_CASE("msgpack2 refuses deep nesting, binary values and lengths that it only claims") {
  const Chain chain = Chain::v3(codec("numcodecs.msgpack2"), "string", {1}, R"("")");
  CHECK(chain.decode_texts(from_hex("93 a161 a27c4f 9101")) == Strings{"a"});
  CHECK_ERROR(chain.decode_texts(std::string(100000, '\x91')), Errc::limit_exceeded, "nest");
  CHECK_ERROR(chain.decode_texts(from_hex("93 c40161 a27c4f 9101")), Errc::unsupported, "binary");
  CHECK_ERROR(chain.decode_texts(from_hex("93 a1ff a27c4f 9101")), Errc::corrupt_data, "UTF-8");
  CHECK_ERROR(chain.decode_texts(from_hex("dd ffffffff")), Errc::corrupt_data, "MessagePack");
}

TEST_CASE("vlen-array gives whole items, in native order") {
  const Chain chain = Chain::v3(codec("numcodecs.vlen-array", R"("dtype": ">u2")"), "bytes", {2});
  CHECK(chain.decode_texts(from_hex("02000000 04000000 01020304 00000000")) ==
        Strings{"\x02\x01\x04\x03", ""});
  CHECK_ERROR(chain.decode_texts(from_hex("02000000 01000000 01 00000000")), Errc::corrupt_data,
              "uint16");
}

TEST_CASE("conditional takes the shuffle of its spec's examples, and a nested conditional") {
  const std::string shuffle =
      codec("conditional", R"("codecs": [)" + codec("shuffle", R"("element_size": 2)") + "]");
  const Chain chain = Chain::v3(
      little + ", " + codec("conditional", R"("codecs": [)" + shuffle + "]"), "uint16", {2});
  CHECK(to_hex(chain.decode(from_hex("00 01020304"))) == "01020304");
  CHECK(to_hex(chain.decode(from_hex("0100 01020304"))) == "01020304");
  CHECK(to_hex(chain.decode(from_hex("0101 01030204"))) == "01020304");
}

TEST_CASE("n5_default does not allocate what a header claims") {
  const Chain chain =
      Chain::v3(codec("n5_default", R"("codecs": [)" + codec("transpose", R"("order": [0])") +
                                        ", " + codec("bytes") + ", " + codec("zstd") + "]"),
                "uint8", {2}, "0");
  CHECK_ERROR(chain.decode(from_hex("0000 0001 ffffffff 00")), Errc::corrupt_data, "4294967295");
  CHECK_ERROR(chain.decode(from_hex("0001 0001 00000002 00000002 00")), Errc::corrupt_data, "mode");
}

}  // namespace
}  // namespace omnizarr::testing
