// numcodecs' filters. tests/interop/codecs_test.py compares them with numcodecs itself.
#include <cmath>

#include "codecs/codec_testing.hpp"
#include "codecs/numpy_math.hpp"

namespace omnizarr::testing {
namespace {

Chain v2(const std::string& id, const std::string& settings, std::string_view dtype,
         std::int64_t count) {
  return Chain::v2(R"({"id": ")" + id + (settings.empty() ? "\"" : "\", ") + settings + "}", dtype,
                   {count});
}

Chain v3(const std::string& id, std::string_view settings, std::string_view type,
         std::int64_t count, std::string_view fill = {}) {
  return Chain::v3(codec("numcodecs." + id, settings) + "," + little, type, {count}, fill);
}

TEST_CASE("float16: every value survives a double, and ties go to even") {
  int changed = 0;
  for (int bits = 0; bits <= 0xFFFF; ++bits) {
    Half half;
    half.bits = static_cast<std::uint16_t>(bits);
    changed += Half(static_cast<double>(half)).bits != half.bits ? 1 : 0;
  }
  CHECK(changed == 0);
  CHECK(Half(2049.0).bits == 0x6800);
  CHECK(Half(2051.0).bits == 0x6802);
  CHECK(Half(-65520.0).bits == 0xFC00);
}

TEST_CASE("types are promoted as in NumPy") {
  const auto result = [](std::string_view first, std::string_view second) {
    return promoted(format_named(first), format_named(second)).name;
  };
  CHECK(result("uint8", "int8") == "int16");
  CHECK(result("int64", "uint32") == "int64");
  CHECK(result("uint64", "int8") == "float64");
  CHECK(result("float16", "int8") == "float16");
  CHECK(result("int16", "float16") == "float32");
  CHECK(result("float32", "int32") == "float64");
  CHECK(result("bool", "uint16") == "uint16");
}

TEST_CASE("delta: wrapping, narrowing and byte orders") {
  const std::string values = elements<std::int16_t>({100, 102, 99, -32768});
  v2("delta", R"("dtype": "<i2")", "<i2", 4).check_stores(values, "6400 0200 fdff 9d7f");
  v2("delta", R"("dtype": ">i2")", ">i2", 4).check_stores(values, "0064 0002 fffd 7f9d");
  v3("delta", R"("dtype": ">i2")", "int16", 4).check_stores(values, "6400 0200 fdff 9d7f");

  const Chain narrow = v2("delta", R"("dtype": "<i4", "astype": "|i1")", "<i4", 3);
  narrow.check_stores(elements<std::int32_t>({100, 200, 199}), "64 64 ff");
  CHECK_ERROR(narrow.encode(elements<std::int32_t>({300, 0, 0})), Errc::out_of_range, "300");
  narrow.check_refuses_other_lengths("abc");
}

TEST_CASE("delta: floats, complex numbers and times") {
  v2("delta", R"("dtype": "<f4")", "<f4", 2)
      .check_stores(elements({1.0F, 3.0F}), "0000803f 00000040");
  v3("delta", "", "complex64", 2)
      .check_stores(elements({1.0F, 2.0F, 3.0F, 3.0F}), "0000803f 00000040 00000040 0000803f");
  v3("delta", "", "m8[s]", 2)
      .check_stores(elements<std::int64_t>({5, INT64_MIN}), "0500000000000000 0000000000000080");
  CHECK_ERROR(v3("delta", "", "bool", 2), Errc::unsupported, "bool");
}

TEST_CASE("a v2 filter views the bytes as its own type; a v3 filter must match the array") {
  v2("delta", R"("dtype": "|u1")", "<u2", 1).check_stores("\x01\x03", "01 02");
  CHECK_ERROR(v2("delta", R"("dtype": "<u4")", "<u2", 3), Errc::invalid_metadata, "4-byte");
  CHECK_ERROR(v3("delta", R"("dtype": "<i4")", "float32", 3), Errc::invalid_metadata, "/dtype");
  CHECK_ERROR(v2("delta", R"("dtype": "<q9")", "<u2", 3), Errc::unsupported, "<q9");
  CHECK_ERROR(Chain::v2(R"({"id": "astype", "decode_dtype": "|S1", "encode_dtype": "|S60000000"})",
                        "|S1", {100'000}),
              Errc::limit_exceeded, "astype");
}

TEST_CASE("fixedscaleoffset: ties go to even, and what does not fit wraps") {
  const Chain chain =
      v2("fixedscaleoffset", R"("offset": 1000, "scale": 2, "dtype": "<f8", "astype": "|u1")",
         "<f8", 4);
  CHECK(to_hex(chain.encode(elements({1000.25, 1000.75, 1128.5, 999.0}))) == "000201fe");
  CHECK(chain.decode(from_hex("000201fe")) == elements({1000.0, 1001.0, 1000.5, 1127.0}));
  v3("fixedscaleoffset", R"("offset": -10, "scale": 2, "astype": "<i2")", "uint8", 1)
      .check_stores("\xff", "1202");
  CHECK_ERROR(v3("fixedscaleoffset", R"("offset": 0, "scale": 0)", "float32", 1),
              Errc::invalid_metadata, "/scale");
}

TEST_CASE("quantize: one digit is sixteenths") {
  v3("quantize", R"("digits": 1, "astype": "<f4")", "float64", 3)
      .check_round_trip(elements({0.1, -0.01, 7.7}), elements({0.125, -0.0, 7.6875}));
  CHECK_ERROR(v3("quantize", R"("digits": 1)", "int32", 1), Errc::invalid_metadata, "floats");
}

TEST_CASE("astype: numbers are cut towards zero, and strings to their length") {
  const Chain chain = v2("astype", R"("decode_dtype": "<f8", "encode_dtype": ">i2")", "<f8", 2);
  CHECK(to_hex(chain.encode(elements({258.9, -1.9}))) == "0102ffff");
  CHECK(chain.decode(from_hex("0102ffff")) == elements({258.0, -1.0}));
  const Chain text = v2("astype", R"("decode_dtype": "<U1", "encode_dtype": "|S2")", "<U1", 1);
  text.check_stores(elements({U'a'}), "6100");
  CHECK_ERROR(text.decode("\xe9x"), Errc::corrupt_data, "ASCII");
}

TEST_CASE("bitround in v2 rounds what the filter before it made") {
  const Chain chain = Chain::v2(
      R"({"id": "astype", "encode_dtype": ">f4"}, {"id": "bitround", "keepbits": 3})", "<f8", {1});
  CHECK(to_hex(chain.encode(elements({1.2}))) == "3fa00000");
  CHECK(chain.decode(from_hex("3fa00000")) == elements({1.25}));
}

TEST_CASE("numcodecs' packbits: the padding, then bits from the top") {
  const std::string bools = elements({true, false, false, true, true, true, false, true, true});
  for (const Chain& chain : {v2("packbits", "", "|b1", 9), v3("packbits", "", "bool", 9)}) {
    chain.check_stores(bools, "07 9d 80");
    chain.check_refuses_other_lengths(from_hex("07 9d 80"));
    CHECK_ERROR(chain.decode(from_hex("06 9d 80")), Errc::corrupt_data, "expected 9");
    CHECK_ERROR(chain.decode(from_hex("ff 9d 80")), Errc::corrupt_data, "padding");
  }
  CHECK_ERROR(v3("packbits", "", "uint8", 9), Errc::invalid_metadata, "bool");
}

TEST_CASE("categorize: fixed strings and objects") {
  const std::string labels = R"("labels": ["a", "bc", "too long"])";
  const Chain fixed = v2("categorize", labels + R"(, "dtype": ">U2")", ">U2", 3);
  fixed.check_stores(elements<char32_t>({'b', 'c', 0, 0, 'a', 0}), "02 00 01");
  CHECK(to_hex(fixed.encode(elements<char32_t>({'t', 'o', 'b', 0, 'a', 'a'}))) == "000000");
  CHECK_ERROR(fixed.decode(from_hex("01 04 01")), Errc::corrupt_data, "element 1 is 4");

  const std::string on_objects = labels + R"(, "dtype": "|O", "astype": "<u2")";
  for (const Chain& chain :
       {v2("categorize", on_objects, "|O", 3), v3("categorize", on_objects, "string", 3)}) {
    CHECK(to_hex(chain.encode_texts({"too long", "?", "a"})) == "030000000100");
    CHECK(chain.decode_texts(from_hex("0300 0000 0100")) ==
          std::vector<std::string>{"too long", "", "a"});
  }
  CHECK_ERROR(v3("categorize", labels + R"(, "astype": "|b1")", "string", 1),
              Errc::invalid_metadata, "3 labels");
}

TEST_CASE("after a filter of numcodecs the fill value has the new type but is not encoded") {
  const auto fill_after = [](std::string_view fill) {
    return v3("fixedscaleoffset", R"("offset": 1, "scale": 2, "astype": "<u2")", "float64", 1, fill)
        .codecs()
        .serialized_elements()
        .fill;
  };
  CHECK(to_hex(fill_after("5").bytes()) == "0500");
  CHECK_FALSE(fill_after("0.5").is_usable());
  CHECK_FALSE(fill_after(R"("NaN")").is_usable());
}

}  // namespace
}  // namespace omnizarr::testing
