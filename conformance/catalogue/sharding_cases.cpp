// The layouts of a shard, and writes that change part of one.
#include "conformance/catalogue/section.hpp"
#include "conformance/catalogue/spellings.hpp"

namespace omnizarr::conformance {
namespace {

struct Layout {
  const char* name;
  const char* summary;
  Sample sample;
};

Sample indexed(const Texts& index_codecs, const std::string& location = "end") {
  return sharded(sharding({2, 3}, {little()}, index_codecs, location));
}

Sample compressed() { return sharded(sharding({2, 3}, {little(), gzip()})); }
Sample index_first() { return indexed({little(), crc32c()}, "start"); }
Sample nested() { return sharded(sharding({4, 3}, {sharding({2, 1})})); }

/// What the metadata chooses. Each is read whole, read in part, and written.
std::vector<Layout> layouts() {
  const Sample deep = Sample::v3().grid({7, 11, 3}, {4, 6, 2});
  return {
      {"index-end", "The index has an entry for chunks beyond the array too", sharded()},
      {"index-start", "Offsets count from the start of the shard, not of the data", index_first()},
      {"index-unstated", "The index is at the end by default", indexed({little(), crc32c()}, "")},
      {"index-no-checksum", "The index's size follows from its codecs", indexed({little()})},
      {"index-two-checksums", "Each checksum adds four bytes",
       indexed({little(), crc32c(), crc32c()}, "start")},
      {"index-big-endian", "The index has a byte order of its own", indexed({big(), crc32c()})},
      {"index-transposed", "The index is an array with one more axis",
       indexed({transpose({2, 0, 1}), little()})},
      {"inner-big-endian", "The data's byte order is not the index's",
       sharded(sharding({2, 3}, {big()}))},
      {"inner-gzip", "Inner chunks differ in length", compressed()},
      {"inner-crc32c", "Each inner chunk has a checksum",
       sharded(sharding({2, 3}, {little(), crc32c()}))},
      {"inner-transposed", "A transpose within leaves the index as it is",
       sharded(sharding({2, 3}, {transpose({1, 0}), little()}))},
      {"outer-transposed", "The inner shape applies after a transpose",
       sharded().codecs({transpose({1, 0}), sharding({3, 2})})},
      {"outer-transposed-square", "Even where it would also fit before",
       sharded().codecs({transpose({1, 0}), sharding({2, 1})})},
      {"outer-crc32c", "A checksum may follow the whole shard",
       sharded().codecs({sharding({2, 3}), crc32c()})},
      {"outer-gzip", "A whole shard may be compressed",
       sharded().codecs({sharding({2, 3}), gzip()})},
      {"nested", "Offsets count from the start of the inner shard", nested()},
      {"nested-mixed", "Each level has its own index location",
       sharded(sharding({4, 3}, {sharding({2, 1}, {little()}, {little()}, "start")}))},
      {"one-inner-chunk", "An inner chunk may be the whole shard", sharded(sharding({4, 6}))},
      {"uneven-counts", "The index is in C order", sharded(sharding({2, 2}))},
      {"rank-3", "An index of four axes", deep.codecs({sharding({2, 2, 1})})},
  };
}

void add_layouts(const Section& s) {
  for (const auto& [name, summary, sample] : layouts()) {
    Ranges part = whole(sample.shape());
    part[0] = {3, 6};
    part[1] = {4, 8};
    s.reads(name, summary, sample);
    s.reads(std::string(name) + "-part", summary, sample.hole({{2, 4}, {3, 6}}).select(part));
    s.creates(name, summary, sample);
  }
  const Sample plain = Sample::v3();
  s.reads("rank-0", "The index of rank 0 has one entry", plain.grid({}, {}).codecs({sharding({})}));
  s.reads("rank-1", "An index of two axes", plain.grid({14}, {8}).codecs({sharding({2})}));
  s.reads("many-inner-chunks", "An index of more than 4,096 bytes",
          plain.grid({17, 16}, {17, 16}).codecs({sharding({1, 1})}));
  s.reads("oversized", "A shard far larger than the array",
          plain.grid({3, 4}, {8, 12}).codecs({sharding({2, 3})}));
  s.reads("inner-blosc", "Inner chunks of Blosc",
          plain.roomy().codecs({sharding({8, 12}, {little(), blosc("lz4", "shuffle", 4)})}));
  s.reads(
      "literal", "An offset and then a length, and all ones for an empty chunk",
      Sample::v3("uint8")
          .codecs({sharding({2}, {little()}, {little()})})
          .literal({6}, each_of("0c 0d 07 07 0a 0b"),
                   "0a0b 0c0d 0200000000000000 0200000000000000 ffffffffffffffff ffffffffffffffff"
                   "0000000000000000 0200000000000000"));
}

/// What a writer chooses, and the metadata does not tell.
void add_framings(const Section& s) {
  const Ranges first_inner = {{0, 2}, {0, 3}};
  const Sample same = sharded().holding({bits("01020304")});
  s.reads("reversed", "Inner chunks lie in any order",
          compressed().framed({.reverse_inner_chunks = true}));
  s.reads("reversed-part", "Neighbours in the array are not neighbours in the shard",
          sharded().framed({.reverse_inner_chunks = true}).select({{0, 2}, {1, 5}}));
  s.reads("gaps", "Unused bytes may lie between inner chunks", compressed().framed({.gap = 5}));
  s.reads("gaps-unaligned", "An offset need not be a multiple of the element's size",
          index_first().framed({.gap = 3}));
  s.reads("far-offsets", "An offset beyond 65,535",
          sharded().grid({4, 6}, {4, 6}).framed({.gap = 30000}));
  s.reads("shared-bytes", "Two entries may name the same bytes",
          same.framed({.share_equal_inner_chunks = true}));
  s.reads("absent-inner", "An empty entry is the fill value", sharded().hole(first_inner));
  s.reads("absent-inner-selected", "A selection within an empty entry",
          sharded().hole(first_inner).select({{0, 1}, {1, 3}}));
  s.reads("absent-inner-nan", "An empty entry is NaN, if that is the fill value",
          sharded(sharding({2, 3}), "float32").fill("'NaN'", bits("7fc00000")).hole(first_inner));
  s.reads("absent-shard", "An absent shard is the fill value", sharded().sparse());
  s.reads("absent-inner-shard", "An empty entry for a whole inner shard",
          nested().hole({{0, 4}, {0, 3}}));
  s.reads("only-an-index", "A shard may hold nothing but its index",
          sharded().sparse().framed({.store_empty_shards = true}));
}

void add_partial_writes(const Section& s) {
  const Changes one = {{Ranges{{2, 3}, {4, 5}}}};
  const Changes inner = {{Ranges{{0, 2}, {3, 6}}}};
  const Element fill = sharded().fill();
  s.updates("one-element", "The rest of the inner chunk and of the shard stays", sharded(), one);
  s.updates("one-inner-chunk", "The other inner chunks stay", sharded(), inner);
  s.updates("across-shards", "Parts of four shards", sharded(), {{Ranges{{3, 6}, {4, 8}}}});
  s.updates("stepped", "A step across inner chunks", sharded(), {{Ranges{{0, 7, 3}, {1, 11, 4}}}});
  s.updates("index-start", "Offsets allow for the index ahead", index_first(), one);
  s.updates("grows", "An inner chunk may outgrow its place",
            sharded(sharding({8, 12}, {little(), gzip()}))
                .roomy()
                .holding({bits("00000001"), bits("00000001"), bits("00000002")}),
            {{Ranges{{1, 6, 2}, {2, 9, 3}}, bits("12345678")}});
  s.updates("shrinks", "Nothing of a longer shard is left behind", compressed(),
            {{Ranges{{0, 4}, {0, 5}}, bits("00000000")}});
  s.updates("foreign-order", "A shard in another order, with gaps",
            compressed().framed({.reverse_inner_chunks = true, .gap = 3}), one);
  s.updates("shared-bytes", "Bytes that two entries share are not changed in place",
            sharded().holding({bits("01020304")}).framed({.share_equal_inner_chunks = true}),
            {{inner[0].selection, bits("00000005")}});
  s.updates("into-absent-inner", "The rest of a new inner chunk is fill",
            sharded().hole({{2, 4}, {3, 6}}), one);
  s.updates("beside-absent-inner", "An empty entry stays empty", sharded().hole({{0, 2}, {0, 3}}),
            one);
  s.updates("into-absent-shard", "The rest of a new shard is fill", sharded().sparse(), one);
  s.updates("fill-over-inner", "Writing the fill value replaces an inner chunk", sharded(),
            {{inner[0].selection, fill}});
  s.updates("fill-over-shard", "Writing the fill value replaces a shard", sharded(),
            {{Ranges{{0, 4}, {0, 6}}, fill}});
  s.updates("nested", "Both levels keep their other chunks", nested(), one);
  s.updates("outer-transposed", "A write is permuted with the axes",
            sharded().codecs({transpose({1, 0}), sharding({3, 2})}), one);
  s.updates("outer-gzip", "A compressed shard is decoded first",
            sharded().codecs({sharding({2, 3}), gzip()}), one);
  s.creates("piece-by-piece", "A second write keeps the first", sharded(),
            {inner[0], one[0], {Ranges{{6, 7}, {9, 11}}}});
}

}  // namespace

void add_sharding_cases(CaseList& list) {
  const Section s(list, "sharding", "v3.sharding");
  add_layouts(s);
  add_framings(s);
  add_partial_writes(s);
}

}  // namespace omnizarr::conformance
