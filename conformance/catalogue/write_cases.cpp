// Writes that change part of an array, and changes of its shape.
#include "conformance/catalogue/section.hpp"
#include "conformance/catalogue/spellings.hpp"

namespace omnizarr::conformance {
namespace {

void add_regions(const Section& s, const Sample& plain) {
  const auto region = [&](const char* name, const char* summary, const Ranges& ranges) {
    s.updates(name, summary, plain, {{ranges}});
  };
  region("one-element", "The rest of the chunk stays", {{3, 4}, {4, 5}});
  region("chunk-start", "A write from a chunk's corner is not the whole chunk", {{2, 3}, {3, 5}});
  region("whole-chunk", "The neighbouring chunks stay", {{2, 4}, {3, 6}});
  region("chunk-sized", "A chunk's shape that is not aligned with one", {{1, 3}, {1, 4}});
  region("edge-chunk", "An edge chunk is stored at full size", {{4, 5}, {6, 7}});
  region("column", "A column has strides of its own", {{0, 5}, {4, 5}});
  region("stepped", "The elements between the steps stay", {{0, 5, 2}, {0, 7, 2}});
  // With a second write, so that doing nothing does not pass.
  s.updates("empty", "An empty range changes nothing", plain,
            {{Ranges{{2, 2}, {0, 7}}}, {Ranges{{0, 1}, {0, 1}}}});

  const Ranges one = {{1, 2}, {1, 2}};
  const Ranges first = {{0, 2}, {0, 3}};
  s.updates("everything", "New chunks replace the old", plain, {{}});
  s.updates("into-absent", "The rest of a new chunk is fill, not zero", plain.sparse(), {{one}});
  s.updates("overlapping", "The later of two writes wins", plain,
            {{Ranges{{0, 3}, {0, 4}}}, {Ranges{{1, 5}, {2, 6}}}});
  s.updates("fill-over-chunk", "Writing the fill value replaces a stored chunk", plain,
            {{first, plain.fill()}});
  s.updates("fill-over-part", "Writing the fill value to part of a chunk keeps the rest", plain,
            {{one, plain.fill()}});
  s.updates("zeros", "A chunk of zeros is stored if the fill value is not zero", plain.sparse(),
            {{first, bits("00000000")}});
  s.updates("scalar", "The one element of rank 0", plain.grid({}, {}), {{}});
  s.creates("piece-by-piece", "A second write to a chunk keeps the first", plain,
            {{one}, {Ranges{{0, 1}, {0, 5}}}});
}

/// A writer may leave out a chunk of fill values, but only if the bits are equal.
void add_near_fill(const Section& s, const Sample& floats, const Sample& integers) {
  const auto constant = [&](const char* name, const char* summary, const Sample& sample,
                            const char* value) {
    s.creates(name, summary, sample, {{Ranges{{0, 2}, {0, 3}}, bits(value)}});
  };
  const Sample nan = floats.fill("'NaN'", bits("7fc00000"));
  constant("minus-zero", "A chunk of -0 is not a chunk of the fill value 0",
           floats.fill("0.0", bits("00000000")), "80000000");
  constant("nan-over-number", "A chunk of NaN is stored if the fill value is a number", floats,
           "7fc00000");
  if (!nan.is_v2()) {  // v2 does not say which NaN "NaN" is.
    constant("other-nan", "A chunk of another NaN than the fill value is stored", nan, "7fc12345");
  }
  constant("near-wide-fill", "Values are not compared with the fill value as doubles",
           integers.fill("9007199254740992", bits("0020000000000000")), "0020000000000001");
}

void add_encodings(const Section& v2, const Section& v3) {
  const Changes part = {{Ranges{{1, 4}, {2, 5}}}};
  const Changes flatten = {{Ranges{{0, 16}, {0, 23}}, bits("00000001")}};
  const Sample old = Sample::v2();
  const Sample plain = Sample::v3();
  v2.updates("big-endian", "Old and new elements end in one byte order", Sample::v2(">i4"), part);
  v2.updates("f-order", "Part of a chunk in order F", old.set("order", "'F'"), part);
  v2.updates("nested-keys", "The existing separator is used", old.keys("", "/"), part);
  v2.updates("blosc", "The existing compressor is used",
             old.roomy().compressor(v2_blosc("zstd", 2)), part);
  v2.updates("shrinks", "Nothing of a longer chunk is left behind",
             old.roomy().compressor(v2_codec("zlib", "'level': 1")), flatten);
  v2.updates("null-fill", "An array without a fill value can be written",
             old.set("fill_value", "null"), part);
  v3.updates("big-endian", "Old and new elements end in one byte order", plain.codecs({big()}),
             part);
  v3.updates("big-endian-absent", "The fill of a new chunk is swapped with the rest",
             plain.codecs({big()}).sparse(), part);
  v3.updates("v2-keys", "The existing keys are used", plain.keys("v2", "."), part);
  v3.updates("blosc", "The existing compressor is used",
             plain.roomy().codecs({little(), blosc("zstd", "bitshuffle", 4)}), part);
  v3.updates("shrinks", "Nothing of a longer chunk is left behind",
             plain.roomy().codecs({little(), gzip()}), flatten);
  v3.updates("wide-fill", "The fill of a new chunk does not pass through a double",
             Sample::v3("int64").fill("9007199254740993", bits("0020000000000001")).sparse(), part);
}

Change to_shape(const Dims& shape) { return {.resize = shape}; }

void add_resizes(const Section& s, const Sample& sample) {
  const Sample plain = sample.padded_with_fill();
  s.updates("grow", "What is added reads as fill", plain, {to_shape({8, 9})});
  s.updates("grow-and-write", "What is added can be written", plain,
            {to_shape({7, 7}), {Ranges{{4, 7}, {0, 7}}}});
  s.updates("shrink", "A chunk that is cut keeps its other elements", plain, {to_shape({3, 4})});
  s.updates("shrink-and-grow", "One axis shrinks while another grows", plain, {to_shape({2, 10})});
  s.updates("from-empty", "An empty array can grow", plain.grid({0, 7}, {2, 3}),
            {to_shape({3, 7}), {}});
  s.updates("keeps-keys", "Rewriting the metadata keeps the separator", plain.keys("v2", "/"),
            {to_shape({6, 7})});
  s.updates("keeps-wide-fill", "Rewriting the metadata keeps every digit",
            (sample.is_v2() ? Sample::v2("<i8") : Sample::v3("int64"))
                .fill("9007199254740993", bits("0020000000000001"))
                .padded_with_fill(),
            {to_shape({7, 7})});
  s.under("custom").updates("regrow", "What was cut off does not come back", plain,
                            {to_shape({3, 4}), to_shape({5, 7})});
}

}  // namespace

void add_write_cases(CaseList& list) {
  const Section v2(list, "writing", "v2.chunks");
  const Section v3(list, "writing", "v3.grid");
  add_regions(v2, Sample::v2());
  add_regions(v3, Sample::v3());
  add_near_fill(v2.under("v2.fill"), Sample::v2("<f4"), Sample::v2("<i8"));
  add_near_fill(v3.under("v3.fill"), Sample::v3("float32"), Sample::v3("int64"));
  add_encodings(v2.under("v2.compressor"), v3.under("v3.codecs"));

  const Section resize(list, "resize", "v3.shape");
  add_resizes(resize.under("v2.chunks"), Sample::v2());
  add_resizes(resize, Sample::v3());
  resize.updates("sharded", "Shards are cut and added", sharded().padded_with_fill(),
                 {to_shape({5, 14})});
  resize.updates("keeps-names", "Rewriting the metadata keeps names and attributes",
                 Sample::v3()
                     .padded_with_fill()
                     .set("dimension_names", "['y', 'x']")
                     .set("attributes", "{'unit': 'm'}"),
                 {to_shape({6, 7})});
}

}  // namespace omnizarr::conformance
