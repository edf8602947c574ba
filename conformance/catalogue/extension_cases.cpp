// zfp, and the rules for naming and spelling extensions.
#include "conformance/catalogue/section.hpp"
#include "conformance/catalogue/spellings.hpp"
#include "conformance/catalogue/trees.hpp"

namespace omnizarr::conformance {
namespace {

std::string zfp(const std::string& mode, const std::string& settings = {}) {
  return codec("zfp", "'mode': '" + mode + "'" + (settings.empty() ? "" : ", ") + settings);
}

/// The streams are what libzfp 1.0 makes of 1, 2, 3, 4, 5 and -6, which even the lossy modes keep
/// exactly. They are spelled out, so that a build without zfp has the same cases.
void add_zfp(const Section& s) {
  const auto floats = each_of("3f800000 40000000 40400000 40800000 40a00000 c0c00000");
  const auto stream = [](const Sample& sample, const Dims& shape,
                         const std::vector<Element>& elements, std::string hex) {
    hex.resize((hex.size() + 15) / 16 * 16, '0');  // libzfp writes whole words of 64 bits.
    return sample.literal(shape, elements, hex);
  };
  const auto reversible = [](const char* type) {
    return Sample::v3(type).codecs({zfp("reversible")});
  };
  const Sample plain = stream(reversible("float32"), {2, 3}, floats, "0992c0880823eb1a099c0400");
  s.reads("float32", "The stream has no header, and the last axis is zfp's x", plain);
  s.reads("float64", "The array's type is the stream's",
          stream(reversible("float64"), {2, 3},
                 each_of("3ff0000000000000 4000000000000000 4008000000000000 4010000000000000 "
                         "4014000000000000 c018000000000000"),
                 "0990088c8830b2ae91c04900"));
  s.reads("int32", "Integers are compressed as they are",
          stream(reversible("int32"), {2, 3},
                 each_of("00000001 00000002 00000003 00000004 00000005 fffffffa"),
                 "1f0000400004840544002991b508002701"));
  s.reads("int16", "A narrow integer is promoted to 31 bits",
          stream(reversible("int16"), {2, 3}, each_of("0001 0002 0003 0004 0005 fffa"),
                 "10800020001610810841d61a099c0400"));
  s.reads("rank-0", "Rank 0 is a field of one element",
          stream(reversible("float32"), {}, {floats[0]}, "010a0b"));
  s.reads("rank-1", "A field of two blocks",
          stream(reversible("float32"), {6}, floats, "0912bc2548bab939"));
  s.reads("rank-3", "An axis of length 1 is kept",
          stream(reversible("float32"), {3, 1, 2}, floats,
                 "0992008031040088200800102018002d00200000c0200000000000"));
  const auto lossy = [&](const char* name, const std::string& codec, std::size_t bytes) {
    std::string hex = "050940014d100049d264483020";
    hex.resize(2 * bytes, '0');
    s.reads(name, "The mode comes from the metadata",
            stream(Sample::v3("float32").codecs({codec}), {2, 3}, floats, hex));
  };
  lossy("fixed-accuracy", zfp("fixed_accuracy", "'tolerance': 0.001"), 34);
  lossy("fixed-precision", zfp("fixed_precision", "'precision': 20"), 35);
  lossy("fixed-rate", zfp("fixed_rate", "'rate': 16"), 32);
  lossy("expert", zfp("expert", "'minbits': 1, 'maxbits': 4096, 'maxprec': 20, 'minexp': -4"), 22);
  s.under("numcodecs")
      .reads("zfpy", "The stream of numcodecs has zfp's header",
             stream(Sample::v2("<f4").compressor(v2_codec("zfpy", "'mode': 4, 'tolerance': -1")),
                    {2, 3}, floats, "7a66700526000010000000880992c0880823eb1a099c0400"));
  s.creates("float64", "The reversible mode keeps every bit", reversible("float64"));
  s.creates("int32", "Part of a new chunk", reversible("int32"), {{Ranges{{1, 4}, {2, 5}}}});
  s.refuses("no-mode", "The mode is required", plain.restate("codecs", "[" + codec("zfp") + "]"));
  s.refuses("unknown-mode", "An unknown mode is not guessed at",
            plain.respell("reversible", "other"));
  s.refuses("no-rate", "A mode's setting is required", plain.respell("reversible", "fixed_rate"));
}

void add_extension_names(const Section& s) {
  const Sample plain = Sample::v3();
  s.reads(
      "uri-name", "The name of an extension may be a URI",
      plain.restate("extra", "{'name': 'https://example.org/extra', 'must_understand': false}"));
  const Sample packed = plain.codecs({little(), gzip()});
  s.refuses("other-namespace", "A name with a prefix is another extension",
            packed.respell("gzip", "example.gzip"));
  s.refuses("other-uri", "A URI that ends in a known name is another extension",
            packed.respell("gzip", "https://example.org/gzip"));
}

void add_spelling_for_3_0(const Section& s) {
  const Sample checked = Sample::v3().padded_with_fill().codecs({little(), crc32c()});
  const Steps check = {{.op = std::string(check_codec_objects_op)}};
  s.add("v3", "create", "codec-objects", "A codec without settings is written as an object", [=] {
    return Script{{}, creating(checked, {}).steps + check};
  });
  s.add("v3", "update", "codec-objects", "A resize keeps an array readable by Zarr 3.0", [=] {
    return Script{checked.files(), updating(checked, {{.resize = Dims{6, 7}}}).steps + check};
  });
}

}  // namespace

void add_extension_cases(CaseList& list) {
  add_zfp(Section(list, "zfp", "zfp"));
  add_extension_names(Section(list, "extensions", "v3.extension-specs"));
  add_spelling_for_3_0(Section(list, "extensions", "v3.compatibility"));
}

}  // namespace omnizarr::conformance
