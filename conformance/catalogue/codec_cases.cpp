// Transposes, compressors, checksums and chains of them.
#include <algorithm>

#include "conformance/catalogue/section.hpp"
#include "conformance/catalogue/spellings.hpp"
#include "conformance/catalogue/stream_codecs.hpp"

namespace omnizarr::conformance {
namespace {

/// Encodes each half of a chunk by itself, and joins the streams.
Edit in_halves(const char* name) {
  return [name](const std::string& bytes) {
    return encode_stream(name, "{}", bytes.substr(0, bytes.size() / 2 + 1)) +
           encode_stream(name, "{}", bytes.substr(bytes.size() / 2 + 1));
  };
}

/// A gzip stream with an optional part of the header: `flag` announces `field`.
Edit gzip_with(char flag, const std::string& field) {
  return [=](const std::string& bytes) {
    std::string stream = encode_stream("gzip", "{}", bytes);
    stream[3] = flag;
    return stream.insert(10, field);
  };
}

void add_transposes(const Section& s) {
  const Sample flat = Sample::v3();
  const Sample deep = flat.grid({3, 4, 5}, {2, 3, 4});
  const auto ordered = [](const Sample& sample, const Dims& order) {
    return sample.codecs({transpose(order), little()});
  };
  s.reads("swap", "Two axes are swapped", ordered(flat, {1, 0}));
  s.reads("swap-square", "It is not skipped where the shapes agree",
          ordered(flat.grid({4, 4}, {2, 2}), {1, 0}));
  s.reads("identity", "The identity is not taken for a reversal", ordered(flat, {0, 1}));
  s.reads("rank-1", "A transpose of one axis", ordered(flat.grid({10}, {4}), {0}));
  s.reads("rank-0", "A transpose of no axes", ordered(flat.grid({}, {}), {}));
  s.reads("021", "The first axis stays", ordered(deep, {0, 2, 1}));
  s.reads("102", "The last axis stays", ordered(deep, {1, 0, 2}));
  s.reads("210", "A reversal of three axes", ordered(deep, {2, 1, 0}));
  s.reads("120", "The order is not taken for its inverse", ordered(deep, {1, 2, 0}));
  s.reads("201", "Nor is the other rotation", ordered(deep, {2, 0, 1}));
  s.reads("120-cube", "The inverse is wrong even where the shapes agree",
          ordered(flat.grid({3, 3, 3}, {3, 3, 3}), {1, 2, 0}));
  s.reads("rank-4", "A cycle of four axes",
          ordered(flat.grid({2, 3, 4, 5}, {2, 3, 2, 4}), {2, 0, 3, 1}));
  s.reads("unit-axis", "An axis of length 1 moves too",
          ordered(flat.grid({2, 3, 4}, {1, 3, 4}), {2, 0, 1}));
  s.reads("twice", "Two transposes are undone in reverse",
          deep.codecs({transpose({1, 0, 2}), transpose({0, 2, 1}), little()}));
  s.reads("cancelling", "Two swaps are none",
          flat.codecs({transpose({1, 0}), transpose({1, 0}), little()}));
  s.reads("complex", "The parts of an element stay together",
          ordered(Sample::v3("complex128"), {1, 0}));
  s.reads("literal", "Axis i of the stored chunk is axis order[i] of the array",
          ordered(Sample::v3("uint8"), {1, 2, 0})
              .literal({2, 2, 3}, each_of("00 01 02 03 04 05 06 07 08 09 0a 0b"),
                       "0006 0107 0208 0309 040a 050b"));
  s.creates("swap", "The requested order is recorded and used", ordered(flat, {1, 0}));
  s.creates("120", "The order is not taken for its inverse", ordered(deep, {1, 2, 0}));
  s.creates("twice", "Two transposes are applied in order",
            deep.codecs({transpose({1, 0, 2}), transpose({0, 2, 1}), little()}));
  s.updates("201", "Part of a transposed chunk", ordered(deep, {2, 0, 1}),
            {{Ranges{{1, 3}, {0, 2}, {2, 5}}}});
}

void add_gzip(const Section& s, const Sample& plain, const std::function<Sample(int)>& at_level) {
  const Sample usual = at_level(5);
  s.reads("gzip", "A gzip stream", usual);
  s.reads("gzip-level-0", "Level 0 is still a gzip stream", at_level(0));
  s.reads("gzip-level-9", "The highest level", at_level(9));
  s.reads("gzip-incompressible", "A stream may be longer than its content",
          usual.grid(plain.shape(), {1, 2}));
  s.reads("gzip-file-name", "The header may hold a name",
          usual.encoding("gzip", gzip_with(8, hex_bytes("612e62696e00"))));
  s.reads("gzip-extra-field", "The header may hold an extra field",
          usual.encoding("gzip", gzip_with(4, hex_bytes("0600 41420200 0102"))));
  s.reads("gzip-two-members", "A gzip stream is a series of members",
          usual.encoding("gzip", in_halves("gzip")));
  s.creates("gzip", "The stream is gzip, not zlib", usual);
  s.creates("gzip-level-0", "Level 0 is recorded, and still makes a stream", at_level(0));
}

void add_zstd(const Section& s) {
  const Sample plain = Sample::v3().roomy();
  const Sample usual = plain.codecs({little(), zstd()});
  const Sample v2 = Sample::v2().roomy().compressor(v2_codec("zstd", "'level': 3"));
  const Edit skipping = [](const std::string& bytes) {
    return hex_bytes("502a4d18 02000000 ffff") + encode_stream("zstd", "{}", bytes);
  };
  for (const Sample& sample : {usual, v2}) {
    s.reads("zstd", "A zstd frame", sample);
    s.reads("zstd-no-size", "A frame need not state its size",
            sample.encoding("zstd", zstd_without_size));
    s.reads("zstd-two-frames", "A stream is a series of frames",
            sample.encoding("zstd", in_halves("zstd")));
    s.creates("zstd", "One whole frame", sample);
  }
  s.reads("zstd-skippable", "A skippable frame is skipped", usual.encoding("zstd", skipping));
  s.reads("zstd-checksum", "A frame with a checksum", plain.codecs({little(), zstd(3, true)}));
  s.reads("zstd-checksum-unstated", "checksum is optional",
          plain.codecs({little(), codec("zstd", "'level': 1")}));
  s.reads("zstd-level-0", "Level 0 is the default, not no compression",
          plain.codecs({little(), zstd(0)}));
  s.reads("zstd-negative-level", "A level may be negative", plain.codecs({little(), zstd(-5)}));
  s.reads("zstd-level-22", "The highest level", plain.codecs({little(), zstd(22)}));
  s.reads("zstd-checksum", "numcodecs states a checksum in v2",
          v2.compressor(v2_codec("zstd", "'level': 1, 'checksum': true")));
  s.creates("zstd-checksum", "The requested checksum is stored",
            plain.codecs({little(), zstd(3, true)}));
  s.creates("zstd-negative-level", "A negative level is recorded",
            plain.codecs({little(), zstd(-5)}));
}

void add_blosc(const Section& v2, const Section& v3) {
  const Sample old = Sample::v2().roomy();
  const Sample plain = Sample::v3().roomy();
  const auto with = [&](const std::string& entry) { return plain.codecs({little(), entry}); };
  const std::array<std::string, 3> modes = {"noshuffle", "shuffle", "bitshuffle"};
  int turn = 0;
  for (const std::string cname : {"lz4", "lz4hc", "blosclz", "zstd", "zlib"}) {
    const int mode = turn++ % 3;
    const std::string summary = "Blosc with " + cname + ", and the stated shuffle";
    const Sample in_v2 = old.compressor(v2_blosc(cname, (mode + 1) % 3));
    const Sample in_v3 = with(blosc(cname, modes.at(mode), 4));
    v2.reads("blosc-" + cname, summary, in_v2);
    v3.reads("blosc-" + cname, summary, in_v3);
    v2.creates("blosc-" + cname, summary, in_v2);
    v3.creates("blosc-" + cname, summary, in_v3);
  }
  v2.reads("blosc-level-0", "Level 0 is still a frame", old.compressor(v2_blosc("lz4", 1, 0)));
  v2.reads("blosc-auto-shuffle", "Shuffle -1 leaves the mode to the frame",
           Sample::v2("|u1").roomy().compressor(v2_blosc("lz4", -1)));
  v2.reads("blosc-no-blocksize", "The spec's own example has no blocksize",
           old.compressor(v2_codec("blosc", "'cname': 'lz4', 'clevel': 5, 'shuffle': 1")));
  v2.reads("blosc-tiny", "A frame of copied bytes", Sample::v2().compressor(v2_blosc("lz4", 1)));
  v2.creates("blosc-tiny", "Nothing follows a frame that did not shrink",
             Sample::v2().compressor(v2_blosc("lz4", 1)));
  v3.reads("blosc-level-0", "Level 0 is still a frame", with(blosc("lz4", "shuffle", 4, 0)));
  v3.reads("blosc-level-9", "The highest level", with(blosc("zstd", "shuffle", 4, 9)));
  v3.reads("blosc-blocks", "Several blocks, the last one short",
           with(blosc("zstd", "shuffle", 4, 5, 500)));
  v3.reads("blosc-other-typesize", "The type size need not be the element's",
           with(blosc("lz4", "shuffle", 2)));
  v3.reads("blosc-odd-typesize", "Bytes are left over after shuffling",
           with(blosc("lz4", "shuffle", 7)));
  v3.reads(
      "blosc-no-typesize", "Without a shuffle, typesize is optional",
      with(codec("blosc", "'cname': 'lz4', 'clevel': 5, 'shuffle': 'noshuffle', 'blocksize': 0")));
  v3.reads("blosc-bitshuffle-odd", "A count of elements that is no multiple of 8",
           with(blosc("lz4", "bitshuffle", 4)).grid({9, 13}, {9, 13}));
  v3.reads("blosc-wide", "A type size of 16",
           Sample::v3("complex128").roomy().codecs({little(), blosc("lz4", "shuffle", 16)}));
  v3.reads("blosc-literal", "A header of 16 bytes, and then copied bytes",
           Sample::v3("uint8")
               .codecs({little(), blosc("lz4", "noshuffle", 1)})
               .literal({3}, each_of("0a 0b 0c"), "02013201 03000000 03000000 13000000 0a0b0c"));
  v3.creates("blosc-other-typesize", "The requested type size is recorded and used",
             with(blosc("lz4", "shuffle", 2)));
  v3.creates("blosc-tiny", "Nothing follows a frame that did not shrink",
             Sample::v3().codecs({little(), blosc("lz4", "shuffle", 4)}));
}

void add_checksums(const Section& s) {
  const Sample checked = Sample::v3().codecs({little(), crc32c()});
  s.reads("crc32c", "The last four bytes are no data", checked);
  s.reads("crc32c-literal", "The check value of the Castagnoli polynomial",
          Sample::v3("uint8")
              .codecs({little(), crc32c()})
              .literal({9}, each_of("31 32 33 34 35 36 37 38 39"), "313233343536373839 839206e3"));
  s.reads("crc32c-big-endian", "The checksum is little-endian whatever the data is",
          checked.codecs({big(), crc32c()}));
  s.reads("crc32c-selected", "Part of a checked chunk", checked.select({{1, 4}, {2, 6}}));
  s.creates("crc32c", "The checksum is CRC-32C, not CRC-32", checked);
  s.updates("crc32c", "The checksum is taken anew", checked, {{Ranges{{1, 2}, {1, 2}}}});
}

void add_chains(const Section& s) {
  const Sample plain = Sample::v3().roomy();
  const std::string shuffled = blosc("lz4", "shuffle", 4);
  const auto both = [&](const char* name, const char* summary, const Texts& codecs) {
    s.reads(name, summary, plain.codecs(codecs));
    s.creates(name, summary, plain.codecs(codecs));
  };
  both("gzip-crc32c", "The checksum covers the compressed bytes", {little(), gzip(), crc32c()});
  both("crc32c-gzip", "A stream holds more than the chunk's bytes", {little(), crc32c(), gzip()});
  both("gzip-blosc", "A compressor's content has no known size",
       {little(), gzip(), blosc("lz4", "noshuffle", 1)});
  both("transpose-big-blosc", "A codec of each kind", {transpose({1, 0}), big(), shuffled});
  s.reads("gzip-gzip", "A codec may occur twice", plain.codecs({little(), gzip(0), gzip(9)}));
  s.reads("crc32c-crc32c", "So may a checksum", plain.codecs({little(), crc32c(), crc32c()}));
  s.reads("crc32c-blosc", "A frame holds four bytes more than the elements",
          plain.codecs({little(), crc32c(), shuffled}));
  s.under("zstd").reads(
      "gzip-zstd-no-size", "Neither the frame nor the chain gives the size",
      plain.codecs({little(), gzip(0), zstd()}).encoding("zstd", zstd_without_size));
}

}  // namespace

void add_codec_cases(CaseList& list) {
  add_transposes(Section(list, "transpose", "v3.transpose"));
  const Section v2(list, "compressors", "v2.compressor");
  const Section v3(list, "compressors", "v3.gzip");
  add_gzip(v2, Sample::v2(), [](int level) {
    return Sample::v2().roomy().compressor(v2_codec("gzip", "'level': " + std::to_string(level)));
  });
  add_gzip(v3, Sample::v3(), [](int level) {
    return Sample::v3().roomy().codecs({little(), gzip(level)});
  });
  const Sample zlib = Sample::v2().roomy().compressor(v2_codec("zlib", "'level': 1"));
  v2.reads("zlib", "A zlib stream", zlib);
  v2.reads("zlib-literal", "A stored block between zlib's header and its Adler-32",
           Sample::v2("|u1")
               .compressor(v2_codec("zlib", "'level': 0"))
               .literal({3}, each_of("61 62 63"), "7801 01 0300 fcff 616263 024d0127"));
  v2.creates("zlib", "The stream is zlib, not gzip", zlib);
  add_zstd(v3.under("zstd"));
  add_blosc(v2, v3.under("v3.blosc"));
  add_checksums(Section(list, "checksums", "v3.crc32c"));
  add_chains(Section(list, "chains", "v3.codecs"));
}

}  // namespace omnizarr::conformance
