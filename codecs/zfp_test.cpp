#include <cmath>

#include "codecs/codec_testing.hpp"
#include "core/bytes.hpp"

namespace omnizarr::testing {
namespace {

Chain zfp(std::string_view settings, std::string_view type, const Dims& shape) {
  return Chain::v3(codec("zfp", settings), type, shape);
}

const std::string reversible = R"("mode": "reversible")";

#ifndef OMNIZARR_HAS_ZFP

TEST_CASE("zfp: a build without it says how to get it") {
  CHECK_ERROR(zfp(reversible, "float32", {4}), Errc::unsupported, "libzfp-dev");
  CHECK_ERROR(Chain::v2(R"({"id": "zfpy"})", "<f4", {4}), Errc::unsupported, "libzfp-dev");
}

#else

std::string ramp(std::int64_t count) {
  std::string values;
  for (std::int64_t i = 0; i < count; ++i) values += elements({std::sqrt(static_cast<float>(i))});
  return values;
}

float largest_error(const std::string& first, const std::string& second) {
  float largest = 0;
  for (std::size_t at = 0; at < first.size(); at += sizeof(float)) {
    largest = std::max(largest, std::fabs(load_le<float>(as_bytes(first).data() + at) -
                                          load_le<float>(as_bytes(second).data() + at)));
  }
  return largest;
}

TEST_CASE("zfp: the reversible mode loses nothing, at any rank") {
  std::mt19937_64 random(4);
  for (const Dims& shape : {Dims(), Dims{7}, Dims{5, 6}, Dims{2, 5, 3}, Dims{2, 3, 5, 2}}) {
    for (const char* type : {"int8", "uint16", "int32", "int64", "float32", "float64", "m8[s]"}) {
      CAPTURE(std::string(type));
      const std::string data = random_bytes(
          random, static_cast<std::size_t>(product(shape, DataType::parse(type).size())));
      zfp(reversible, type, shape).check_round_trip(data, data);
    }
  }
  zfp(reversible, "float16", {2}).check_round_trip("\x01\x3c\xff\xfb", "\x01\x3c\xff\xfb");
  CHECK(zfp(reversible, "uint8", {1}).encode("\x81") ==
        zfp(reversible, "int32", {1}).encode(elements({1 << 23})));
  CHECK_ERROR(zfp(reversible, "uint32", {1}).encode("\xff\xff\xff\xff"), Errc::out_of_range,
              "int32");
  CHECK_ERROR(zfp(reversible, "float32", Dims(5, 2)), Errc::invalid_metadata, "5 axes");
}

TEST_CASE("zfp: the lossy modes") {
  const std::string data = ramp(64);
  for (const char* settings :
       {R"("mode": "fixed_accuracy", "tolerance": 0.01)", R"("mode": "fixed_rate", "rate": 16)",
        R"("mode": "fixed_precision", "precision": 16)",
        R"("mode": "expert", "minbits": 1, "maxbits": 4000, "maxprec": 16, "minexp": -20)"}) {
    CAPTURE(std::string(settings));
    const Chain chain = zfp(settings, "float32", {8, 8});
    const std::string stored = chain.encode(data);
    CHECK(stored.size() <= data.size() / 2);
    CHECK(largest_error(chain.decode(stored), data) <= 0.01F);
    chain.check_survives_damage(stored, false);
    CHECK_ERROR(chain.decode(stored.substr(0, stored.size() - 8)), Errc::corrupt_data, "");
    CHECK_ERROR(chain.decode(stored + std::string(8, 'x')), Errc::corrupt_data, "");
    CHECK_ERROR(chain.encode(elements({NAN}) + data.substr(4)), Errc::out_of_range, "reversible");
  }
  CHECK_ERROR(zfp(R"("mode": "fixed_rate", "rate": 1e9)", "float32", {4}), Errc::invalid_metadata,
              "range");
}

TEST_CASE("zfp: a rate that was worked out for three axes") {
  const std::string stored =
      zfp(R"("mode": "fixed_rate", "rate": 32)", "float32", {8, 8}).encode(ramp(64));
  const Chain chain = zfp(R"("mode": "fixed_rate", "rate": 8)", "float32", {8, 8});
  CHECK(largest_error(chain.decode(stored), ramp(64)) < 1e-5F);
}

TEST_CASE("zfpy: the header states the type and the shape, and is checked") {
  const std::string settings = R"("mode": 4, "tolerance": 0.01, "rate": -1, "precision": -1)";
  const std::string in_v2 = R"({"id": "zfpy", )" + settings + "}";
  const Chain chain = Chain::v2(in_v2, "<f4", {3, 5});
  const std::string stored = chain.encode(ramp(15));
  // "zfp", version 5; float, two axes, and 5 - 1 and 3 - 1 in 24 bits each.
  CHECK(to_hex(stored.substr(0, 10)) == "7a667005460000200000");
  CHECK(largest_error(chain.decode(stored), ramp(15)) <= 0.01F);
  CHECK(Chain::v3(codec("numcodecs.zfpy", settings), "float32", {3, 5}).encode(ramp(15)) == stored);
  chain.check_survives_damage(stored, false);
  CHECK_ERROR(chain.decode(stored.substr(0, 3)), Errc::corrupt_data, "header");
  CHECK_ERROR(Chain::v2(in_v2, "<i4", {3, 5}).decode(stored), Errc::corrupt_data, "int32");
  CHECK_ERROR(Chain::v2(in_v2, "<f4", {4, 5}).decode(stored), Errc::corrupt_data, "80");
  CHECK_ERROR(Chain::v2(in_v2, "<u2", {4}), Errc::unsupported, "uint16");
}

#endif

}  // namespace
}  // namespace omnizarr::testing
