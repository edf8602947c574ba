// Writes that cover part of an absent chunk or shard, whose rest must become the fill value. The
// same arrays are described, to see that a reader understood their types and fill values.
#include "conformance/catalogue/section.hpp"
#include "conformance/catalogue/spellings.hpp"
#include "conformance/catalogue/trees.hpp"

namespace omnizarr::conformance {
namespace {

struct Filled {
  std::string name;
  Sample sample;
  const char* clause = nullptr;  ///< If it is not that of the section.
};

/// A type that both formats have, with a fill value that both spell alike.
struct NumberFill {
  const char* name;
  const char* v3_type;
  const char* v2_type;  ///< Without its byte order.
  const char* text;
  const char* words;
};

constexpr auto number_fills = std::to_array<NumberFill>({
    {"bool", "bool", "b1", "true", "01"},
    {"int8", "int8", "i1", "-128", "80"},
    {"uint8", "uint8", "u1", "255", "ff"},
    {"int16", "int16", "i2", "-2", "fffe"},
    {"uint16", "uint16", "u2", "258", "0102"},
    {"int32", "int32", "i4", "-2147483647", "80000001"},
    {"uint32", "uint32", "u4", "4294967294", "fffffffe"},
    {"int64", "int64", "i8", "-9007199254740993", "ffdfffffffffffff"},
    {"int64-small", "int64", "i8", "-3", "fffffffffffffffd"},
    {"int64-min", "int64", "i8", "-9223372036854775808", "8000000000000000"},
    {"uint64", "uint64", "u8", "18446744073709551614", "fffffffffffffffe"},
    {"float16", "float16", "f2", "1.5", "3e00"},
    {"float16-nan", "float16", "f2", "'NaN'", "7e00"},
    {"float16-infinity", "float16", "f2", "'-Infinity'", "fc00"},
    {"float32", "float32", "f4", "0.1", "3dcccccd"},
    {"float32-nan", "float32", "f4", "'NaN'", "7fc00000"},
    {"float32-infinity", "float32", "f4", "'Infinity'", "7f800000"},
    {"float32-minus-zero", "float32", "f4", "-0.0", "80000000"},
    {"float64", "float64", "f8", "0.30000000000000004", "3fd3333333333334"},
    {"float64-nan", "float64", "f8", "'NaN'", "7ff8000000000000"},
    {"float64-minus-infinity", "float64", "f8", "'-Infinity'", "fff0000000000000"},
    {"float64-minus-zero", "float64", "f8", "-0.0", "8000000000000000"},
    {"complex64", "complex64", "c8", "[1.5, -2.0]", "3fc00000 c0000000"},
    {"complex64-imaginary", "complex64", "c8", "[0.0, 1.0]", "00000000 3f800000"},
    {"complex128", "complex128", "c16", "[0.1, -3.0]", "3fb999999999999a c008000000000000"},
    {"complex128-nan", "complex128", "c16", "['NaN', 2.0]", "7ff8000000000000 4000000000000000"},
});

std::vector<Filled> v2_filled() {
  std::vector<Filled> all;
  for (const NumberFill& one : number_fills) {
    const std::string type = one.v2_type;
    const char* const clause = type[0] == 'c' ? "v2.fill.complex" : nullptr;
    const auto sample = [&](const char* order) {
      return Sample::v2(order + type).fill(one.text, bits(one.words));
    };
    const bool is_byte = type.substr(1) == "1";
    all.push_back({one.name, sample(is_byte ? "|" : "<"), clause});
    if (!is_byte && std::string_view(one.name) == one.v3_type) {
      all.push_back({std::string(one.name) + "-big", sample(">"), clause});
    }
  }
  all.insert(all.end(),
             {{"fixed-bytes", Sample::v2("|S3").fill("'YWJj'", "abc")},
              {"unicode", Sample::v2("<U2")},
              {"unicode-big", Sample::v2(">U2")},
              {"void", Sample::v2("|V3")},
              {"datetime", Sample::v2("<M8[s]").fill("-5", bits("fffffffffffffffb"))},
              {"timedelta-nat",
               Sample::v2("<m8[10ms]").fill("-9223372036854775808", bits("8000000000000000"))},
              {"struct", Sample::v2("[['a', '|u1'], ['b', '<f4']]")},
              {"struct-big", Sample::v2("[['a', '>u2'], ['b', '>i4']]")},
              {"string", Sample::v2("string"), "vlen"}});
  return all;
}

std::vector<Filled> v3_filled() {
  std::vector<Filled> all;
  all.reserve(number_fills.size());
  for (const NumberFill& one : number_fills) {
    all.push_back({one.name, Sample::v3(one.v3_type).fill(one.text, bits(one.words))});
  }
  const Sample moment = Sample::v3(numpy_time("datetime64", "ns"));
  all.insert(all.end(),
             {{"float32-hex", Sample::v3("float32").fill("'0x3fc00001'", bits("3fc00001"))},
              {"float32-payload", Sample::v3("float32").fill("'0x7fc12345'", bits("7fc12345"))},
              {"float64-payload",
               Sample::v3("float64").fill("'0xfff8000000012345'", bits("fff8000000012345"))},
              {"raw", Sample::v3("r24").fill("[1, 128, 255]", hex_bytes("0180ff")), "v3.fill.raw"},
              {"bfloat16", Sample::v3("bfloat16"), "small-types"},
              {"datetime-nat", moment.fill("'NaT'", bits("8000000000000000")), "time-types"},
              {"timedelta", Sample::v3(numpy_time("timedelta64", "ms", 10)), "time-types"},
              {"utf32", Sample::v3(utf32_type(8)), "utf32"},
              {"struct", Sample::v3(record_type()), "struct"},
              {"string", Sample::v3("string"), "vlen"},
              {"bytes", Sample::v3("bytes"), "vlen"}});
  return all;
}

/// The array has one stored chunk, and the write covers parts of it and of an absent one.
Sample half_absent(const Sample& sample) { return sample.grid({2, 6}, {2, 3}).sparse(); }
Changes into_both_chunks() { return {{Ranges{{1, 2}, {2, 4}}}}; }

/// The array has an absent shard, and one whose first inner chunk is absent.
Sample half_absent_shards(const Sample& sample, const std::string& codec) {
  return sample.grid({4, 12}, {4, 6}).codecs({codec}).sparse().hole({{0, 2}, {6, 9}});
}
Changes into_both_shards() { return {{Ranges{{1, 2}, {5, 7}}}}; }

void add_filled(const Section& section, const Filled& one, CaseList& list) {
  const Section s = one.clause == nullptr ? section : section.under(one.clause);
  const Sample& sample = one.sample;
  s.updates(one.name, "The rest of a new chunk is the fill value", half_absent(sample),
            small_write(sample, {{1, 2}, {2, 4}}));
  const Section described(list, "types",
                          one.clause != nullptr ? one.clause
                          : sample.is_v2()      ? "v2.dtype"
                                                : "v3.type");
  described.add(sample.format(), "describe", one.name, "The type and the fill value are understood",
                [=] {
                  const Sample empty = sample.hole(whole(sample.shape()));
                  return Script{empty.files(), {describing(sample, {2, 3})}};
                });
  if (sample.is_v2()) return;
  const Texts inner = {JsonCursor::parse(*sample.document().get("codecs")).items()[0].text()};
  s.updates(one.name + "-sharded", "The rest of a new shard or inner chunk is the fill value",
            half_absent_shards(sample, sharding({2, 3}, inner)), into_both_shards());
}

void add_absent_layouts(const Section& v2, const Section& v3) {
  const std::string summary = "The fill value of a new chunk is encoded with the rest";
  const Sample old = half_absent(Sample::v2());
  const Changes part = into_both_chunks();
  v2.updates("f-order", summary, old.set("order", "'F'"), part);
  v2.updates("zlib", summary, old.compressor(v2_codec("zlib", "'level': 1")), part);
  v2.under("numcodecs")
      .updates("delta", summary, old.filters({v2_codec("delta", "'dtype': '<i4'")}), part);
  const Sample plain = Sample::v3();
  v3.updates("transposed", summary, half_absent(plain).codecs({transpose({1, 0}), little()}), part);
  v3.updates("gzip", summary, half_absent(plain).codecs({little(), gzip(), crc32c()}), part);
  v3.updates("float64-big", summary, half_absent(Sample::v3("float64")).codecs({big()}), part);
  const auto shards = [&](const char* name, const std::string& codec) {
    v3.under("v3.sharding")
        .updates(name, summary, half_absent_shards(plain, codec), into_both_shards());
  };
  shards("sharded-big", sharding({2, 3}, {big()}));
  shards("sharded-gzip", sharding({2, 3}, {little(), gzip()}));
  shards("sharded-index-start", sharding({2, 3}, {little()}, {little(), crc32c()}, "start"));
  shards("sharded-nested", sharding({2, 3}, {sharding({1, 3})}));
  v3.updates("sharded-rank-0", "A shard of rank 0 is created",
             plain.grid({}, {}).codecs({sharding({})}).sparse(), {{}});

  for (const Stores& stores : Stores::both()) {
    const Section& s = stores.array.is_v2() ? v2 : v3;
    const Sample none = stores.array.hole(whole(stores.array.shape()));
    s.updates("edge", "An absent edge chunk is stored at full size", none,
              {{Ranges{{4, 5}, {4, 7}}}});
    s.updates("stepped", "The elements between the steps are the fill value", none,
              {{Ranges{{0, 5, 2}, {0, 7, 2}}}});
    s.updates("rank-3", "A new chunk is filled along every axis",
              stores.array.grid({3, 4, 5}, {2, 3, 4}).sparse(), {{Ranges{{1, 2}, {1, 2}, {1, 3}}}});
    s.updates("after-a-whole-chunk", "A new chunk holds nothing of the one before", none,
              {{Ranges{{0, 3}, {0, 4}}}});
    s.updates("part-of-zeros", "Zeros are stored in part of a new chunk", none,
              {{Ranges{{0, 1}, {0, 2}}, bits("00000000")}});
    const Sample text = (stores.array.is_v2() ? Sample::v2("string") : Sample::v3("string"));
    s.under("vlen").updates("empty-strings", "Empty strings are not the fill value", text.sparse(),
                            {{Ranges{{0, 2}, {0, 3}}, Element()}});
  }
  v3.updates("sharded-minus-zero", "An inner chunk of -0 is not one of the fill value 0",
             sharded(sharding({2, 3}), "float32").fill("0.0", bits("00000000")).sparse(),
             {{Ranges{{0, 2}, {0, 3}}, bits("80000000")}});
}

void add_described_grids(const Section& v2, const Section& v3) {
  const auto add = [](const Section& s, const char* name, const char* summary, const Sample& sample,
                      const Dims& chunks, const char* shards = "null") {
    s.add(sample.format(), "describe", name, summary, [=] {
      return Script{sample.files(), {describing(sample, chunks, shards)}};
    });
  };
  for (const Stores& stores : Stores::both()) {
    const Section& s = stores.array.is_v2() ? v2 : v3;
    add(s, "rank-0", "Rank 0 has an empty shape", stores.array.grid({}, {}), {});
    add(s, "oversized", "A chunk is not clipped to the array", stores.array.grid({3, 0}, {5, 9}),
        {5, 9});
  }
  add(v2, "f-order", "Order F reverses no shape", Sample::v2().set("order", "'F'"), {2, 3});
  add(v2, "null-fill", "No fill value is made up", Sample::v2().set("fill_value", "null"), {2, 3});
  add(v3, "transposed", "A transpose permutes no shape",
      Sample::v3().codecs({transpose({1, 0}), little()}), {2, 3});
  add(v3.under("v3.sharding"), "sharded", "Shards are told from inner chunks", sharded(), {2, 3},
      "[4, 6]");
}

}  // namespace

void add_absent_write_cases(CaseList& list) {
  const Section v2(list, "absent", "v2.fill");
  const Section v3(list, "absent", "v3.fill");
  for (const Filled& one : v2_filled()) add_filled(v2, one, list);
  for (const Filled& one : v3_filled()) add_filled(v3, one, list);
  add_absent_layouts(v2, v3);
  add_described_grids(Section(list, "grid", "v2.chunks"), Section(list, "grid", "v3.grid"));
}

}  // namespace omnizarr::conformance
