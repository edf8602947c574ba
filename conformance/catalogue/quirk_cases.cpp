// What real writers produce against the spec, or where it is silent. Each has one possible meaning.
#include "conformance/catalogue/section.hpp"
#include "conformance/catalogue/spellings.hpp"
#include "conformance/catalogue/stream_codecs.hpp"

namespace omnizarr::conformance {
namespace {

Edit encoded_as(const char* name) {
  return [name](const std::string& bytes) { return encode_stream(name, "{}", bytes); };
}

void add_common(const Section& s, const Sample& plain, const Sample& floats, const Sample& flags) {
  const auto fill = [](const Sample& sample, const char* text) {
    return sample.sparse().restate("fill_value", text);
  };
  s.reads("json-bare-nan", "NaN without quotes",
          fill(floats.fill("'NaN'", bits("7fc00000")), "NaN"));
  s.reads("json-byte-order-mark", "A byte-order mark ahead of the document",
          plain.edit_document(
              [](const std::string& text) { return std::string(byte_order_mark) + text; }));
  s.reads("fill-float-for-int", "7.0 for an integer type", fill(plain, "7.0"));
  s.reads("fill-quoted-number", "A number in quotes", fill(plain, "'7'"));
  s.reads("fill-in-list", "A fill value in a list", fill(plain, "[7]"));
  s.reads("fill-int-for-bool", "1 for true", fill(flags, "1"));
  s.reads("fill-missing", "No fill value, where no chunk needs one",
          plain.restate("fill_value", ""));
  s.reads("fill-out-of-range", "A fill value out of range, where no chunk needs it",
          plain.restate("fill_value", "4294967296"));
  s.reads("short-edge-chunk", "An edge chunk cut to the array's bounds",
          plain.grid({3}, {4}).edit_chunk(drop_last(4)));
  s.reads("stray-file", "A file that is neither metadata nor a chunk",
          plain.with_file(".DS_Store", "x"));
}

void add_v2_quirks(const Section& s) {
  const Sample plain = Sample::v2();
  const Sample zlib = plain.compressor(v2_codec("zlib", "'level': 1"));
  const Sample blosc = plain.roomy().compressor(v2_blosc("lz4", 2));
  const Sample nested = plain.keys("", "/");
  s.reads("scalar-for-list", "Plain numbers for a shape and chunks",
          plain.grid({10}, {4}).restate("shape", "10").restate("chunks", "4"));
  s.reads("null-member", "A separator that is null", plain.restate("dimension_separator", "null"));
  s.reads("missing-filters", "No filters member", plain.restate("filters", ""));
  s.reads("zero-chunk-length", "A chunk length of 0 on an empty axis",
          plain.grid({0}, {1}).restate("chunks", "[0]"));
  s.reads("fill-zero-for-text", "0 for a string", Sample::v2("string").fill("0", "").sparse());
  s.reads("fill-real-for-complex", "A plain number for a complex type",
          Sample::v2("<c8").sparse().restate("fill_value", "2.0"));
  s.reads("fill-hex", "Hex bits, as v3 has them",
          Sample::v2("<f4").sparse().restate("fill_value", "'0x40000000'"));
  s.reads("fill-null-absent", "Zeros for an absent chunk that has no fill value",
          plain.fill("null", bits("00000000")).sparse());
  s.reads("one-byte-order", "A byte order on a one-byte type",
          Sample::v2("|u1").restate("dtype", "'>u1'"));
  s.reads("bfloat16", "A type that the spec lacks", Sample::v2("bfloat16"));
  s.reads("raw-compressor", "The compressor of N5", plain.restate("compressor", "{'type': 'raw'}"));
  s.reads("codec-quoted-number", "A level in quotes", zlib.respell("'level': 1", "'level': '1'"));
  s.reads("codec-extra-member", "A setting that decoding does not need",
          blosc.respell("'clevel'", "'nthreads': 2, 'clevel'"));
  s.reads("codec-odd-setting", "A shuffle by GDAL's name",
          blosc.respell("'shuffle': 2", "'shuffle': 'BIT'"));
  s.reads("zlib-holds-gzip", "A gzip stream under the name zlib",
          zlib.encoding("zlib", encoded_as("gzip")));
  s.reads("blosc-trailing-bytes", "16 bytes after the frame",
          blosc.edit_chunk(append(std::string(16, '\0'))));
  s.reads("undeclared-nesting", "Nested keys that the metadata does not declare",
          nested.restate("dimension_separator", ""));
  s.reads("declared-nesting", "Flat keys where nested ones are declared",
          plain.restate("dimension_separator", "'/'"));
}

void add_v3_quirks(const Section& s) {
  const Sample plain = Sample::v3();
  const Sample zipped = plain.codecs({little(), gzip()});
  s.reads("attributes-bare-nan", "NaN without quotes in attributes",
          plain.restate("attributes", "{'a': NaN}"));
  s.reads("null-attributes", "Attributes that are null", plain.restate("attributes", "null"));
  s.reads("null-dimension-names", "Dimension names that are null",
          plain.restate("dimension_names", "null"));
  s.reads("fill-null", "A fill value of null, where no chunk needs one",
          plain.restate("fill_value", "null"));
  s.reads("julia-complex", "Julia's name of complex64",
          Sample::v3("complex64").restate("data_type", "'complexf32'"));
  s.reads("unregistered-type", "zarr-python's name for fixed bytes",
          Sample::v3(codec("null_terminated_bytes", "'length_bytes': 4")));
  s.reads("endian-codec", "The early name of bytes",
          plain.codecs({big()}).respell("'bytes'", "'endian'"));
  s.reads("transpose-letter", "An order of F",
          plain.codecs({transpose({1, 0}), little()}).respell("[1, 0]", "'F'"));
  s.reads("no-bytes-codec", "No array-to-bytes codec",
          zipped.restate("codecs", list_text({gzip()})));
  s.reads("no-codecs", "An empty list of codecs", plain.restate("codecs", "[]"));
  s.reads("no-endian", "No byte order for a wide type",
          plain.restate("codecs", list_text({codec("bytes")})));
  s.reads("codec-no-level", "No level, which only encoding needs",
          zipped.respell("'level': 5", ""));
  s.reads("codec-extra-member", "A setting that decoding does not need",
          zipped.respell("'level'", "'mtime': 0, 'level'"));
  s.reads("gzip-holds-zlib", "A zlib stream under the name gzip",
          zipped.encoding("gzip", encoded_as("zlib")));
  s.reads(
      "shard-empty-marker", "An empty entry whose offset is 0",
      sharded().grid({4, 6}, {4, 6}).hole({{0, 2}, {0, 3}}).framed({.edit_index = [](auto& index) {
        index[0] = 0;
      }}));
}

}  // namespace

void add_quirk_cases(CaseList& list) {
  const Section s(list, "quirks", "quirks");
  add_common(s, Sample::v2(), Sample::v2("<f4"), Sample::v2("|b1"));
  add_common(s, Sample::v3(), Sample::v3("float32"), Sample::v3("bool"));
  add_v2_quirks(s);
  add_v3_quirks(s);
}

}  // namespace omnizarr::conformance
