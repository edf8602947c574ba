// The codecs of zarr-extensions, against the examples and rules of their specs.
#include <cmath>

#include "codecs/codec_testing.hpp"

namespace omnizarr::testing {
namespace {

Chain filter(std::string_view name, std::string_view settings, std::string_view type,
             const Dims& shape, std::string_view fill = {}) {
  return Chain::v3(codec(name, settings) + "," + little, type, shape, fill);
}

Chain packbits(std::string_view settings, std::string_view type, std::int64_t count) {
  return Chain::v3(codec("packbits", settings), type, {count});
}

TEST_CASE("bitround: the spec's samples, and signs that must not change") {
  const std::string three = R"("keepbits": 3)";
  filter("bitround", three, "float32", {5})
      .check_round_trip(elements({0.1F, 1.2F, 123.4F, NAN, -INFINITY}),
                        elements({0.1015625F, 1.25F, 120.0F, NAN, -INFINITY}));
  filter("bitround", three, "uint8", {10})
      .check_round_trip(elements<std::uint8_t>({0, 1, 10, 11, 100, 123, 200, 208, 209, 255}),
                        elements<std::uint8_t>({0, 1, 10, 12, 96, 128, 192, 192, 224, 224}));
  filter("bitround", three, "int64", {3})
      .check_round_trip(elements<std::int64_t>({11, INT64_MAX, INT64_MIN}),
                        elements<std::int64_t>({12, 7LL << 60, INT64_MIN}));
  filter("bitround", three, "complex128", {1})
      .check_round_trip(elements({1.2, 12.3}), elements({1.25, 12.0}));
  CHECK_ERROR(filter("bitround", three, "bool", {1}), Errc::unsupported, "bool");
  CHECK_ERROR(Chain::requested(codec("numcodecs.bitround", three), "int32", {1}), Errc::unsupported,
              "int32");
}

TEST_CASE("packbits: bits run from the lowest up") {
  const std::string bools = elements({true, false, false, true, true, true, false, true, true});
  packbits("", "bool", 9).check_stores(bools, "b9 01");
  packbits(R"("padding_encoding": "first_byte")", "bool", 9).check_stores(bools, "07 b9 01");
  packbits(R"("padding_encoding": "end_byte")", "bool", 9).check_stores(bools, "b9 01 07");
  packbits("", "int4", 3).check_stores("\x01\x0f\x08", "f1 08");
  packbits("", "float6_e2m3fn", 2).check_stores("\x3f\x05", "7f 01");
  packbits(R"("first_bit": 4, "last_bit": 7)", "int16", 2)
      .check_stores(elements<std::int16_t>({0x30, -0x20}), "e3");
  packbits(R"("start_bit": 24)", "complex64", 1).check_stores(elements({2.0F, -0.5F}), "40 bf");

  const Chain counted = packbits(R"("padding_encoding": "last_byte")", "bool", 9);
  CHECK_ERROR(counted.decode(from_hex("b9 01 06")), Errc::corrupt_data, "expected 7");
  counted.check_refuses_other_lengths(from_hex("b9 01 07"));
  CHECK_ERROR(packbits(R"("first_bit": 3, "last_bit": 2)", "uint8", 1), Errc::invalid_metadata,
              "/last_bit");
}

TEST_CASE("packbits: every width keeps just its bits") {
  std::mt19937_64 random(3);
  for (int width = 1; width <= 64; ++width) {
    const auto first = static_cast<int>(pick(random, 0, 64 - width));
    const std::int64_t count = pick(random, 1, 40);
    std::string data;
    std::string kept;
    for (std::int64_t i = 0; i < count; ++i) {
      const std::uint64_t value = random();
      data += elements({value});
      kept += elements<std::uint64_t>({value & (UINT64_MAX >> (64 - width) << first)});
    }
    packbits(R"("first_bit": )" + std::to_string(first) + R"(, "last_bit": )" +
                 std::to_string(first + width - 1),
             "uint64", count)
        .check_round_trip(data, kept);
  }
}

TEST_CASE("reshape: the forms of a length, and their limits") {
  const auto shape_after = [](const std::string& shape) {
    const Dims chunk{2, 5, 4, 3};
    const Chain chain = filter("reshape", R"("shape": )" + shape, "uint8", chunk);
    return to_string(chain.codecs().serialized_shape(chunk));
  };
  CHECK(shape_after("[[0, 1], [2], 3]") == "[10, 4, 3]");
  CHECK(shape_after("[-1, [], 2, 2, [3]]") == "[10, 1, 2, 2, 3]");
  for (const char* shape : {"[7, -1]", "[-1, -1]", "[0, -1]", "[[1], [0], -1]", "[[4], -1]",
                            "[[1], -1]", "[[0, 2], -1]", "[]", "[4294967296, 4294967296, -1]"}) {
    CAPTURE(std::string(shape));
    CHECK_ERROR(shape_after(shape), Errc::invalid_metadata, "");
  }
}

TEST_CASE("reshape: between transposes, with a byte swap pending") {
  const std::string swap = codec("transpose", R"("order": [1, 0])");
  Chain::v3(swap + "," + codec("reshape", R"("shape": [2, 3])") + "," + swap + "," +
                codec("bytes", R"("endian": "big")"),
            "uint16", {2, 3})
      .check_stores(elements<std::uint16_t>({1, 2, 3, 4, 5, 6}), "0001 0005 0004 0003 0002 0006");
}

TEST_CASE("scale_offset: in the type's own arithmetic") {
  const Chain integers = filter("scale_offset", R"("offset": -5, "scale": 3)", "int8", {2});
  integers.check_stores(elements<std::int8_t>({0, -6}), "0f fd");
  CHECK_ERROR(integers.encode(elements<std::int8_t>({0, 40})), Errc::out_of_range, "(40 - -5) * 3");
  CHECK_ERROR(integers.decode(from_hex("0f 10")), Errc::corrupt_data, "16 / 3");
  CHECK_ERROR(filter("scale_offset", R"("scale": -1)", "int64", {1}).decode(elements({INT64_MIN})),
              Errc::corrupt_data, "int64");
  filter("scale_offset", R"("offset": 18446744073709551614)", "uint64", {1}, "18446744073709551615")
      .check_stores(elements({UINT64_MAX}), "0100000000000000");
  filter("scale_offset", R"("offset": 1, "scale": 2)", "int4", {1}).check_stores("\x0e", "0a");
  filter("scale_offset", R"("offset": 1, "scale": 2)", "bfloat16", {1})
      .check_stores("\x40\x40", "8040");
  CHECK(filter("scale_offset", R"("offset": 5, "scale": 0.1)", "float32", {1})
            .encode(elements({7.3F})) == elements({(7.3F - 5.0F) * 0.1F}));
  CHECK_ERROR(filter("scale_offset", R"("bias": 1)", "int8", {1}), Errc::unsupported, "/bias");
}

TEST_CASE("cast_value: each way of rounding") {
  const auto cast = [](const std::string& rounding) {
    return to_hex(filter("cast_value", R"("data_type": "int8", "rounding": ")" + rounding + '"',
                         "float64", {4})
                      .encode(elements({2.5, -2.5, 3.5, -0.4})));
  };
  CHECK(cast("nearest-even") == "02fe0400");
  CHECK(cast("nearest-away") == "03fd0400");
  CHECK(cast("towards-zero") == "02fe0300");
  CHECK(cast("towards-positive") == "03fe0400");
  CHECK(cast("towards-negative") == "02fd03ff");
  // By way of a double this would be a tie, and round down.
  CHECK(filter("cast_value", R"("data_type": "float32")", "int64", {1})
            .encode(elements<std::int64_t>({(1LL << 60) + (1LL << 36) + 1})) ==
        elements({0x1.000002p60F}));
}

TEST_CASE("cast_value: values out of range") {
  const auto cast = [](const std::string& settings, double first, double second) {
    return to_hex(filter("cast_value", settings, "float64", {2}).encode(elements({first, second})));
  };
  CHECK(cast(R"("data_type": "int8")", 127.4, -128.5) == "7f80");
  CHECK_ERROR(cast(R"("data_type": "int8")", 0, 127.5), Errc::out_of_range, "127.5");
  CHECK(cast(R"("data_type": "int8", "out_of_range": "clamp")", 128, -1e300) == "7f80");
  CHECK(cast(R"("data_type": "int16", "out_of_range": "wrap")", 32769, -32769) == "0180ff7f");
  CHECK(cast(R"("data_type": "uint4", "out_of_range": "wrap")", 17, -1) == "010f");
  CHECK(cast(R"("data_type": "float16", "out_of_range": "clamp")", -1e9, -0.0) == "00fc0080");
  CHECK_ERROR(cast(R"("data_type": "float16")", 0, 1e9), Errc::out_of_range, "float16");
  CHECK_ERROR(cast(R"("data_type": "int8", "out_of_range": "clamp")", 0, INFINITY),
              Errc::out_of_range, "inf");
  CHECK_ERROR(cast(R"("data_type": "float32", "out_of_range": "wrap")", 0, 0),
              Errc::invalid_metadata, "/out_of_range");
  CHECK_ERROR(filter("cast_value", R"("data_type": "int16")", "uint8", {1}).decode("\xff\xff"),
              Errc::corrupt_data, "-1 does not fit uint8");
}

TEST_CASE("scale_offset and cast_value carry the fill value") {
  const std::string map = R"("scalar_map": {"encode": [["NaN", 0], ["NaN", 9], [5, 200]],
                                            "decode": [[0, "NaN"], [200, 5]]})";
  const Chain chain =
      Chain::v3(codec("scale_offset", R"("offset": -10, "scale": 0.1)") + "," +
                    codec("cast_value", R"("data_type": "uint8", )" + map) + "," + little,
                "float64", {3}, R"("NaN")");
  chain.check_stores(elements<double>({NAN, 2540, 40}), "00 ff c8");
  CHECK(to_hex(chain.codecs().serialized_elements().fill.bytes()) == "00");
  CHECK_FALSE(chain.has_quirks());

  const Chain lost = filter("cast_value", R"("data_type": "uint8")", "float64", {1}, R"("NaN")");
  CHECK(lost.has_quirk(QuirkId::fill_out_of_range));
  CHECK_FALSE(lost.codecs().serialized_elements().fill.is_usable());
  CHECK(filter("cast_value", R"("data_type": "uint8")", "float64", {1}, "0.5").has_quirks());
  CHECK_ERROR(Chain::requested(codec("scale_offset", R"("offset": 1000)"), "uint16", {1}),
              Errc::invalid_metadata, "fill value");
}

}  // namespace
}  // namespace omnizarr::testing
