// Each data type in each byte order, and the values that a careless conversion changes.
#include "conformance/catalogue/section.hpp"
#include "conformance/catalogue/spellings.hpp"
#include "core/type_spelling.hpp"

namespace omnizarr::conformance {
namespace {

struct CoreType {
  const char* name;
  const char* extremes;  ///< Complex types take them in pairs.
};

constexpr const char* float32_extremes =
    "80000000 00000001 7f7fffff 7f800000 ff800000 7fc00000 ffc12345 7f800001";
constexpr const char* float64_extremes =
    "8000000000000000 0000000000000001 7fefffffffffffff 7ff0000000000000 fff0000000000000 "
    "7ff8000000000000 fff8000000012345 7ff0000000000001";

constexpr auto core_types = std::to_array<CoreType>({
    {"bool", ""},
    {"int8", "80 7f ff 00"},
    {"uint8", "ff 80 00 7f"},
    {"int16", "8000 7fff ffff 0080"},
    {"uint16", "ffff 8000 0000 00ff"},
    {"int32", "80000000 7fffffff ffffffff 01000001"},
    {"uint32", "ffffffff 80000000 00000000 01000001"},
    {"int64", "8000000000000000 7fffffffffffffff ffffffffffffffff 0020000000000001"},
    {"uint64", "ffffffffffffffff 8000000000000001 0000000000000000 0020000000000001"},
    {"float16", "8000 0001 7bff 7c00 fc00 7e00 fe55 7c01"},
    {"float32", float32_extremes},
    {"float64", float64_extremes},
    {"complex64", float32_extremes},
    {"complex128", float64_extremes},
});

/// With a null fill value where the v2 spec has no spelling for one.
Sample v2_array(const std::string& type) {
  const Sample sample = Sample::v2(type);
  const Kind kind = sample.type().kind();
  return kind == Kind::complex || kind == Kind::bytes ? sample.set("fill_value", "null") : sample;
}

std::vector<Element> extremes_of(const CoreType& type) {
  const std::vector<Element> words = each_of(type.extremes);
  if (!std::string_view(type.name).starts_with("complex")) return words;
  std::vector<Element> pairs;
  for (std::size_t i = 0; i < words.size(); ++i) pairs.push_back(words[i] + words[(i + 3) % 8]);
  return pairs;
}

void add_core_types(const Section& v2, const Section& v3) {
  for (const CoreType& type : core_types) {
    const std::string name = type.name;
    const std::string dtype = numpy_type_string(DataType::parse(name));
    const std::string summary = "Every bit of " + name + " survives";
    v2.reads(name, summary, v2_array(dtype));
    v3.reads(name, summary, Sample::v3(name));
    v2.creates(name, summary, v2_array(dtype));
    v3.creates(name, summary, Sample::v3(name));
    if (dtype[0] == '<') {
      const std::string swapped = "Big-endian " + name + " is swapped, word by word";
      v2.reads(name + "-big", swapped, v2_array(">" + dtype.substr(1)));
      v3.under("v3.bytes").reads(name + "-big", swapped, Sample::v3(name).codecs({big()}));
    }
    if (name == "bool") continue;
    const Sample extremes = Sample::v3(name).holding(extremes_of(type));
    const std::string kept = "The extreme values of " + name + " pass through no other type";
    v3.reads(name + "-extremes", kept, extremes);
    if (extremes.type().size() == 8) v3.creates(name + "-extremes", kept, extremes);
  }
  v2.reads("float32-big-extremes", "Swapping bytes leaves signalling NaNs as they are",
           Sample::v2(">f4").holding(each_of(float32_extremes)));
}

void add_spelled_out(const Section& v2, const Section& v3) {
  const std::string summary = "Bytes derived from the spec without an encoder";
  const auto six = each_of("0001 0002 0003 0004 0005 0106");
  v2.reads("literal-c", summary,
           Sample::v2("<u2").literal({2, 3}, six, "0100 0200 0300 0400 0500 0601"));
  v2.under("v2.order")
      .reads("literal-f-big", summary,
             Sample::v2(">u2")
                 .set("order", "'F'")
                 .literal({2, 3}, six, "0001 0004 0002 0005 0003 0106"));
  v3.reads("literal-complex-big", "Each part of a complex number is swapped by itself",
           Sample::v3("complex64")
               .codecs({big()})
               .literal({1}, {bits("3fc00000 c0000000")}, "3fc00000 c0000000"));
  v3.reads("literal-bool", summary,
           Sample::v3("bool").literal({3}, each_of("01 00 01"), "01 00 01"));
  v3.reads("literal-r24-big", "Raw bytes have no byte order",
           Sample::v3("r24").codecs({big()}).literal({2}, {"abc", "def"}, "616263 646566"));
  v3.reads("literal-r16", summary,
           Sample::v3("r16").codecs({codec("bytes")}).literal({2}, {"ab", "cd"}, "6162 6364"));
}

void add_v2_types(const Section& s) {
  s.reads("bytes-1", "One byte of text is not a number", Sample::v2("|S1"));
  s.reads("bytes-5", "Fixed bytes of an odd size", Sample::v2("|S5"));
  s.reads("bytes-12", "A size of two digits", Sample::v2("|S12"));
  s.reads(
      "bytes-inner-zero", "A zero within fixed bytes does not end them",
      Sample::v2("|S3").holding({hex_bytes("610062"), hex_bytes("000063"), hex_bytes("ff80fe")}));
  s.reads("unicode", "The size of U counts characters, not bytes", Sample::v2("<U7"));
  s.reads("unicode-big", "Each character is swapped by itself", Sample::v2(">U3"));
  s.reads("void-3", "Opaque bytes of an odd size", Sample::v2("|V3"));
  s.reads("void-8", "Opaque bytes the size of a number", Sample::v2("|V8"));
  s.creates("bytes-5", "Fixed bytes are padded with zeros", Sample::v2("|S5"));
  s.creates("unicode-big", "Each character is swapped by itself", Sample::v2(">U3"));
  s.creates("complex64-big", "Each part is swapped by itself", v2_array(">c8"));
  s.creates("int16-big", "The requested byte order is stored", Sample::v2(">i2"));
  s.creates("float64-big", "Floats are swapped as integers are", Sample::v2(">f8"));

  const Section time = s.under("v2.dtype.time");
  time.reads("datetime-ns", "Nanoseconds need all 64 bits", Sample::v2("<M8[ns]"));
  time.reads("datetime-days-big", "A time is swapped as one word", Sample::v2(">M8[D]"));
  time.reads("timedelta", "m differs from M", Sample::v2("<m8[s]"));
  time.reads("timedelta-scaled", "A unit may have a multiplier", Sample::v2("<m8[10ms]"));
  time.creates("datetime", "The unit is recorded", Sample::v2("<M8[us]"));

  const Section record = s.under("v2.dtype.struct");
  const Sample packed = Sample::v2("[['a', '|u1'], ['b', '<i4'], ['c', '<f8']]");
  record.reads("struct-rgb", "Fields of one type",
               Sample::v2("[['r', '|u1'], ['g', '|u1'], ['b', '|u1']]"));
  record.reads("struct-packed", "Fields are not aligned", packed);
  record.reads("struct-big", "Each field is swapped by itself",
               Sample::v2("[['a', '>i2'], ['b', '>f8']]"));
  record.reads("struct-subarray", "A field may have a shape",
               Sample::v2("[['x', '<f4'], ['z', '<i2', [2, 3]]]"));
  record.reads("struct-nested", "A field may be a structure",
               Sample::v2("[['a', '<f4'], ['b', [['c', '<i2'], ['d', '<u4']]]]"));
  record.reads("struct-text", "A field may be text",
               Sample::v2("[['id', '<u2'], ['name', '|S3']]"));
  record.reads(
      "struct-mixed-order", "Each field has its own byte order",
      Sample::v2("[['a', '>u2'], ['b', '<u2']]").literal({1}, {bits("0102 0304")}, "0102 0403"));
  record.creates("struct-packed", "Fields are not aligned", packed);
}

void add_strings(const Section& s) {
  const Element zero(1, '\0');
  for (const auto make : {&v2_array, &Sample::v3}) {
    const Sample text = make("string");
    s.reads("string", "Lengths count bytes of UTF-8, not characters", text);
    s.reads("bytes", "Bytes of any length are not text", make("bytes"));
    s.reads("string-odd", "Zeros, quotes, line ends and a byte-order mark are kept",
            text.holding({"a" + zero + "b", " \"\\\n\t ", "\xEF\xBB\xBFx", "e\xCC\x81"}));
    s.reads("string-long", "A length needs more than two bytes",
            text.grid({3}, {2}).holding({std::string(70000, 'x'), "", std::string(256, 'y')}));
    s.reads(
        "string-literal", "The count and the lengths are 32 bits, little-endian",
        text.literal({3}, {"a", "", "\xC3\xA9"}, "03000000 01000000 61 00000000 02000000 c3a9"));
    s.reads("string-scalar", "A string array of rank 0", text.grid({}, {}).holding({"one"}));
    s.creates("string", "Lengths count bytes of UTF-8, and edge chunks are whole", text);
    s.creates("bytes", "Bytes of any length are not text", make("bytes"));
    s.updates("string-part", "The other strings of a chunk stay", text, {{Ranges{{1, 4}, {2, 5}}}});
  }
  const std::string vlen = codec("vlen-utf8");
  const Sample text = Sample::v3("string");
  s.reads("string-all-empty", "Empty strings are not the fill value", text.holding({""}));
  s.reads("string-f-order", "Order F applies to strings", Sample::v2("string").set("order", "'F'"));
  s.reads("string-blosc", "A compressed size that is not known ahead",
          Sample::v2("string").roomy().compressor(v2_blosc("lz4", 1)));
  s.reads("string-gzip", "A decoded size that is not known ahead",
          text.roomy().codecs({vlen, gzip()}));
  s.reads("string-transposed", "Strings are transposed", text.codecs({transpose({1, 0}), vlen}));
  s.reads("string-sharded", "Inner chunks of strings", sharded(sharding({2, 3}, {vlen}), "string"));
  s.reads("string-stepped", "Strings are selected", text.select({{1, 5, 2}, {0, 7, 3}}));
}

void add_extension_types(const Section& s) {
  // A single chunk spelled out, since the peers lack several: the bit patterns are the values.
  for (const std::string name :
       {"float8_e3m4", "float8_e4m3", "float8_e4m3fnuz", "float8_e4m3b11fnuz", "float8_e5m2",
        "float8_e5m2fnuz", "float8_e8m0fnu"}) {
    s.reads(name, "The bits of " + name + " survive",
            Sample::v3(name).literal({4}, each_of("01 7e 80 ff"), "01 7e 80 ff"));
  }
  for (const std::string name :
       {"int2", "uint2", "int4", "uint4", "float4_e2m1fn", "float6_e2m3fn", "float6_e3m2fn"}) {
    s.reads(name, "The bytes codec stores " + name + " in a byte each",
            Sample::v3(name).literal({4}, each_of("00 01 02 03"), "00 01 02 03"));
  }
  s.reads("bfloat16", "The bits of bfloat16 survive", Sample::v3("bfloat16"));
  s.reads("bfloat16-big", "bfloat16 has a byte order", Sample::v3("bfloat16").codecs({big()}));
  s.creates("bfloat16", "The bits of bfloat16 survive", Sample::v3("bfloat16"));

  const Section time = s.under("time-types");
  time.reads("datetime", "Nanoseconds need all 64 bits",
             Sample::v3(numpy_time("datetime64", "ns")));
  time.reads("datetime-big", "A time is swapped as one word",
             Sample::v3(numpy_time("datetime64", "D")).codecs({big()}));
  time.reads("datetime-micro", "Microseconds have a Greek spelling",
             Sample::v3(numpy_time("datetime64", "\\u03bcs")));
  time.reads("timedelta-scaled", "A scale factor changes no count",
             Sample::v3(numpy_time("timedelta64", "ms", 10)));
  time.creates("timedelta-scaled", "The unit and its scale are recorded",
               Sample::v3(numpy_time("timedelta64", "s", 30)));

  const Section utf32 = s.under("utf32");
  utf32.reads("utf32", "length_bytes counts bytes, not characters", Sample::v3(utf32_type(28)));
  utf32.reads("utf32-big", "Each character is swapped by itself",
              Sample::v3(utf32_type(12)).codecs({big()}));
  utf32.creates("utf32", "Text is padded with zeros", Sample::v3(utf32_type(20)));

  const Section record = s.under("struct");
  const Sample pair = Sample::v3(record_type());
  record.reads("struct", "Fields are not aligned", pair);
  record.reads("struct-big", "Each field is swapped by itself",
               pair.codecs({big()}).literal({1}, {bits("01 02030405")}, "01 02030405"));
  record.reads("struct-nested", "A field may be a structure",
               Sample::v3(codec("struct", "'fields': [{'name': 'a', 'data_type': " + record_type() +
                                              "}, {'name': 'z', 'data_type': 'float32'}]")));
  record.creates("struct", "Fields are packed in order", pair);
}

}  // namespace

void add_type_cases(CaseList& list) {
  const Section v2(list, "types", "v2.dtype");
  const Section v3(list, "types", "v3.type");
  add_core_types(v2, v3);
  add_spelled_out(v2, v3.under("v3.bytes"));
  add_v2_types(v2);
  add_strings(Section(list, "strings", "vlen"));
  add_extension_types(v3.under("small-types"));
}

}  // namespace omnizarr::conformance
