// The registered codecs that hold a list of other codecs: conditional and n5_default.
#include "conformance/catalogue/section.hpp"
#include "conformance/catalogue/spellings.hpp"

namespace omnizarr::conformance {
namespace {

std::string conditional_of(const Texts& codecs, const std::string& settings = {}) {
  return codec("conditional",
               "'codecs': " + list_text(codecs) + (settings.empty() ? "" : ", ") + settings);
}

std::string n5_default_of(const Texts& codecs) {
  return codec("n5_default", "'codecs': " + list_text(codecs));
}

/// The reference encoder applies every codec to the first chunk, and varies the mask from there.
void add_conditional(const Section& s) {
  const auto with = [](const std::string& wrapper) {
    return Sample::v3().codecs({little(), wrapper});
  };
  const Sample one = with(conditional_of({gzip()}));
  const Sample two = with(conditional_of({gzip(), crc32c()}));
  s.reads("one-codec", "Each chunk says whether it is compressed", one);
  s.reads("two-codecs", "Bit 0 is the first codec, and decoding starts with the last", two);
  s.reads("literal", "The mask comes ahead of the data",
          Sample::v3("uint16")
              .codecs({little(), conditional_of({gzip(), crc32c()})})
              .literal({2}, each_of("0201 0403"), "0001020304"));
  s.reads("header-bits", "A longer header has its reserved bytes after the first",
          with(conditional_of({gzip(), crc32c()}, "'header_bits': 24")));
  Texts nine(8, crc32c());
  nine.push_back(gzip());
  s.reads("nine-codecs", "By default the header has as many bytes as its bits need",
          with(conditional_of(nine)));
  s.reads("then-checksum", "A later codec covers the header too",
          Sample::v3().codecs({little(), conditional_of({gzip()}), crc32c()}));
  s.reads("sharded", "Each inner chunk has a mask of its own",
          sharded(sharding({2, 3}, {little(), conditional_of({gzip()})})));
  s.reads("strings", "The size of the data need not be known",
          Sample::v3("string").codecs({codec("vlen-utf8"), conditional_of({gzip()})}));

  s.refuses("reserved-bit", "A set bit without a codec means that the data is encoded otherwise",
            one.edit_chunk(overwrite(0, "\x03")));
  s.refuses("checksum", "A checksum that the mask names is checked", two.edit_chunk(flip_bit(-1)));
  s.refuses("header-only", "A header is not a chunk", one.edit_chunk(replace_with({'\0'})));
  const auto stating = [&](const std::string& wrapper) {
    return one.restate("codecs", list_text({little(), wrapper}));
  };
  s.refuses("no-codecs", "The list is required", stating(codec("conditional", "'header_bits': 8")));
  s.refuses("header-bits-odd", "The header is whole bytes",
            stating(conditional_of({gzip()}, "'header_bits': 12")));
  s.refuses("header-bits-few", "The header has a bit for each codec",
            stating(conditional_of(nine, "'header_bits': 8")));
  s.refuses("array-codec", "Every listed codec is from bytes to bytes",
            stating(conditional_of({gzip(), transpose({1, 0})})));
}

void add_n5_default(const Section& s) {
  const auto n5 = [](const std::string& type, const Texts& codecs) {
    return Sample::v3(type).keys("v2", "/").codecs({n5_default_of(codecs)});
  };
  const std::string reversal = transpose({1, 0});
  const Sample raw = n5("int32", {reversal, big()});
  const auto in_chunks_of = [](const Sample& sample, const std::string& shape) {
    return sample.restate("chunk_grid", codec("regular", "'chunk_shape': " + shape));
  };
  s.reads("raw", "The header has the lengths in the array's order, and the first axis is fastest",
          raw);
  s.reads("gzip", "The header is not compressed", n5("float64", {reversal, big(), gzip()}));
  s.reads("uint8", "A type of one byte needs no byte order",
          n5("uint8", {reversal, codec("bytes")}));
  s.reads("rank-3", "All axes are reversed",
          n5("uint16", {transpose({2, 1, 0}), big()}).grid({3, 4, 5}, {2, 3, 4}));
  s.reads("cut-block", "A block may end where the array ends",
          in_chunks_of(raw.grid({5, 7}, {5, 7}), "[8, 9]"));
  s.reads("small-block", "A block that is smaller than its chunk is padded with the fill value",
          in_chunks_of(raw.only({{0, 2}, {0, 3}}), "[5, 7]"));
  s.reads("large-block", "A block that is larger than its chunk is truncated",
          in_chunks_of(raw.grid({5, 7}, {6, 9}), "[5, 7]"));

  s.refuses("mode", "Only the default mode is allowed", raw.edit_chunk(overwrite(1, "\x02")));
  s.refuses("rank", "The header has the array's rank", raw.edit_chunk(overwrite(3, "\x01")));
  s.refuses("short-block", "The data has the shape in the header", raw.edit_chunk(drop_last(4)));
  const auto stating = [&](const Texts& codecs) {
    return raw.restate("codecs", list_text({n5_default_of(codecs)}));
  };
  s.refuses("no-transpose", "The first codec is a transpose", stating({big()}));
  s.refuses("other-order", "The transpose reverses the axes", stating({transpose({0, 1}), big()}));
  s.refuses("little-endian", "The bytes are big-endian", stating({reversal, little()}));
}

}  // namespace

void add_wrapping_codec_cases(CaseList& list) {
  add_conditional(Section(list, "conditional", "conditional"));
  add_n5_default(Section(list, "n5-default", "n5-default"));
}

}  // namespace omnizarr::conformance
