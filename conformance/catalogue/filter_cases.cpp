// The codecs of numcodecs and of the extension registry. Those that change values have their bytes
// spelled out.
#include "conformance/catalogue/section.hpp"
#include "conformance/catalogue/spellings.hpp"

namespace omnizarr::conformance {
namespace {

struct StreamCodec {
  const char* id;
  const char* settings;
  const char* summary;
  bool compresses;
};

void add_numcodecs_streams(const Section& s) {
  const std::vector<StreamCodec> codecs = {
      {"lz4", "'acceleration': 1", "An LZ4 block after its size, not an LZ4 frame", true},
      {"bz2", "'level': 1", "A bzip2 stream", true},
      {"lzma", "'format': 1, 'check': -1, 'preset': 0, 'filters': null", "An xz stream", true},
      {"shuffle", "'elementsize': 4", "Bytes are gathered by their place in an element", false},
      {"crc32", "", "The checksum comes first", false},
      {"adler32", "", "The checksum comes first", false},
  };
  const Sample v2 = Sample::v2().roomy();
  const Sample v3 = Sample::v3().roomy();
  for (const auto& [id, settings, summary, compresses] : codecs) {
    const std::string entry = v2_codec(id, settings);
    const Sample old = compresses ? v2.compressor(entry) : v2.filters({entry});
    s.reads(id, summary, old);
    s.creates(id, summary, old);
    s.reads(id, summary,
            v3.codecs({little(), json(std::string("{'name': 'numcodecs.") + id +
                                      "', 'configuration': {" + settings + "}}")}));
  }
  const std::string zlib = v2_codec("zlib", "'level': 1");
  const std::string delta = v2_codec("delta", "'dtype': '<i4'");
  const std::string shuffle = v2_codec("shuffle", "'elementsize': 4");
  s.reads("zlib", "A zlib stream in v3",
          v3.codecs({little(), codec("numcodecs.zlib", "'level': 1")}));
  s.reads("crc32c", "This checksum comes last", v2.filters({v2_codec("crc32c")}));
  s.reads("crc32-at-end", "A checksum's place is a setting",
          v2.filters({v2_codec("crc32", "'location': 'end'")}));
  s.reads("shuffle-other-size", "elementsize need not be the element's",
          v2.filters({v2_codec("shuffle", "'elementsize': 2")}));
  s.reads("delta", "Sums wrap around, and start anew in each chunk", Sample::v2().filters({delta}));
  s.reads("delta-f-order", "Differences are taken in stored order",
          Sample::v2().set("order", "'F'").filters({delta}));
  s.reads("two-filters", "Filters are undone in reverse", v2.filters({delta, shuffle}));
  s.reads("filter-and-compressor", "The compressor is undone first",
          v2.filters({shuffle}).compressor(zlib));
  s.reads("compressor-as-filter", "A compressor may be a filter", v2.filters({zlib}));
  s.reads("filter-absent-chunk", "The fill value passes through no filter",
          Sample::v2().filters({delta}).sparse());
  s.creates("two-filters", "Filters are applied in order",
            v2.filters({delta, shuffle}).compressor(zlib));
  s.updates("delta", "Part of a chunk of differences", Sample::v2().filters({delta}),
            {{Ranges{{0, 1}, {1, 2}}}});
}

void add_numcodecs_values(const Section& s) {
  const auto one = [&](const char* name, const char* summary, const char* dtype, const char* id,
                       const char* settings, std::string_view values, std::string_view stored) {
    const std::vector<Element> elements = each_of(values);
    s.reads(name, summary,
            Sample::v2(dtype)
                .filters({v2_codec(id, settings)})
                .literal({static_cast<std::int64_t>(elements.size())}, elements, stored));
  };
  one("delta-narrow", "Differences are stored as astype, and summed as dtype", "<i2", "delta",
      "'dtype': '<i2', 'astype': '|i1'", "0064 00c8 012c 0122", "64 64 64 f6");
  one("fixedscaleoffset", "Stored values are divided, and then offset", "<f4", "fixedscaleoffset",
      "'offset': 10, 'scale': 2, 'dtype': '<f4', 'astype': '|u1'", "41200000 41280000 41600000",
      "00 01 08");
  one("quantize", "Stored values are widened", "<f8", "quantize",
      "'digits': 1, 'dtype': '<f8', 'astype': '<f4'", "3ff8000000000000 c000000000000000",
      "0000c03f 000000c0");
  one("bitround", "Stored values are final", "<f4", "bitround", "'keepbits': 3",
      "3fc00000 c0100000", "0000c03f 000010c0");
  one("astype", "Stored values are sign-extended", "<i4", "astype",
      "'encode_dtype': '<i2', 'decode_dtype': '<i4'", "00000102 fffffffe", "0201 feff");
  one("packbits", "The padding comes first, and the highest bit is the first", "|b1", "packbits",
      "", "01 00 01 01 00 00 00 00 01 01", "06 b0 c0");
  one("fletcher32", "The checksum of HDF5 comes last", "|u1", "fletcher32", "", "01 02 03 04",
      "01020304 06040805");
}

void add_packbits(const Section& s) {
  const auto one = [&](const char* name, const char* summary, const char* type,
                       const char* settings, std::string_view values, std::string_view stored) {
    const std::vector<Element> elements = each_of(values);
    s.reads(name, summary,
            Sample::v3(type)
                .codecs({codec("packbits", settings)})
                .literal({static_cast<std::int64_t>(elements.size())}, elements, stored));
  };
  const char* const ten = "01 00 01 01 00 00 00 00 01 01";
  one("packbits", "The lowest bit is the first", "bool", "", ten, "0d 03");
  one("packbits-first-byte", "The padding is counted ahead of the bits", "bool",
      "'padding_encoding': 'first_byte'", ten, "06 0d 03");
  one("packbits-last-byte", "The padding is counted after the bits", "bool",
      "'padding_encoding': 'last_byte'", ten, "0d 03 06");
  one("packbits-int4", "The low half of a byte is the first element", "int4", "", "01 0f 08",
      "f1 08");
  one("packbits-float6", "An element may span two bytes", "float6_e2m3fn", "", "01 3f 2a",
      "c1 af 02");
  one("packbits-range", "The kept bits are shifted back", "uint16",
      "'first_bit': 4, 'last_bit': 11", "0120 0ff0", "12 ff");
  one("packbits-sign", "The last kept bit is the sign", "int16", "'last_bit': 3", "0007 fff8",
      "87");
}

void add_value_codecs(const Section& s) {
  const auto one = [](const char* type, const Texts& codecs, std::string_view values,
                      std::string_view stored) {
    const std::vector<Element> elements = each_of(values);
    return Sample::v3(type).codecs(codecs).literal({static_cast<std::int64_t>(elements.size())},
                                                   elements, stored);
  };
  const Section scale = s.under("scale-offset");
  scale.reads("scale-offset", "Stored values are divided, and then offset",
              one("float32", {codec("scale_offset", "'offset': 1, 'scale': 4"), little()},
                  "3fc00000 40400000", "00000040 00000041"));
  scale.reads("scale-offset-wide", "The offset does not pass through a double",
              one("int64", {codec("scale_offset", "'offset': 9007199254740993"), little()},
                  "0020000000000003", "0200000000000000"));
  scale.reads("scale-offset-unstated", "Without settings it changes nothing",
              one("int16", {codec("scale_offset"), little()}, "0102 fffe", "0201 feff"));

  const Section cast = s.under("cast-value");
  const std::string to_uint8 = codec("cast_value", "'data_type': 'uint8'");
  cast.reads("cast-value", "Values are converted, not reinterpreted",
             one("float32", {to_uint8, little()}, "40400000 437f0000", "03 ff"));
  cast.reads("cast-value-big", "The byte order is that of the stored type",
             one("int64", {codec("cast_value", "'data_type': 'int16'"), big()},
                 "fffffffffffffffe 0000000000000102", "fffe 0102"));
  cast.reads("cast-value-map", "The map is applied before the cast",
             one("float32",
                 {codec("cast_value",
                        "'data_type': 'uint8', 'scalar_map': {'encode': [['NaN', 0]], 'decode': "
                        "[[0, 'NaN']]}"),
                  little()},
                 "7fc00000 3f800000", "00 01"));
  cast.reads("scale-offset-cast-value", "The cast is undone first",
             one("uint16", {codec("scale_offset", "'offset': 1000"), to_uint8, little()},
                 "03e8 04e7", "00 ff")
                 .fill("1000", bits("03e8")));

  const Section round = s.under("bitround");
  round.reads("bitround", "Stored values are final",
              one("float32", {codec("bitround", "'keepbits': 3"), little()}, "3fc00000 c0100000",
                  "0000c03f 000010c0"));
  round.reads(
      "bitround-integer", "It applies to integers too",
      one("uint16", {codec("bitround", "'keepbits': 2"), little()}, "0300 0003", "0003 0300"));

  const Section shape = s.under("reshape");
  const std::vector<Element> twelve = each_of("00 01 02 03 04 05 06 07 08 09 0a 0b");
  const auto reshaped = [&](const char* lengths, const char* stored) {
    return Sample::v3("uint8")
        .codecs({codec("reshape", std::string("'shape': ") + lengths), transpose({1, 0}), little()})
        .literal({2, 2, 3}, twelve, stored);
  };
  shape.reads("reshape", "Later codecs see the new shape",
              reshaped("[3, 4]", "000408 010509 02060a 03070b"));
  shape.reads("reshape-inferred", "-1 takes what is left",
              reshaped("[-1, 6]", "0006 0107 0208 0309 040a 050b"));
  shape.reads("reshape-axes", "A list multiplies input axes",
              reshaped("[[0, 1], [2]]", "00030609 0104070a 0205080b"));
}

}  // namespace

void add_filter_cases(CaseList& list) {
  const Section wrapped(list, "numcodecs", "numcodecs");
  add_numcodecs_streams(wrapped);
  add_numcodecs_values(wrapped);
  const Section registered(list, "extension-codecs", "packbits");
  add_packbits(registered);
  add_value_codecs(registered);
}

}  // namespace omnizarr::conformance
