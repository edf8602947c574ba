// Codec lists and settings that must be refused.
#include "conformance/catalogue/section.hpp"
#include "conformance/catalogue/spellings.hpp"

namespace omnizarr::conformance {
namespace {

void add_v2_codecs(const Section& s) {
  const Sample plain = Sample::v2();
  const Sample zlib = plain.compressor(v2_codec("zlib", "'level': 1"));
  s.refuses("compressor-missing", "The compressor is required, if only as null",
            plain.restate("compressor", ""));
  s.refuses("compressor-unknown", "An unknown compressor is not skipped",
            plain.restate("compressor", "{'id': 'example'}"));
  s.refuses("compressor-no-id", "A compressor has an id",
            zlib.restate("compressor", "{'level': 1}"));
  s.refuses("compressor-empty", "An empty object is not null", plain.restate("compressor", "{}"));
  s.refuses("compressor-bare-name", "A compressor is an object",
            zlib.restate("compressor", "'zlib'"));
  s.refuses("compressor-list", "There is one compressor",
            zlib.restate("compressor", "[{'id': 'zlib', 'level': 1}]"));
  s.refuses("compressor-v3-form", "v2 has id, not name",
            zlib.restate("compressor", codec("zlib", "'level': 1")));
  s.refuses("compressor-id-number", "An id is a string", zlib.restate("compressor", "{'id': 1}"));

  const Section filters = s.under("v2.filters");
  filters.refuses("filter-unknown", "An unknown filter is not skipped",
                  plain.restate("filters", "[{'id': 'example'}]"));
  filters.refuses("filter-no-id", "A filter has an id",
                  plain.restate("filters", "[{'dtype': '<i4'}]"));
  filters.refuses("filter-null", "A filter is an object", plain.restate("filters", "[null]"));
  filters.refuses("filters-object", "Filters are a list",
                  plain.restate("filters", "{'id': 'shuffle', 'elementsize': 4}"));
  filters.refuses("filters-string", "Filters are a list", plain.restate("filters", "'none'"));
  s.under("vlen").refuses("string-no-codec", "Objects need a codec",
                          Sample::v2("string").restate("filters", "null"));
}

void add_invalid_chains(const Section& s) {
  const Sample plain = Sample::v3();
  const Sample zipped = plain.codecs({little(), gzip()});
  const Sample swapped = plain.codecs({transpose({1, 0}), little()});
  const auto chain = [&](const char* name, const char* summary, const Sample& sample,
                         const Texts& codecs) {
    s.refuses(name, summary, sample.restate("codecs", list_text(codecs)));
  };
  chain("unknown-last", "An unknown codec is not skipped", plain,
        {little(), codec("example.codec")});
  chain("unknown-first", "Nor is one ahead of bytes", plain, {codec("example.codec"), little()});
  chain("unknown-alone", "Nor is it taken for bytes", plain, {codec("example.codec")});
  chain("unknown-bare", "Nor is one with a bare name", plain, {little(), "'example.codec'"});
  chain("two-bytes", "There is one array-to-bytes codec", plain, {little(), little()});
  chain("bytes-and-sharding", "Sharding is an array-to-bytes codec", sharded(),
        {sharding({2, 3}), little()});
  chain("compressor-first", "A compressor cannot take an array", zipped, {gzip(), little()});
  chain("transpose-last", "A transpose cannot take bytes", swapped, {little(), transpose({1, 0})});
  s.refuses("object", "Codecs are a list", plain.restate("codecs", little()));

  const Section form = s.under("v3.extension");
  const auto entry = [&](const char* name, const char* summary, const char* text) {
    form.refuses(name, summary, zipped.restate("codecs", list_text({little(), text})));
  };
  entry("no-name", "A codec has a name", "{'configuration': {'level': 5}}");
  entry("v2-form", "v3 has name, not id", "{'id': 'gzip', 'level': 5}");
  entry("name-number", "A name is a string", "{'name': 1}");
  entry("name-capitals", "Names are in lower case",
        "{'name': 'GZIP', 'configuration': {'level': 5}}");
  entry("configuration-list", "A configuration is an object",
        "{'name': 'gzip', 'configuration': [5]}");
  form.refuses("null-entry", "null is no codec",
               plain.restate("codecs", list_text({little(), "null"})));

  const Section types = s.under("v3.codecs.types");
  // Small values, since a reader that is fooled takes the first for a count, and allocates by it.
  types.refuses(
      "vlen-for-numbers", "vlen-utf8 takes only strings",
      plain.holding({bits("00000001")}).restate("codecs", list_text({codec("vlen-utf8")})));
  types.refuses("bytes-for-strings", "bytes takes only fixed sizes",
                Sample::v3("string").restate("codecs", list_text({little()})));
}

void add_settings(const Section& s) {
  const Sample plain = Sample::v3();
  const auto endian = [&](const char* name, const char* summary, const char* value) {
    s.refuses(std::string("endian-") + name, summary, plain.respell("'little'", value));
  };
  endian("native", "The writer's native order is unknown", "'native'");
  endian("capitals", "An unknown order is not taken for little", "'BIG'");
  endian("symbol", "NumPy's symbols are not Zarr's", "'<'");
  endian("boolean", "The order is a string", "true");

  const Sample swapped = plain.codecs({transpose({1, 0}), little()});
  const auto order = [&](const char* name, const char* summary, const char* value) {
    s.under("v3.transpose")
        .refuses(std::string("transpose-") + name, summary, swapped.respell("[1, 0]", value));
  };
  order("repeated", "Each axis occurs once", "[1, 1]");
  order("short", "Each axis occurs", "[0]");
  order("long", "There are no further axes", "[1, 0, 2]");
  order("empty", "An empty order is not the identity", "[]");
  order("from-one", "Axes count from 0", "[2, 1]");
  order("negative", "Axes do not count from the end", "[-1, 0]");
  order("fraction", "An axis is not rounded", "[1.5, 0]");
  order("null", "The order has no default", "null");
  s.under("v3.transpose")
      .refuses("transpose-no-order", "The order is required",
               swapped.respell("'order': [1, 0]", ""));
}

void add_sharding(const Section& s) {
  const auto refuses = [&](const char* clause, const char* name, const char* summary,
                           const std::string& from, const std::string& to) {
    s.under(clause).refuses(name, summary, sharded().respell(from, to));
  };
  const char* const shape = "v3.sharding.shape";
  refuses(shape, "shape-not-dividing", "Inner chunks divide the shard", "[2, 3]", "[3, 3]");
  refuses(shape, "shape-larger", "An inner chunk fits the shard", "[2, 3]", "[8, 3]");
  refuses(shape, "shape-zero", "An inner length of 0 is not divided by", "[2, 3]", "[0, 3]");
  refuses(shape, "shape-negative", "An inner length is positive", "[2, 3]", "[-2, -3]");
  refuses(shape, "shape-fewer-axes", "Inner chunks have the shard's rank", "[2, 3]", "[2]");
  refuses(shape, "shape-more-axes", "Inner chunks have the shard's rank", "[2, 3]", "[2, 3, 1]");
  refuses(shape, "shape-missing", "The inner shape is required", "'chunk_shape': [2, 3], ", "");
  s.under(shape).refuses(
      "shape-before-transpose", "It divides the shard as transposed",
      sharded().codecs({transpose({1, 0}), sharding({3, 2})}).respell("[3, 2]", "[2, 3]"));
  const char* const location = "v3.sharding.location";
  refuses(location, "location-unknown", "An unknown place is not taken for the end", "'end'",
          "'middle'");
  refuses(location, "location-capitals", "The place is in lower case", "'end'", "'END'");
  refuses(location, "location-number", "The place is a string", "'end'", "-1");

  const auto chain = [&](const char* name, const char* summary, const Texts& codecs,
                         const Texts& index) {
    s.refuses(name, summary,
              sharded().restate("codecs", list_text({sharding({2, 3}, codecs, index)})));
  };
  const Texts usual = {little(), crc32c()};
  chain("inner-unknown", "An unknown inner codec is not skipped",
        {little(), codec("example.codec")}, usual);
  chain("inner-two-bytes", "There is one inner array-to-bytes codec", {little(), little()}, usual);
  chain("index-unknown", "An unknown index codec is not skipped", {little()},
        {little(), crc32c(), codec("example.codec")});
  chain("index-gzip", "An index has a fixed size", {little()}, {little(), crc32c(), gzip()});
  chain("index-order", "A checksum cannot take an array", {little()}, {crc32c(), little()});
  chain("index-transpose-rank", "The index has one more axis", {little()},
        {transpose({0, 1}), little(), crc32c()});
  s.refuses("no-configuration", "Sharding needs its configuration",
            sharded().restate("codecs", list_text({codec("sharding_indexed")})));
}

void add_extension_codecs(const Section& s) {
  const auto refuses = [&](const char* clause, const char* name, const char* summary,
                           const Sample& sample, const char* from, const char* to) {
    s.under(clause).refuses(name, summary, sample.respell(from, to));
  };
  const Sample flat = Sample::v3("uint8")
                          .codecs({codec("reshape", "'shape': [6]"), little()})
                          .literal({2, 3}, each_of("01 02 03 04 05 06"), "010203040506");
  refuses("reshape", "reshape-count", "The number of elements stays", flat, "[6]", "[7]");
  refuses("reshape", "reshape-two-inferred", "At most one length is inferred", flat, "[6]",
          "[-1, -1]");
  refuses("reshape", "reshape-falling-axes", "Input axes rise", flat, "[6]", "[[1], [0]]");
  const Sample packed =
      Sample::v3("uint8")
          .codecs({codec("packbits", "'padding_encoding': 'none', 'first_bit': 0, 'last_bit': 3")})
          .literal({2}, each_of("01 02"), "21");
  refuses("packbits", "packbits-unknown-padding", "There are three ways to pad", packed, "'none'",
          "'both'");
  refuses("packbits", "packbits-bits-reversed", "The last bit is not before the first", packed,
          "'first_bit': 0", "'first_bit': 5");
  const Sample scaled = Sample::v3("int16")
                            .codecs({codec("scale_offset", "'offset': 5"), little()})
                            .literal({2}, each_of("0006 7fff"), "0100 fa7f");
  refuses("scale-offset", "scale-offset-unknown-setting", "Further settings are reserved", scaled,
          "'offset'", "'bias': 1, 'offset'");
  refuses("scale-offset", "scale-offset-fraction", "The offset has the array's type", scaled,
          "'offset': 5", "'offset': 4.5");
  refuses("scale-offset", "scale-offset-overflow", "A decoded value is not wrapped", scaled,
          "'offset': 5", "'offset': 6");
  const Sample cast = Sample::v3("uint8")
                          .codecs({codec("cast_value", "'data_type': 'int16'"), little()})
                          .literal({2}, each_of("01 ff"), "0100 ff00");
  refuses("cast-value", "cast-value-unknown-setting", "Further settings are reserved", cast,
          "'data_type': 'int16'", "'data_type': 'int16', 'bias': 1");
  refuses("cast-value", "cast-value-no-type", "The stored type is required", cast,
          "'data_type': 'int16'", "");
  s.under("cast-value")
      .refuses("cast-value-out-of-range", "A decoded value is not wrapped",
               cast.edit_chunk(overwrite(-1, "\x01")));
}

}  // namespace

void add_invalid_codec_cases(CaseList& list) {
  const Section s(list, "chains", "v3.codecs");
  add_v2_codecs(s.under("v2.compressor"));
  add_invalid_chains(s);
  add_settings(s.under("v3.bytes"));
  add_sharding(Section(list, "sharding", "v3.sharding.codecs"));
  add_extension_codecs(Section(list, "extension-codecs", "reshape"));
}

}  // namespace omnizarr::conformance
