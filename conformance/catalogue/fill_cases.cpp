// Every spelling of a fill value, beside the bits that it means. The bits are spelled out here, and
// never come from a parser.
#include "conformance/catalogue/section.hpp"
#include "conformance/catalogue/spellings.hpp"
#include "core/type_spelling.hpp"

namespace omnizarr::conformance {
namespace {

/// Where a spelling is tried, besides reading v3.
enum Also : unsigned { nowhere = 0, in_v2 = 1, writing = 2, everywhere = in_v2 | writing };

struct Spelling {
  const char* type;
  const char* name;
  const char* text;
  const char* words;
  const char* summary;
  Also also = nowhere;
};

constexpr auto booleans = std::to_array<Spelling>({
    {"bool", "true", "true", "01", "true is not dropped for the default", everywhere},
    {"bool", "false", "false", "00", "false is a value, and a boolean", everywhere},
});

constexpr auto integer_spellings = std::to_array<Spelling>({
    {"int8", "min", "-128", "80", "The least int8 is in range", in_v2},
    {"int8", "max", "127", "7f", "The greatest int8 is in range"},
    {"uint8", "max", "255", "ff", "uint8 is not read as signed", everywhere},
    {"uint8", "zero", "0", "00", "Zero is a value", everywhere},
    {"int16", "min", "-32768", "8000", "The least int16 is in range"},
    {"int16", "minus-two", "-2", "fffe", "A negative value is sign-extended", in_v2},
    {"uint16", "max", "65535", "ffff", "uint16 is not read as signed"},
    {"uint16", "two-bytes", "258", "0102", "The fill is an element, not a repeated byte", in_v2},
    {"int32", "min", "-2147483648", "80000000", "The least int32 is in range", in_v2},
    {"int32", "max", "2147483647", "7fffffff", "It does not pass through a float32"},
    {"uint32", "max", "4294967295", "ffffffff", "It does not pass through an int32", in_v2},
    {"int64", "beyond-32-bits", "4294967298", "0000000100000002", "It is not cut to 32 bits",
     in_v2},
    {"int64", "beyond-double", "9007199254740993", "0020000000000001",
     "2^53 + 1 does not pass through a double", everywhere},
    {"int64", "below-double", "-9007199254740993", "ffdfffffffffffff", "Nor does its negative"},
    {"int64", "min", "-9223372036854775808", "8000000000000000",
     "The least int64 has no positive twin", everywhere},
    {"int64", "max", "9223372036854775807", "7fffffffffffffff", "A double rounds it out of range",
     everywhere},
    {"int64", "netcdf", "-9223372036854775806", "8000000000000002",
     "netCDF's usual fill is no double", in_v2},
    {"uint64", "beyond-int64", "9223372036854775809", "8000000000000001",
     "It does not pass through an int64", in_v2},
    {"uint64", "max", "18446744073709551615", "ffffffffffffffff", "A double rounds it to 2^64",
     everywhere},
    {"uint64", "max-less-one", "18446744073709551614", "fffffffffffffffe",
     "Clamping does not hide the rounding"},
});

constexpr auto float_spellings = std::to_array<Spelling>({
    {"float16", "nan", "'NaN'", "7e00", "NaN is the quiet, positive one", everywhere},
    {"float32", "nan", "'NaN'", "7fc00000", "NaN is the quiet, positive one", everywhere},
    {"float64", "nan", "'NaN'", "7ff8000000000000", "NaN is the quiet, positive one", everywhere},
    {"float16", "infinity", "'Infinity'", "7c00", "Infinity is a string", in_v2},
    {"float32", "infinity", "'Infinity'", "7f800000", "Infinity is a string", everywhere},
    {"float64", "infinity", "'Infinity'", "7ff0000000000000", "Infinity is a string", in_v2},
    {"float16", "minus-infinity", "'-Infinity'", "fc00", "Infinity keeps its sign"},
    {"float32", "minus-infinity", "'-Infinity'", "ff800000", "Infinity keeps its sign", in_v2},
    {"float64", "minus-infinity", "'-Infinity'", "fff0000000000000", "Infinity keeps its sign",
     everywhere},
    {"float16", "minus-zero", "-0.0", "8000", "-0 is not taken for 0"},
    {"float32", "minus-zero", "-0.0", "80000000", "-0 is not taken for 0", everywhere},
    {"float64", "minus-zero", "-0.0", "8000000000000000", "-0 is not taken for 0", in_v2},
    {"float32", "integer", "3", "40400000", "An integer is a number, not bits", in_v2},
    {"float64", "big-integer", "18446744073709551616", "43f0000000000000",
     "An integer beyond 64 bits is a number"},
    {"float16", "tenth", "0.1", "2e66", "It is rounded to float16", in_v2},
    {"float32", "tenth", "0.1", "3dcccccd", "It is rounded, not cut", everywhere},
    {"float64", "tenth", "0.1", "3fb999999999999a", "It does not pass through a float32", in_v2},
    {"float64", "17-digits", "0.30000000000000004", "3fd3333333333334", "Every digit counts",
     everywhere},
    {"float32", "exponent", "1.5e3", "44bb8000", "A number may have an exponent", in_v2},
    {"float64", "capital-exponent", "-25E-2", "bfd0000000000000",
     "The exponent may be a capital E"},
    {"float16", "max", "65504", "7bff", "The greatest float16 is finite"},
    {"float32", "max", "3.4028235e38", "7f7fffff",
     "The shortest spelling lies above the greatest float32", in_v2},
    {"float64", "max", "1.7976931348623157e308", "7fefffffffffffff",
     "The greatest float64 is finite", everywhere},
    {"float32", "netcdf", "9.969209968386869e36", "7cf00000", "netCDF's usual fill", in_v2},
    {"float16", "subnormal", "5.960464477539063e-8", "0001", "A subnormal is not flushed"},
    {"float32", "subnormal", "1e-45", "00000001", "A subnormal is not flushed", in_v2},
    {"float64", "subnormal", "5e-324", "0000000000000001", "A subnormal is not flushed", writing},
    {"float32", "underflow", "1e-60", "00000000", "The nearest value may be zero"},
    {"float16", "tie-down", "2049", "6800", "A tie rounds down to even"},
    {"float16", "tie-up", "2051", "6802", "A tie rounds up to even"},
    {"float16", "above-tie", "2049.00001", "6801", "Rounding by way of float32 makes a false tie"},
    {"float32", "tie-down", "16777217", "4b800000", "A tie rounds down to even"},
    {"float32", "tie-up", "16777219", "4b800002", "A tie rounds up to even"},
    {"float64", "tie-down", "9007199254740993", "4340000000000000", "A tie rounds down to even"},
    {"float16", "hex", "'0x3e00'", "3e00", "Hex digits are bits, not a number"},
    {"float32", "hex", "'0x3fc00001'", "3fc00001", "Hex digits are bits, the highest first",
     writing},
    {"float64", "hex", "'0x400921fb54442d18'", "400921fb54442d18", "All 64 bits are kept"},
    {"float32", "hex-leading-zeros", "'0x00000102'", "00000102", "Leading zeros are digits"},
    {"float32", "hex-infinity", "'0xff800000'", "ff800000", "The sign bit does not overflow"},
    {"float16", "hex-payload", "'0x7e55'", "7e55", "A NaN's payload is kept"},
    {"float32", "hex-payload", "'0x7fc12345'", "7fc12345", "A NaN's payload is kept", writing},
    {"float64", "hex-payload", "'0x7ff8000000012345'", "7ff8000000012345",
     "A NaN's payload is kept", writing},
    {"float32", "hex-negative-nan", "'0xffc00000'", "ffc00000", "A NaN's sign is kept"},
    {"float32", "hex-signalling", "'0x7f800001'", "7f800001",
     "A signalling NaN does not pass through a double"},
    {"float64", "hex-signalling", "'0x7ff0000000000001'", "7ff0000000000001",
     "A signalling NaN is not quieted"},
});

constexpr auto complexes = std::to_array<Spelling>({
    {"complex64", "pair", "[1.5, -2.0]", "3fc00000 c0000000", "The real part comes first",
     everywhere},
    {"complex128", "pair", "[0.1, 2.0]", "3fb999999999999a 4000000000000000",
     "Each part is a float64", everywhere},
    {"complex64", "integers", "[1, 2]", "3f800000 40000000", "The parts may be integers"},
    {"complex64", "imaginary", "[0.0, 1.0]", "00000000 3f800000",
     "A real part of 0 is not a fill of 0"},
    {"complex64", "specials", "['-Infinity', 'NaN']", "ff800000 7fc00000",
     "The parts may be strings", everywhere},
    {"complex128", "half-nan", "[1.0, 'NaN']", "3ff0000000000000 7ff8000000000000",
     "NaN in one part leaves the other"},
    {"complex128", "half-infinite", "[1.0, 'Infinity']", "3ff0000000000000 7ff0000000000000",
     "The value is not computed as a + b * i"},
    {"complex64", "hex", "['0x7fc00001', '0x3f800000']", "7fc00001 3f800000",
     "The parts may be bits"},
    {"complex128", "minus-zero", "[-0.0, -0.0]", "8000000000000000 8000000000000000",
     "Both zeros keep their signs"},
});

constexpr auto narrow = std::to_array<Spelling>({
    {"bfloat16", "nan", "'NaN'", "7fc0", "The NaN of bfloat16"},
    {"bfloat16", "tenth", "0.1", "3dcd", "It is rounded, not cut"},
    {"bfloat16", "hex", "'0x7fc1'", "7fc1", "Hex digits are bits"},
    {"float8_e4m3fnuz", "nan", "'NaN'", "80", "Its NaN is in the place of -0"},
    {"float8_e4m3fnuz", "one", "1.0", "40", "Its bias is 8"},
    {"float8_e4m3b11fnuz", "one", "1.0", "58", "Its bias is 11"},
    {"float8_e5m2", "infinity", "'Infinity'", "7c", "It has infinities"},
    {"float8_e5m2fnuz", "one", "1.0", "40", "Its bias is 16"},
    {"float8_e3m4", "fraction", "1.5", "38", "It has four bits of mantissa"},
    {"float4_e2m1fn", "max", "6.0", "07", "Its top exponent is finite"},
    {"int4", "min", "-8", "08", "A negative value in four bits"},
    {"int2", "minus-one", "-1", "03", "A negative value in two bits"},
});

/// `of_v2` is for the spellings that v2 has too.
void add_spellings(const Section& of_v3, const Section& of_v2,
                   std::span<const Spelling> spellings) {
  const Changes corner = {{Ranges{{3, 5}, {4, 7}}}};
  for (const Spelling& spelling : spellings) {
    const auto add = [&](const Section& section, const Sample& plain) {
      const std::string name = std::string(spelling.type) + "-" + spelling.name;
      const Sample sample = plain.fill(spelling.text, bits(spelling.words));
      section.reads(name, spelling.summary, sample.sparse());
      if ((spelling.also & writing) != 0) section.creates(name, spelling.summary, sample, corner);
    };
    add(of_v3, Sample::v3(spelling.type));
    if ((spelling.also & in_v2) != 0) {
      add(of_v2, Sample::v2(numpy_type_string(DataType::parse(spelling.type))));
    }
  }
}

void add_absence(const Section& s, const Sample& plain) {
  s.reads("no-chunks", "An array with no chunks is all fill", plain.hole(whole(plain.shape())));
  s.reads("absent-corner", "An absent edge chunk fills only the array",
          plain.hole({{4, 5}, {6, 7}}));
  s.reads("absent-row", "A missing folder of chunks is absent chunks",
          plain.keys("default", "/").hole({{2, 4}, {0, 7}}));
  s.reads("absent-after-present", "An absent chunk does not repeat the one before",
          plain.hole({{2, 4}, {3, 6}}));
  s.reads("absent-selected", "A selection within an absent chunk",
          plain.sparse().select({{1, 2}, {1, 3}}));
  s.reads("absent-scalar", "An array of rank 0 may be absent", plain.grid({}, {}).sparse());
  s.reads("stored-zeros", "Stored zeros are not the fill value", plain.holding({bits("00000000")}));
  s.creates("nothing-written", "The fill value is recorded", plain, {});
}

void add_v2_fills(const Section& s) {
  s.reads("null", "null is a valid fill value", Sample::v2().set("fill_value", "null"));
  s.reads("null-float", "null is valid for floats too",
          Sample::v2("<f4").set("fill_value", "null"));
  s.reads("big-endian", "The fill value of big-endian data is not swapped twice",
          Sample::v2(">i4").sparse());
  s.reads("big-endian-nan", "Nor is NaN",
          Sample::v2(">f8").fill("'NaN'", bits("7ff8000000000000")).sparse());
  s.reads("datetime", "A time's fill value is its count",
          Sample::v2("<M8[s]").fill("-5", bits("fffffffffffffffb")).sparse());
  s.reads("unicode", "The fill value of U is plain text",
          Sample::v2("<U2").fill("'\\u00e9'", bits("000000e9 00000000")).sparse());
  s.under("vlen").reads("string", "The fill value of strings is plain text",
                        Sample::v2("string").sparse());

  const Section base64 = s.under("v2.fill.base64");
  const Sample text = Sample::v2("|S4").fill("'YWJjZA=='", "abcd");
  const Sample record =
      Sample::v2("[['a', '>u2'], ['b', '>u4']]").fill("'AQIDBAUG'", bits("0102 03040506"));
  base64.reads("bytes", "It is Base64, not text", text.sparse());
  base64.reads("bytes-alphabet", "The alphabet has + and /",
               Sample::v2("|S3").fill("'+/+/'", hex_bytes("fbffbf")).sparse());
  base64.reads("bytes-short", "A short value is padded with zeros",
               text.fill("'YQ=='", hex_bytes("61000000")).sparse());
  base64.reads("bytes-empty", "The empty string is zeros",
               text.fill("''", hex_bytes("00000000")).sparse());
  base64.reads("void", "Opaque bytes are Base64 too",
               Sample::v2("|V3").fill("'AQID'", hex_bytes("010203")).sparse());
  base64.reads("struct", "A record is Base64",
               Sample::v2("[['a', '<u2'], ['b', '<u4']]")
                   .fill("'AQIDBAUG'", hex_bytes("010203040506"))
                   .sparse());
  base64.reads("struct-big", "A record's Base64 is in the stored byte order", record.sparse());
  base64.creates("bytes", "It is written in Base64", text, {});
  base64.creates("struct-big", "It is written in the stored byte order", record, {});
}

void add_v3_fills(const Section& s) {
  s.reads("big-endian", "The fill value does not pass through the codecs",
          Sample::v3().codecs({big()}).sparse());
  s.reads("big-endian-hex", "Hex digits do not follow the byte order of chunks",
          Sample::v3("float32").codecs({big()}).fill("'0x3fc00001'", bits("3fc00001")).sparse());
  s.under("v3.fill.raw")
      .reads("raw", "A raw fill value is a list of bytes, by the spec's intent and not its letter",
             Sample::v3("r24").fill("[1, 128, 255]", hex_bytes("0180ff")).sparse());

  const Section vlen = s.under("vlen");
  const Sample text = Sample::v3("string").sparse();
  const Sample bytes = Sample::v3("bytes").sparse();
  vlen.reads("string", "A string's fill value is not always empty", text);
  vlen.reads("string-empty", "The empty string is a value", text.fill("''", ""));
  vlen.reads("string-nan", "For a string, NaN is text", text.fill("'NaN'", "NaN"));
  vlen.reads("string-surrogates", "An escaped pair is one character",
             text.fill("'\\ud83d\\ude00'", "\xF0\x9F\x98\x80"));
  vlen.reads("bytes-base64", "The fill value of bytes may be Base64", bytes);
  vlen.reads("bytes-list", "Or a list of bytes", bytes.fill("[1, 2, 255]", hex_bytes("0102ff")));

  const Section time = s.under("time-types");
  const Sample moment = Sample::v3(numpy_time("datetime64", "ns")).sparse();
  time.reads("datetime-nat", "NaT is the least int64",
             moment.fill("'NaT'", bits("8000000000000000")));
  time.reads("datetime-wide", "A count does not pass through a double",
             moment.fill("9007199254740993", bits("0020000000000001")));
  s.under("utf32").reads(
      "utf32", "Short text is padded with zeros",
      Sample::v3(utf32_type(8)).fill("'\\u8a9e'", bits("00008a9e 00000000")).sparse());
  s.under("struct").reads(
      "struct", "Fields go by name, not by position",
      Sample::v3(record_type()).fill("{'b': -2, 'a': 3}", bits("03 fffffffe")).sparse());
}

}  // namespace

void add_fill_cases(CaseList& list) {
  const Section of_v2(list, "fill", "v2.fill");
  const Section of_v3(list, "fill", "v3.fill");
  add_spellings(of_v3.under("v3.fill.bool"), of_v2, booleans);
  add_spellings(of_v3.under("v3.fill.integer"), of_v2, integer_spellings);
  add_spellings(of_v3.under("v3.fill.float"), of_v2.under("v2.fill.float"), float_spellings);
  add_spellings(of_v3.under("v3.fill.complex"), of_v2.under("v2.fill.complex"), complexes);
  add_spellings(of_v3.under("small-types"), of_v2, narrow);
  add_absence(of_v2, Sample::v2());
  add_absence(of_v3, Sample::v3());
  add_v2_fills(of_v2);
  add_v3_fills(of_v3);
}

}  // namespace omnizarr::conformance
