#include "zarr/metadata/quirk_testing.hpp"

namespace omnizarr::testing {
namespace {

using enum Strict;
using Samples = std::vector<QuirkSample>;

// The int16 values 1 and 2, in containers that store them without compression.
const std::string one_two = "01000200";
const std::string blosc_frame = "02010202 04000000 04000000 14000000" + one_two;
const std::string zlib_stream = "7801 010400fbff" + one_two + "000c0004";
const std::string gzip_stream = "1f8b0800000000000003 010400fbff" + one_two + "fbdaceab 04000000";

std::string gzip_codec(const std::string& settings) {
  return little_endian + R"(, {"name": "gzip", "configuration": {)" + settings + "}}";
}

/// The v3 `codecs`, as the array's own, in a shard, and in a shard within a shard.
void at_each_depth(Samples& samples, const std::string& id, std::string codecs, std::string chunk,
                   const std::string& elements = one_two, const std::string& shape = "[2]") {
  for (int depth = 0; depth < 3; ++depth) {
    samples.push_back(
        {id, refuses, v3_keys({{"shape", shape}, {"codecs", "[" + codecs + "]"}}, {{"c/0", chunk}}),
         elements});
    const std::string list = sharded("[2]", codecs);
    codecs = list.substr(1, list.size() - 2);
    chunk = shard_hex({chunk});
  }
}

void add_document_samples(Samples& samples) {
  const auto v2 = [&](const char* id, Strict strict, const Members& changes) {
    samples.push_back({id, strict, v2_keys(changes, {{"0", one_two}}), one_two});
  };
  const auto v3 = [&](const char* id, const Members& changes) {
    samples.push_back({id, refuses, v3_keys(changes, {{"c/0", one_two}}), one_two});
  };
  v3("json-bare-nan", {{"attributes", R"({"range": [-Infinity, NaN], "text": "NaN"})"}});
  v2("scalar-for-list", refuses, {{"shape", "2"}, {"chunks", "2"}});
  v3("scalar-for-list", {{"shape", "2"}, {"chunk_grid", regular_grid("2")}});
  v3("scalar-for-list", {{"dimension_names", R"("x")"}});
  v2("null-member", refuses, {{"dimension_separator", "null"}});
  for (const char* member : {"attributes", "dimension_names", "storage_transformers"}) {
    v3("null-member", {{member, "null"}});
  }
  v2("v2-extra-member", accepts, {{"_NCZARR_ARRAY", R"({"storage": "chunked"})"}});
  v2("v2-missing-member", refuses, {{"filters", ""}});
  v2("empty-filters", accepts, {{"filters", "[]"}});
  v2("raw-compressor", refuses, {{"compressor", R"({"type": "raw"})"}});
  v2("raw-compressor", refuses, {{"filters", R"([{"type": "raw"}])"}});
  v3("no-bytes-codec", {{"codecs", ""}});
  for (Keys keys : {v2_keys({}), v3_keys({})}) {
    keys.begin()->second.insert(0, "\xEF\xBB\xBF");
    samples.push_back({"json-byte-order-mark", accepts, keys, "00000000"});
  }
  const std::string rectilinear =
      R"({"name": "rectilinear", "configuration": {"kind": "inline", "chunk_shapes": [0]}})";
  samples.push_back(
      {"zero-chunk-length", accepts, v2_keys({{"shape", "[0]"}, {"chunks", "[0]"}}), ""});
  for (const Members& changes :
       {Members{{"shape", "[0]"}, {"chunk_grid", regular_grid("[0]")}},
        Members{{"shape", "[0]"}, {"chunk_grid", rectilinear}},
        Members{
            {"shape", "[0]"}, {"chunk_grid", regular_grid("[0]")}, {"codecs", sharded("[0]")}}}) {
    samples.push_back({"zero-chunk-length", refuses, v3_keys(changes), ""});
  }
}

void add_type_samples(Samples& samples) {
  const auto v2 = [&](const char* id, Strict strict, const char* dtype, const std::string& hex) {
    samples.push_back(
        {id, strict, v2_keys({{"dtype", dtype}, {"fill_value", "null"}}, {{"0", hex}}), hex});
  };
  for (const char* dtype : {R"("<u1")", R"(">i1")", R"("<b1")", R"(">S1")", R"("<V1")"}) {
    v2("one-byte-order", accepts, dtype, "0001");
  }
  // The fields keep their own byte orders, in the fill value too.
  const Members record = {{"dtype", R"([["a", "<u1"], ["b", ">u2"], ["c", "<u2"]])"},
                          {"shape", "[1]"},
                          {"fill_value", R"("AQACAwA=")"}};
  samples.push_back({"one-byte-order", accepts, v2_keys(record), "0102000300"});
  v2("unregistered-data-type", accepts, R"("bfloat16")", "803f0040");
  const std::string text_type =
      R"({"name": "null_terminated_bytes", "configuration": {"length_bytes": 2}})";
  samples.push_back({"unregistered-data-type", accepts,
                     v3_keys({{"data_type", text_type}, {"fill_value", R"("YQ==")"}}), "61006100"});
  v2("julia-complex", refuses, R"("complexf32")", "0000803f000000400000404000008040");
  samples.push_back({"julia-complex", refuses,
                     v3_keys({{"data_type", R"("complexf64")"},
                              {"shape", "[1]"},
                              {"fill_value", R"({"re": 1.0, "im": "-Infinity"})"}}),
                     "000000000000f03f000000000000f0ff"});
}

struct FillSample {
  const char* id;
  const char* dtype;      ///< Null for v3 alone.
  const char* data_type;  ///< Null for v2 alone.
  const char* fill;
  const char* element;
  Strict in_v2 = refuses;
};

void add_fill_samples(Samples& samples) {
  const char* const time =
      R"({"name": "numpy.datetime64", "configuration": {"unit": "s", "scale_factor": 1}})";
  const char* const text =
      R"({"name": "fixed_length_utf32", "configuration": {"length_bytes": 4}})";
  const std::vector<FillSample> fills = {
      {"json-bare-nan", R"("<f4")", R"("float32")", "NaN", "0000c07f"},
      {"json-bare-nan", R"("<c8")", R"("complex64")", "[-Infinity, 0]", "000080ff00000000"},
      {"fill-float-for-int", R"("|u1")", R"("uint8")", "7.0", "07"},
      {"fill-float-for-int", R"(">i4")", R"("int32")", "-1e2", "9cffffff"},
      {"fill-float-for-int", R"("<u8")", R"("uint64")", "9007199254740993.0", "0100000000002000"},
      {"fill-float-for-int", R"("<M8[s]")", time, "3.0", "0300000000000000"},
      {"fill-float-for-int", nullptr, R"("int4")", "3.0", "03"},
      {"fill-quoted-number", R"("<u2")", R"("uint16")", R"("12")", "0c00"},
      {"fill-quoted-number", R"("<f2")", R"("float16")", R"("-1.5")", "00be"},
      {"fill-quoted-number", R"("<u8")", R"("uint64")", R"("18446744073709551615")",
       "ffffffffffffffff"},
      {"fill-quoted-number", R"("<c8")", R"("complex64")", R"(["1", "2"])", "0000803f00000040"},
      {"fill-in-list", R"("<i2")", R"("int16")", "[-77]", "b3ff"},
      {"fill-in-list", R"("<f4")", R"("float32")", R"(["NaN"])", "0000c07f"},
      {"fill-in-list", R"("|b1")", R"("bool")", "[true]", "01"},
      {"fill-in-list", R"("<U1")", text, R"(["a"])", "61000000"},
      {"fill-in-list", R"("<c8")", R"("complex64")", "[[1, 2]]", "0000803f00000040"},
      {"fill-int-for-bool", R"("|b1")", R"("bool")", "1", "01"},
      {"fill-int-for-bool", R"("|b1")", R"("bool")", "0", "00"},
      {"fill-zero-for-text", R"("<U1")", text, "0", "00000000", accepts},
      {"fill-zero-for-text", R"("|S2")", R"("r16")", "0", "0000", accepts},
      {"fill-zero-for-text", R"([["a", "<i2"]])", nullptr, "0", "0000", accepts},
      {"fill-real-for-complex", R"("<c8")", R"("complex64")", "1.0", "0000803f00000000", accepts},
      {"fill-other-spelling", R"("<f4")", nullptr, R"("0x3f800000")", "0000803f"},
      {"fill-other-spelling", R"([["a", ">i2"]])", nullptr, R"({"a": 1})", "0100"},
      {"fill-missing", R"("<f4")", R"("float32")", "", "00000000"},
      {"fill-missing", nullptr, R"("bool")", "null", "00"},
  };
  for (const auto& [id, dtype, data_type, fill, element, in_v2] : fills) {
    const std::string both = std::string(element) + element;
    if (dtype != nullptr) {
      samples.push_back({id, in_v2, v2_keys({{"dtype", dtype}, {"fill_value", fill}}), both});
    }
    if (data_type != nullptr) {
      samples.push_back(
          {id, refuses, v3_keys({{"data_type", data_type}, {"fill_value", fill}}), both});
    }
  }
  samples.push_back({"fill-zero-for-text", accepts,
                     v2_keys({{"dtype", R"("|O")"}, {"filters", R"([{"id": "vlen-utf8"}])"}}),
                     ",,"});
  samples.push_back(
      {"fill-zero-for-text", refuses,
       v3_keys({{"data_type", R"("bytes")"}, {"codecs", R"([{"name": "vlen-bytes"}])"}}), ",,"});
  for (const char* fill : {"32768", "0.5", R"("NaN")"}) {
    const Members changes = {{"fill_value", fill}};
    samples.push_back({"fill-out-of-range", refuses, v2_keys(changes, {{"0", one_two}}), one_two});
    samples.push_back(
        {"fill-out-of-range", refuses, v3_keys(changes, {{"c/0", one_two}}), one_two});
  }
}

void add_codec_samples(Samples& samples) {
  const auto v2 = [&](const char* id, Strict strict, const char* codec, const std::string& chunk) {
    samples.push_back({id, strict, v2_keys({{"compressor", codec}}, {{"0", chunk}}), one_two});
    const Members as_filter = {{"filters", "[" + std::string(codec) + "]"}};
    samples.push_back({id, strict, v2_keys(as_filter, {{"0", chunk}}), one_two});
  };
  v2("codec-quoted-number", accepts, R"({"id": "zlib", "level": "4"})", zlib_stream);
  v2("codec-extra-member", accepts, R"({"id": "zlib", "level": 4, "x": [{}]})", zlib_stream);
  v2("codec-odd-setting", accepts, R"({"id": "blosc", "shuffle": "BIT"})", blosc_frame);
  v2("gzip-holds-zlib", refuses, R"({"id": "gzip", "level": 1})", zlib_stream);
  v2("gzip-holds-zlib", refuses, R"({"id": "zlib", "level": 1})", gzip_stream);
  v2("blosc-trailing-bytes", refuses, R"({"id": "blosc"})", blosc_frame + "00ff00");

  const std::string blosc = little_endian + R"(, {"name": "blosc", "configuration":
      {"cname": "lz4", "clevel": 0, "shuffle": "noshuffle", "typesize": 2, "blocksize": 0}})";
  const auto transposed = [](const std::string& order) {
    return R"({"name": "transpose", "configuration": {"order": )" + order + "}}, " + little_endian;
  };
  at_each_depth(samples, "codec-quoted-number", gzip_codec(R"("level": "4")"), gzip_stream);
  at_each_depth(samples, "codec-quoted-number", transposed(R"(["0"])"), one_two);
  at_each_depth(samples, "scalar-for-list", transposed("0"), one_two);
  at_each_depth(samples, "codec-extra-member", gzip_codec(R"("level": 4, "x": null)"), gzip_stream);
  at_each_depth(samples, "codec-odd-setting", gzip_codec(""), gzip_stream);
  at_each_depth(samples, "gzip-holds-zlib", gzip_codec(R"("level": 4)"), zlib_stream);
  at_each_depth(samples, "blosc-trailing-bytes", blosc, blosc_frame + "0000");
  at_each_depth(samples, "transpose-letter", transposed(R"("C")"), one_two);
  at_each_depth(samples, "endian-codec",
                R"({"name": "endian", "configuration": {"endian": "big"}})", "00010002");
  at_each_depth(samples, "no-bytes-codec", "", one_two);
  at_each_depth(samples, "no-bytes-codec", R"({"name": "bytes"})", one_two);
  at_each_depth(samples, "short-edge-chunk", little_endian, "0100", "0100", "[1]");
  samples.push_back({"transpose-letter", refuses,
                     v3_keys({{"shape", "[2, 2]"},
                              {"chunk_grid", regular_grid("[2, 2]")},
                              {"codecs", "[" + transposed(R"("F")") + "]"}},
                             {{"c/0/0", "0100030002000400"}}),
                     "0100020003000400"});
}

void add_shard_samples(Samples& samples) {
  const auto add = [&](const char* id, const std::string& codecs, const std::string& shard,
                       const std::string& elements = one_two) {
    samples.push_back({id, refuses, v3_keys({{"codecs", codecs}}, {{"c/0", shard}}), elements});
  };
  const std::string shard = shard_hex({one_two});
  const auto with_index = [](const std::string& codecs) {
    return sharded("[2]", little_endian, codecs);
  };
  add("scalar-for-list", sharded("2"), shard);
  add("codec-quoted-number", sharded(R"(["2"])"), shard);
  add("no-bytes-codec", with_index(""), shard);
  add("no-bytes-codec", with_index(R"({"name": "bytes"})"), shard);
  add("codec-extra-member",
      with_index(R"({"name": "bytes", "configuration": {"endian": "little", "x": 1}})"), shard);
  add("endian-codec", with_index(R"({"name": "endian", "configuration": {"endian": "big"}})"),
      one_two + "0000000000000000 0000000000000004");
  add("transpose-letter",
      sharded("[1]", little_endian,
              R"({"name": "transpose", "configuration": {"order": "F"}}, )" + little_endian),
      one_two + "0000000000000000 0200000000000000 0200000000000000 0200000000000000");
  const std::string marked =
      "0100 0000000000000000 0200000000000000 0200000000000000 ffffffffffffffff";
  const std::string inner = sharded("[1]");
  add("shard-empty-marker", inner, marked, "01000000");
  add("shard-empty-marker", sharded("[2]", inner.substr(1, inner.size() - 2)), shard_hex({marked}),
      "01000000");
}

void add_key_samples(Samples& samples) {
  const auto v2 = [&](const char* separator, const char* first, const char* second) {
    const Members changes = {
        {"shape", "[2, 1]"}, {"chunks", "[1, 1]"}, {"dimension_separator", separator}};
    samples.push_back({"separator-mismatch", refuses,
                       v2_keys(changes, {{first, "0100"}, {second, "0200"}}), one_two});
  };
  v2("", "0/0", "1/0");
  v2(R"("/")", "0.0", "1.0");
  v2(R"(".")", "0.0", "1/0");
  for (const auto& [encoding, key] : Members{{"default", "c.0.0"}, {"v2", "0/0"}}) {
    const Members changes = {{"shape", "[2, 1]"},
                             {"chunk_grid", regular_grid("[2, 1]")},
                             {"chunk_key_encoding", R"({"name": ")" + encoding + "\"}"}};
    samples.push_back({"separator-mismatch", refuses, v3_keys(changes, {{key, one_two}}), one_two});
  }
  const Members fortran = {{"shape", "[2, 2]"}, {"chunks", "[3, 3]"}, {"order", R"("F")"}};
  samples.push_back({"short-edge-chunk", refuses, v2_keys(fortran, {{"0.0", "0100030002000400"}}),
                     "0100020003000400"});
  const Members text = {{"shape", "[1]"},
                        {"dtype", R"("|O")"},
                        {"fill_value", R"("")"},
                        {"filters", R"([{"id": "vlen-utf8"}])"}};
  samples.push_back(
      {"short-edge-chunk", refuses, v2_keys(text, {{"0", "01000000 01000000 61"}}), "61,"});
}

}  // namespace

const std::string& QuirkSample::document() const {
  return keys.at(keys.contains(".zarray") ? ".zarray" : "zarr.json");
}

std::vector<QuirkSample> quirk_samples() {
  Samples samples;
  add_document_samples(samples);
  add_type_samples(samples);
  add_fill_samples(samples);
  add_codec_samples(samples);
  add_shard_samples(samples);
  add_key_samples(samples);
  return samples;
}

}  // namespace omnizarr::testing
