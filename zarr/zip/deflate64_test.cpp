#include "zarr/zip/deflate64.hpp"

#include <zlib.h>

#include <random>
#include <span>
#include <string>
#include <string_view>

#include "core/bytes.hpp"
#include "tests/support/testing.hpp"

namespace omnizarr {
namespace {

std::string inflated64(std::string_view stream, std::size_t size) {
  std::string out(size, '\0');
  inflate64(as_bytes(stream), std::as_writable_bytes(std::span(out)));
  return out;
}

/// Deflate is valid Deflate64 as long as it has no match of 258 bytes.
std::string deflated_by_zlib(std::string text, int level, int strategy) {
  z_stream stream{};
  REQUIRE(deflateInit2(&stream, level, Z_DEFLATED, -15, 3, strategy) == Z_OK);
  std::string out(2 * text.size() + 100, '\0');
  stream.next_in = reinterpret_cast<Bytef*>(text.data());
  stream.avail_in = static_cast<uInt>(text.size());
  stream.next_out = reinterpret_cast<Bytef*>(out.data());
  stream.avail_out = static_cast<uInt>(out.size());
  CHECK(deflate(&stream, Z_FINISH) == Z_STREAM_END);
  out.resize(stream.total_out);
  deflateEnd(&stream);
  return out;
}

TEST_CASE("deflate64 decodes each kind of block that zlib writes, and survives damage") {
  std::mt19937_64 random(64);
  for (int round = 0; round < 60; ++round) {
    std::string text(testing::pick(random, 0, 3000), '\0');
    for (char& byte : text) byte = static_cast<char>(random() % (2 + random() % (1 + 4 * round)));
    const int strategy = round % 3 == 0 ? Z_FIXED : Z_DEFAULT_STRATEGY;
    std::string stream = deflated_by_zlib(text, round % 10, strategy);
    REQUIRE(inflated64(stream, text.size()) == text);
    CHECK_ERROR(inflated64(stream, text.size() + 1), Errc::corrupt_data, "expected");
    CHECK_ERROR(inflated64(stream.substr(0, stream.size() - 1), text.size()), Errc::corrupt_data,
                "Deflate64");
    for (int damage = 0; damage < 5; ++damage) {
      stream[random() % stream.size() % 40] = static_cast<char>(random());
      try {
        inflated64(stream, text.size());
      } catch (const Error& error) {
        CHECK(error.code() == Errc::corrupt_data);
      }
    }
  }
}

TEST_CASE("deflate64 has matches of 65,538 bytes, and distances of 65,536") {
  // A fixed block: "ab", the longest match at distance 2, and 3 bytes at the greatest distance.
  const std::string stream = testing::from_hex("4b4c1afdff87c0ffff0300");
  std::string expected;
  for (int i = 0; i < 65543; ++i) expected += "ab"[i % 2];
  CHECK(inflated64(stream, expected.size()) == expected);
  CHECK_ERROR(inflated64(stream, 100), Errc::corrupt_data, "more than the 100 bytes");
}

}  // namespace
}  // namespace omnizarr
