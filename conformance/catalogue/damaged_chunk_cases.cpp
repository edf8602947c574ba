// Chunks and shards that must be refused, and never be read as fill values, zeros or noise.
#include "conformance/catalogue/section.hpp"
#include "conformance/catalogue/spellings.hpp"
#include "conformance/catalogue/stream_codecs.hpp"

namespace omnizarr::conformance {
namespace {

void add_raw(const Section& s, const Sample& plain) {
  s.refuses("raw-empty", "An empty chunk is not an absent one", plain.edit_chunk(replace_with("")));
  s.refuses("raw-byte-short", "A chunk that lacks a byte", plain.edit_chunk(drop_last(1)));
  s.refuses("raw-element-short", "A chunk that lacks an element", plain.edit_chunk(drop_last(4)));
  s.refuses("raw-byte-long", "A chunk with a byte too many", plain.edit_chunk(append("x")));
  s.refuses("raw-twice", "A chunk of twice the size",
            plain.edit_chunk([](const std::string& bytes) { return bytes + bytes; }));
  s.refuses("raw-scalar-long", "A chunk of rank 0 has one element",
            plain.grid({}, {}).edit_chunk(append("xxxx")));
}

/// What any compressor must notice. `settings` are those to encode the wrong content with.
void add_stream(const Section& s, const std::string& name, const Sample& sample,
                const std::string& settings = "{}") {
  const auto holding = [&](const Edit& edit) {
    return sample.encoding(name, [=](const std::string& bytes) {
      return encode_stream(name, json(settings), edit(bytes));
    });
  };
  s.refuses(name + "-empty", "An empty chunk is no stream", sample.edit_chunk(replace_with("")));
  s.refuses(name + "-cut", "A stream that stops halfway",
            sample.edit_chunk(
                [](const std::string& bytes) { return bytes.substr(0, bytes.size() / 2); }));
  s.refuses(name + "-content-short", "A sound stream of too few bytes", holding(drop_last(4)));
  s.refuses(name + "-content-long", "A sound stream of too many bytes", holding(append("xxxx")));
}

void add_v2_streams(const Section& s) {
  const Sample plain = Sample::v2().roomy();
  const Sample zlib = plain.compressor(v2_codec("zlib", "'level': 1"));
  const Sample blosc = plain.compressor(v2_blosc("lz4", 1));
  add_stream(s, "zlib", zlib);
  add_stream(s, "blosc", blosc, "{'cname': 'lz4'}");
  s.refuses("zlib-checksum", "The Adler-32 is checked", zlib.edit_chunk(flip_bit(-1)));
  s.refuses("zlib-no-trailer", "A stream is read to its end", zlib.edit_chunk(drop_last(4)));
  s.refuses("zlib-uncompressed", "Plain bytes are no stream", zlib.encoding("zlib", append("")));
  s.refuses("gzip-checksum", "The CRC-32 is checked",
            plain.compressor(v2_codec("gzip", "'level': 5")).edit_chunk(flip_bit(-6)));

  const Section more = s.under("numcodecs");
  const Sample lz4 = plain.compressor(v2_codec("lz4", "'acceleration': 1"));
  const Sample bz2 = plain.compressor(v2_codec("bz2", "'level': 1"));
  const Sample lzma =
      plain.compressor(v2_codec("lzma", "'format': 1, 'check': -1, 'preset': 0, 'filters': null"));
  add_stream(more, "lz4", lz4);
  more.refuses("lz4-wrong-size", "The stated size is the content's", lz4.edit_chunk(flip_bit(0)));
  more.refuses("bz2-checksum", "A block's CRC is checked", bz2.edit_chunk(flip_bit(11)));
  more.refuses("bz2-cut", "A stream is read to its end", bz2.edit_chunk(drop_last(6)));
  more.refuses("lzma-flipped", "A changed bit is noticed", lzma.edit_chunk(flip_bit(40)));
  more.refuses("lzma-cut", "A stream is read to its end", lzma.edit_chunk(drop_last(6)));
  for (const std::string id : {"crc32", "adler32", "crc32c"}) {
    more.refuses(id + "-data", "The checksum is checked",
                 plain.filters({v2_codec(id)}).edit_chunk(flip_bit(9)));
  }
}

void add_v3_streams(const Section& s) {
  const Sample plain = Sample::v3().roomy();
  const Sample zipped = plain.codecs({little(), gzip()});
  add_stream(s, "gzip", zipped);
  s.refuses("gzip-magic", "The header is checked", zipped.edit_chunk(flip_bit(1)));
  s.refuses("gzip-checksum", "The CRC-32 is checked", zipped.edit_chunk(flip_bit(-6)));
  s.refuses("gzip-length", "The stated length is checked", zipped.edit_chunk(flip_bit(-4)));
  s.refuses("gzip-no-trailer", "A stream is read to its end", zipped.edit_chunk(drop_last(8)));
  s.refuses("gzip-stored-data", "A changed bit in a stored block is noticed",
            plain.codecs({little(), gzip(0)}).edit_chunk(flip_bit(40)));
  s.refuses("gzip-uncompressed", "Plain bytes are no stream", zipped.encoding("gzip", append("")));

  const Section frames = s.under("v3.blosc");
  const Sample shuffled = plain.codecs({little(), blosc("lz4", "shuffle", 4)});
  add_stream(frames, "blosc", shuffled, "{'cname': 'lz4'}");
  frames.refuses("blosc-version", "A later format of frame is not guessed at",
                 shuffled.edit_chunk(overwrite(0, "\x7f")));
  frames.refuses("blosc-header-cut", "A header has 16 bytes",
                 shuffled.edit_chunk([](const std::string& bytes) { return bytes.substr(0, 9); }));
  frames.refuses("blosc-block-offset", "A block lies within the frame",
                 shuffled.edit_chunk(overwrite(16, little_endian(1 << 20, 4))));
  frames.refuses("blosc-copied-cut", "Copied bytes are all there",
                 plain.codecs({little(), blosc("lz4", "shuffle", 4, 0)}).edit_chunk(drop_last(8)));

  const Section standard = s.under("zstd");
  const Sample checked = plain.codecs({little(), zstd(3, true)});
  add_stream(standard, "zstd", plain.codecs({little(), zstd()}));
  standard.refuses("zstd-magic", "The header is checked", checked.edit_chunk(flip_bit(0)));
  standard.refuses("zstd-checksum", "The checksum is checked", checked.edit_chunk(flip_bit(-1)));
  standard.refuses("zstd-no-size-short", "A frame without a size holds too few bytes",
                   plain.codecs({little(), zstd()}).encoding("zstd", [](const std::string& bytes) {
                     return zstd_without_size(bytes.substr(4));
                   }));
}

void add_damaged_checksums(const Section& s) {
  const Sample checked = Sample::v3().codecs({little(), crc32c()});
  const Edit swap_order = [](const std::string& bytes) {
    return overwrite(-4, {bytes.rbegin(), bytes.rbegin() + 4})(bytes);
  };
  s.refuses("crc32c-data", "A changed element is noticed", checked.edit_chunk(flip_bit(5)));
  s.refuses("crc32c-sum", "A changed checksum is noticed", checked.edit_chunk(flip_bit(-1)));
  s.refuses("crc32c-zero", "A checksum of 0 does not mean none",
            checked.edit_chunk(overwrite(-4, little_endian(0, 4))));
  s.refuses("crc32c-missing", "The checksum is not optional", checked.edit_chunk(drop_last(4)));
  s.refuses("crc32c-three-bytes", "Too short to hold a checksum",
            checked.edit_chunk(replace_with("abc")));
  s.refuses("crc32c-big-endian", "The checksum is little-endian", checked.edit_chunk(swap_order));
  s.refuses("crc32c-is-crc32", "The polynomial is Castagnoli's",
            checked.encoding("crc32c", [](const std::string& bytes) {
              return encode_stream("crc32", R"({"location": "end"})", bytes);
            }));
  s.refuses("crc32c-selected", "A partial read notices a change in what it reads",
            checked.select({{0, 1}, {0, 2}}).edit_chunk(flip_bit(5)));
  s.refuses("crc32c-last-chunk", "Every chunk is checked",
            checked.edit_files([](Files& files) { files["c/2/2"][0] ^= 1; }));
  s.refuses(
      "crc32c-within-gzip", "A checksum is checked at any place in the chain",
      Sample::v3().roomy().codecs({little(), crc32c(), gzip()}).encoding("crc32c", append("xxxx")));
}

void add_damaged_strings(const Section& s, const Sample& plain) {
  const Sample three =
      plain.literal({3}, {"a", "", "\xC3\xA9"}, "03000000 01000000 61 00000000 02000000 c3a9");
  const auto stored = [&](const char* name, const char* summary, const char* hex) {
    s.refuses(std::string("string-") + name, summary,
              three.edit_chunk(replace_with(hex_bytes(hex))));
  };
  stored("too-few", "The count is the chunk's", "02000000 01000000 61 00000000");
  stored("too-many", "The count is the chunk's", "04000000 01000000 61 00000000 00000000 00000000");
  stored("cut", "A string lies within the chunk", "03000000 01000000 61 00000000 09000000 c3a9");
  stored("no-length", "Each string has its length", "03000000 01000000 61 00000000");
  stored("huge-length", "A length is checked before it is used",
         "03000000 ffffffff 61 00000000 02000000 c3a9");
  stored("no-count", "Too short to hold a count", "0300");
  stored("not-utf8", "Strings are UTF-8", "03000000 01000000 61 00000000 02000000 c328");
}

void add_shards(const Section& s) {
  const Sample plain = sharded();
  const Sample first = sharded(sharding({2, 3}, {little()}, {little(), crc32c()}, "start"));
  const Ranges inner = {{0, 2}, {0, 3}};
  s.refuses("shard-empty", "An empty shard is not an absent one",
            plain.edit_chunk(replace_with("")));
  s.refuses("shard-below-index", "A shard shorter than its index",
            plain.edit_chunk(replace_with(std::string(20, '\xFF'))));
  s.refuses("shard-cut", "A shard that lacks its last byte", plain.edit_chunk(drop_last(1)));
  s.refuses("shard-data-cut", "A sound index ahead of data that stops early",
            first.edit_chunk(drop_last(4)));
  s.refuses("index-checksum", "The index's checksum is checked", plain.edit_chunk(flip_bit(-1)));
  s.refuses("index-checksum-selected", "Also in a partial read",
            plain.select(inner).edit_chunk(flip_bit(-1)));
  s.refuses("index-checksum-start", "Also at the start", first.edit_chunk(flip_bit(65)));
  s.refuses("index-entry-changed", "An offset that points at other sound bytes",
            plain.edit_chunk(overwrite(-68, "\x18")));
  s.refuses("index-at-other-end", "The index is where the metadata says",
            plain.respell("'end'", "'start'"));

  const auto entry = [&](const char* name, const char* summary, const Sample& sample,
                         std::uint64_t offset, std::uint64_t length) {
    s.refuses(name, summary, sample.framed({.edit_index = [=](std::vector<std::uint64_t>& index) {
      index[0] = offset;
      index[1] = length;
    }}));
  };
  constexpr std::uint64_t all_ones = ~std::uint64_t{0};
  entry("offset-beyond", "An inner chunk lies within the shard", plain, 4000, 24);
  entry("offset-beyond-selected", "Also in a partial read", plain.select(inner), 4000, 24);
  entry("offset-beyond-32-bits", "An offset is not cut to 32 bits", plain, std::uint64_t{1} << 32,
        24);
  entry("offset-wraps", "An offset and a length do not wrap around", plain, all_ones - 7, 24);
  entry("length-beyond", "A length lies within the shard", plain, 0, 4000);
  entry("length-zero", "A length of 0 does not mark an empty entry", plain, 0, 0);
  entry("length-short", "An inner chunk has all its elements", plain, 0, 20);
  entry("length-long", "An inner chunk has no more than its elements", plain, 0, 28);

  s.refuses("inner-checksum", "An inner chunk's checksum is checked",
            sharded(sharding({2, 3}, {little(), crc32c()})).edit_chunk(flip_bit(5)));
  s.refuses("inner-gzip", "A damaged inner chunk is not an absent one",
            sharded(sharding({2, 3}, {little(), gzip()})).edit_chunk(flip_bit(1)));
  s.refuses("outer-checksum", "A checksum of the whole shard is checked",
            plain.codecs({sharding({2, 3}), crc32c()}).edit_chunk(flip_bit(5)));
  s.refuses("nested-index-checksum", "An inner shard's index is checked",
            sharded(sharding({4, 3}, {sharding({2, 1})})).edit_chunk(flip_bit(-37)));
}

}  // namespace

void add_damaged_chunk_cases(CaseList& list) {
  const Section s(list, "damage", "v2.chunks");
  add_raw(s, Sample::v2());
  add_raw(s.under("v3.bytes"), Sample::v3());
  add_v2_streams(s.under("v2.compressor"));
  add_v3_streams(s.under("v3.gzip"));
  add_damaged_checksums(s.under("v3.crc32c"));
  add_damaged_strings(s.under("vlen"), Sample::v2("string"));
  add_damaged_strings(s.under("vlen"), Sample::v3("string"));
  add_shards(s.under("v3.sharding"));
}

}  // namespace omnizarr::conformance
