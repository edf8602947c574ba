#include "conformance/catalogue/catalogue.hpp"

#include "conformance/catalogue/section.hpp"

namespace omnizarr::conformance {

std::vector<Case> catalogue() {
  CaseList list;
  list.version = 1;
  for (const auto add :
       {add_type_cases, add_fill_cases, add_grid_cases, add_metadata_cases, add_codec_cases,
        add_filter_cases, add_sharding_cases, add_pairwise_cases, add_write_cases, add_node_cases,
        add_quirk_cases, add_invalid_metadata_cases, add_invalid_codec_cases,
        add_damaged_chunk_cases}) {
    add(list);
  }
  list.version = 2;
  for (const auto add :
       {add_preservation_cases, add_large_cases, add_hierarchy_cases, add_name_cases,
        add_absent_write_cases, add_store_cases, add_extension_cases, add_tracker_cases,
        add_pick_cases, add_wrapping_codec_cases}) {
    add(list);
  }
  return std::move(list.cases);
}

std::vector<Case> matrix_arrays() {
  std::vector<Case> arrays;
  const auto add = [&](const std::string& name, const Sample& sample, const Changes& changes = {{}},
                       Level level = Level::core) {
    arrays.push_back({.info = {.id = sample.format() + "/" + name,
                               .suite = Suite::matrix,
                               .level = level,
                               .feature = "matrix",
                               .format = sample.format(),
                               .summary = "An array that a driver wrote in this run",
                               .spec = format_url(sample.format())},
                      .script = [=] { return creating(sample, changes); }});
  };
  const Changes part = {{Ranges{{1, 3}, {2, 5}}}};

  const Sample v2 = Sample::v2().roomy();
  add("raw", v2);
  add("zlib", v2.compressor(v2_codec("zlib", "'level': 5")));
  add("gzip", v2.compressor(v2_codec("gzip", "'level': 5")));
  add("zstd", v2.compressor(v2_codec("zstd", "'level': 3")), {{}}, Level::extension);
  add("blosc", Sample::v2("<f8").roomy().compressor(v2_blosc("lz4", 1)));
  add("uint8", Sample::v2("|u1"));
  add("nested", Sample::v2("<u2").keys("", "/"));
  add("f-order", Sample::v2("<f4").set("order", "'F'"));
  add("big-endian", Sample::v2(">i2"));
  add("sparse", Sample::v2("<f4").fill("'NaN'", bits("7fc00000")), part);
  add("string", Sample::v2("string"), {{}}, Level::extension);

  const Sample v3 = Sample::v3().roomy();
  add("raw", v3);
  add("gzip", v3.codecs({little(), gzip()}));
  add("zstd", v3.codecs({little(), zstd()}), {{}}, Level::extension);
  add("blosc", Sample::v3("float64").roomy().codecs({little(), blosc("zstd", "bitshuffle", 8)}));
  add("crc32c", v3.codecs({little(), crc32c()}));
  add("big-endian", Sample::v3("uint16").codecs({big()}));
  add("transpose", Sample::v3().codecs({transpose({1, 0}), little()}));
  add("v2-keys", Sample::v3("uint8").keys("v2", "."));
  add("sparse", Sample::v3("float32").fill("'NaN'", bits("7fc00000")), part);
  add("sharded", v3.codecs({sharding({8, 6}, {little(), gzip()})}));
  add("sharded-sparse", v3.codecs({sharding({2, 3})}), part);
  add("string", Sample::v3("string"), {{}}, Level::extension);
  return arrays;
}

}  // namespace omnizarr::conformance
