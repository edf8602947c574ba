// Shapes, chunk grids, chunk keys and selections.
#include "conformance/catalogue/section.hpp"
#include "conformance/catalogue/spellings.hpp"

namespace omnizarr::conformance {
namespace {

struct Grid {
  const char* name;
  const char* summary;
  Dims shape;
  Dims chunks;
  bool is_written = false;
};

void add_shapes(const Section& s, const Sample& plain) {
  const std::vector<Grid> grids = {
      {"rank-0", "An array of rank 0 has one element", {}, {}, true},
      {"rank-1", "A key of one number", {10}, {4}, true},
      {"rank-3", "Three axes of different lengths", {3, 4, 5}, {2, 3, 2}, true},
      {"rank-5", "Five axes, as in OME-Zarr", {2, 3, 2, 3, 4}, {1, 2, 1, 3, 3}},
      {"rank-9",
       "More axes than a small fixed limit",
       {2, 1, 2, 1, 2, 1, 2, 1, 3},
       {1, 1, 2, 1, 2, 1, 2, 1, 2}},
      {"one-element", "Shape [1] is not rank 0", {1}, {1}},
      {"unit-axes", "Axes of length 1 are not dropped", {1, 5, 1}, {1, 2, 1}},
      {"exact-fit", "No chunk hangs over the edge", {4, 6}, {2, 3}},
      {"one-chunk", "The array is exactly one chunk", {4, 6}, {4, 6}},
      {"square", "Square chunks hide no swap of the axes", {4, 4}, {2, 2}},
      {"oversized", "A chunk larger than the array keeps its own strides", {3, 4}, {5, 9}, true},
      {"oversized-one-axis", "A chunk longer than only the last axis", {6, 2}, {2, 5}},
      {"unit-chunks", "A chunk for each element", {3, 3}, {1, 1}},
      {"rows", "Chunks that are whole rows", {4, 5}, {1, 5}},
      {"columns", "Chunks that are whole columns", {4, 5}, {4, 1}},
      {"one-short", "An edge chunk that lacks one element", {7}, {4}},
      {"two-digit-keys", "Chunk numbers are decimal, and sort as numbers", {12, 2}, {1, 2}, true},
      {"big-chunk", "A chunk of more than 65,536 bytes", {130, 140}, {130, 135}},
      {"empty", "An axis of length 0", {0}, {3}},
      {"empty-inner-axis", "An empty axis among others", {3, 0, 2}, {2, 2, 2}},
  };
  for (const Grid& grid : grids) {
    const Sample sample = plain.grid(grid.shape, grid.chunks);
    s.reads(grid.name, grid.summary, sample);
    if (grid.is_written) s.creates(grid.name, grid.summary, sample);
  }
  s.creates("empty", "An axis of length 0 keeps its chunk length", plain.grid({0, 4}, {3, 2}), {});

  const auto far = [&](const char* name, const char* summary, std::int64_t length,
                       std::int64_t chunk) {
    const Ranges end = {{length - 6, length}};
    s.reads(name, summary, plain.grid({length}, {chunk}).only({{length - 3, length}}).select(end));
  };
  far("beyond-2-31", "Positions do not fit an int32", (std::int64_t{1} << 31) + 2, 4);
  far("beyond-2-32", "Chunk numbers do not fit 32 bits", (std::int64_t{1} << 35) + 1, 4);
  far("beyond-2-52", "Positions near the last that a double holds", (std::int64_t{1} << 52) + 3, 5);
  const std::int64_t wide = std::int64_t{1} << 20;
  const Ranges middle = {{wide - 3, wide + 2}, {wide - 2, wide + 2}};
  s.reads("vast", "A small read of a vast array allocates little",
          plain.grid({2 * wide, 2 * wide}, {2, 4}).only(middle).select(middle));
}

void add_v2_keys(const Section& s) {
  const Sample plain = Sample::v2();
  const Sample nested = plain.keys("", "/");
  s.reads("dot", "The default separator, stated", plain.keys("", "."));
  s.reads("slash", "Nested keys are not taken for absent chunks", nested);
  s.reads("slash-rank-0", "The key of rank 0 is 0 with either separator", nested.grid({}, {}));
  s.reads("slash-rank-1", "A nested key of one number", nested.grid({10}, {4}));
  s.reads("slash-rank-3", "Every separator is a slash", nested.grid({3, 4, 5}, {2, 3, 2}));
  s.reads("slash-decoy", "A key with the other separator is no chunk",
          nested.with_file("0.0", std::string(24, 'x')));
  s.reads("beyond-the-grid", "A chunk beyond the shape is ignored",
          plain.with_file("3.0", std::string(24, 'x')));
  s.creates("slash", "The requested separator is recorded and used", nested);
  s.creates("dot", "The requested separator is recorded and used", plain.keys("", "."));

  const Section order = s.under("v2.order");
  const Sample fortran = plain.set("order", "'F'");
  order.reads("f-order", "Order F applies within chunks, and not to keys", fortran);
  order.reads("f-order-square", "Order F is not ignored where the shapes agree",
              fortran.grid({4, 4}, {2, 2}));
  order.reads("f-order-rank-0", "Order F with nothing to reverse", fortran.grid({}, {}));
  order.reads("f-order-rank-1", "Order F with one axis", fortran.grid({10}, {4}));
  order.reads("f-order-rank-3", "Order F reverses all axes, not only two",
              fortran.grid({3, 4, 5}, {2, 3, 4}));
  order.reads("f-order-oversized", "Strides come from the chunk's shape",
              fortran.grid({3, 4}, {5, 9}));
  order.creates("f-order", "The requested order is recorded and used", fortran);
  order.creates("f-order-rank-3", "Order F reverses all axes", fortran.grid({3, 4, 5}, {2, 3, 4}));
}

void add_v3_keys(const Section& s, const std::string& encoding) {
  const bool is_v2 = encoding == "v2";
  const Sample plain = Sample::v3();
  const Sample unusual = plain.keys(encoding, is_v2 ? "/" : ".");
  const Sample unstated = plain.keys(encoding, "");
  const std::string other = encoding + (is_v2 ? "-slash" : "-dot");
  if (is_v2) s.reads("v2-dot", "v2 keys have no prefix", plain.keys("v2", "."));
  s.reads(other, "The separator is as stated", unusual);
  s.reads(other + "-rank-0", "The key of rank 0 has no separator", unusual.grid({}, {}));
  s.reads(other + "-rank-1", "A key of one number", unusual.grid({10}, {4}));
  s.reads(other + "-rank-3", "Every separator is as stated", unusual.grid({3, 4, 5}, {2, 3, 2}));
  s.reads(encoding + "-no-configuration", "Each encoding has its own default separator", unstated);
  s.reads(encoding + "-empty-configuration", "The separator is optional",
          plain.set("chunk_key_encoding", "{'name': '" + encoding + "', 'configuration': {}}"));
  s.under("v3.extension")
      .reads(encoding + "-bare-name", "A bare name stands for the object",
             plain.set("chunk_key_encoding", "'" + encoding + "'"));
  s.reads(encoding + "-decoy", "A key of the other encoding is no chunk",
          unstated.sparse().with_file(is_v2 ? "c/0/0" : "0.0", std::string(24, 'x')));
  s.creates(other, "The requested keys are recorded and used", unusual);
  s.creates(other + "-rank-0", "The key of rank 0 has no separator", unusual.grid({}, {}));
  s.creates(encoding + "-no-configuration", "Each encoding has its own default separator",
            unstated);
}

struct Slice {
  const char* name;
  const char* summary;
  Ranges ranges;
};

/// Each layout has its own arithmetic from a selection to stored bytes.
void add_selections(const Section& s, const std::string& layout, const Sample& sample) {
  const std::vector<Slice> slices = {
      {"first", "The first element alone", {{0, 1}, {0, 1}}},
      {"last", "The last element, which lies in an edge chunk", {{6, 7}, {10, 11}}},
      {"within-chunk", "An offset within one chunk", {{3, 4}, {4, 6}}},
      {"whole-chunk", "Exactly one chunk, not the first", {{2, 4}, {3, 6}}},
      {"chunk-sized", "A chunk's shape that is not aligned with one", {{1, 3}, {1, 4}}},
      {"across", "Parts of many chunks", {{1, 6}, {2, 10}}},
      {"column", "A column has strides of its own", {{0, 7}, {7, 8}}},
      {"step", "A step keeps its phase from chunk to chunk", {{0, 7, 3}, {1, 11, 2}}},
      {"step-over-chunks", "A step may skip whole chunks", {{1, 7, 5}, {0, 11, 7}}},
      {"step-of-a-chunk", "A step as long as a chunk", {{1, 7, 2}, {2, 11, 3}}},
      {"step-beyond-stop",
       "A step longer than the range takes one element",
       {{2, 4, 5}, {3, 10, 20}}},
      {"empty", "An empty range gives an empty array", {{3, 3}, {0, 11}}},
  };
  for (const Slice& slice : slices)
    s.reads(layout + "-" + slice.name, slice.summary, sample.select(slice.ranges));
}

void add_rectilinear(const Section& s) {
  const Sample uneven = rectilinear({6, 7}, "[[1, 2, 3], [4, 3]]");
  s.reads("rectilinear", "Each chunk has a shape of its own", uneven);
  s.reads("rectilinear-integers", "An integer repeats", rectilinear({5, 7}, "[2, 3]"));
  s.reads("rectilinear-runs", "A pair is a length and then a count",
          rectilinear({9, 7}, "[[[2, 3], 3], [[1, 2], 5]]"));
  s.reads("rectilinear-overhang", "The lengths may exceed the axis by whole chunks",
          rectilinear({5}, "[[4, 4, 4]]"));
  s.reads("rectilinear-absent", "An absent chunk has its own shape", uneven.hole({{1, 3}, {4, 7}}));
  s.reads("rectilinear-stepped", "A step across uneven chunks",
          uneven.select({{0, 6, 2}, {1, 7, 3}}));
  s.reads("rectilinear-transposed", "Codecs get each chunk's shape",
          uneven.codecs({transpose({1, 0}), little(), gzip()}));
  s.reads("rectilinear-sharded", "Each shard's index has its own size",
          rectilinear({6, 9}, "[[2, 4], [6, 3]]").codecs({sharding({2, 3})}));
  s.creates("rectilinear", "Each chunk has a shape of its own", uneven);
  s.updates("rectilinear", "Parts of uneven chunks", uneven, {{Ranges{{2, 5}, {3, 6}}}});
}

}  // namespace

void add_grid_cases(CaseList& list) {
  add_shapes(Section(list, "grid", "v2.chunks"), Sample::v2());
  add_shapes(Section(list, "grid", "v3.grid"), Sample::v3());
  add_rectilinear(Section(list, "grid", "rectilinear"));
  add_v2_keys(Section(list, "keys", "v2.separator"));
  add_v3_keys(Section(list, "keys", "v3.keys.default"), "default");
  add_v3_keys(Section(list, "keys", "v3.keys.v2"), "v2");

  const Section s(list, "selection", "v3.grid");
  const Sample v2 = Sample::v2().grid({7, 11}, {2, 3});
  const Sample v3 = Sample::v3().grid({7, 11}, {2, 3});
  add_selections(s.under("v2.chunks"), "c", v2);
  add_selections(s.under("v2.order"), "f", v2.set("order", "'F'"));
  add_selections(s, "plain", v3);
  add_selections(s.under("v3.sharding"), "sharded", sharded());
  const Ranges cube = {{1, 5, 2}, {2, 6}, {0, 7, 3}};
  const Sample deep = Sample::v3().grid({5, 6, 7}, {2, 3, 4}).select(cube);
  s.reads("rank-3", "Another step on each axis", deep);
  s.reads("explicit-whole", "A selection of everything", v3.select(whole(v3.shape())));
  s.reads("compressed", "Part of a compressed chunk",
          v3.roomy()
              .codecs({little(), blosc("lz4", "shuffle", 4, 5, 256)})
              .select({{9, 18}, {20, 27}}));
  s.reads("big-endian", "Part of a chunk is swapped too",
          v3.codecs({big()}).select({{1, 6}, {2, 10, 2}}));
  s.under("v3.transpose")
      .reads("transposed", "A selection is permuted with the axes",
             deep.codecs({transpose({2, 0, 1}), little()}));
  s.under("custom").reads("reversed", "A negative step reverses an axis",
                          v3.select({{6, -1, -1}, {9, 0, -4}}));
}

}  // namespace omnizarr::conformance
