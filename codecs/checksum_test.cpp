#include "codecs/codec_testing.hpp"

namespace omnizarr::testing {
namespace {

Chain checksum(const std::string& id, std::int64_t size, const std::string& more = "") {
  return Chain::v2(R"({"id": ")" + id + '"' + more + "}", "|u1", {size});
}

TEST_CASE("checksums: the published check values, at the default end") {
  const std::string digits = "313233343536373839";
  checksum("crc32c", 9).check_stores("123456789", digits + "839206e3");
  checksum("crc32", 9).check_stores("123456789", "2639f4cb" + digits);
  checksum("adler32", 9).check_stores("123456789", "de011e09" + digits);
  checksum("crc32", 9, R"(, "location": "end")").check_stores("123456789", digits + "2639f4cb");
  checksum("crc32c", 9, R"(, "location": "start")").check_stores("123456789", "839206e3" + digits);
  Chain::v3(R"("bytes", "crc32c")", "uint8", {9}).check_stores("123456789", digits + "839206e3");
}

TEST_CASE("fletcher32: big-endian words, an odd byte, and sums that reach 65535") {
  // 0102 + 0300 = 0402, and 0102 + 0402 = 0504.
  checksum("fletcher32", 3).check_stores("\x01\x02\x03", "010203 0204 0405");
  checksum("fletcher32", 2).check_stores(std::string(2, '\0'), "0000 00000000");
  CHECK(checksum("fletcher32", 3'000'000)
            .encode(std::string(3'000'000, '\xff'))
            .ends_with(from_hex("ffffffff")));
}

TEST_CASE("checksums: damage is found") {
  for (const char* id : {"crc32c", "crc32", "adler32", "fletcher32"}) {
    CAPTURE(std::string(id));
    const Chain chain = checksum(id, 11);
    const std::string stored = chain.encode("hello world");
    chain.check_refuses_other_lengths(stored);
    chain.check_survives_damage(stored, true);
    CHECK_ERROR(chain.decode("x" + stored.substr(1)), Errc::corrupt_data, "stored checksum");
  }
}

TEST_CASE("shuffle: byte planes; HDF5's leftover bytes are read but not written") {
  const auto shuffle = [](int width, std::int64_t size) {
    return checksum("shuffle", size, R"(, "elementsize": )" + std::to_string(width));
  };
  shuffle(3, 6).check_stores("abcdef", "61 64 62 65 63 66");
  shuffle(0, 2).check_stores("ab", "61 62");
  CHECK(shuffle(2, 5).decode("acbde") == "abcde");
  CHECK_ERROR(shuffle(2, 5).encode("abcde"), Errc::invalid_metadata, "2-byte elements");
  shuffle(2, 6).check_refuses_other_lengths("abcdef");
}

}  // namespace
}  // namespace omnizarr::testing
