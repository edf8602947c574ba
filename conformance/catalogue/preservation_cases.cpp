// What a resize, a write, an attribute change or a read must leave alone.
#include "conformance/catalogue/section.hpp"
#include "conformance/catalogue/spellings.hpp"
#include "conformance/catalogue/trees.hpp"

namespace omnizarr::conformance {
namespace {

/// Values that a careless round trip through a parser changes, under names that it confuses.
constexpr const char* fragile_attributes =
    "{'wide': 9007199254740993, 'least': -9223372036854775807, 'digits': 0.30000000000000004, "
    "'most': 18446744073709551615, 'tiny': 5e-324, 'vast': 1.7976931348623157e308, 'none': null, "
    "'no': false, 'zero': 0, "
    "'blank': '', 'list': [], 'object': {}, 'one': [1], 'text': 'NaN', 'number': '12', "
    "'\\u00b5': '\\ud83d\\ude00 \\u8a9e\\n', '_private': 1, 'shape': [1], 'fill_value': 3, "
    "'nested': {'b': [3, 1, {'c': null, 'wide': 9007199254740995}], 'a': {}}}";

/// For the cases that are about something else, which a loss of digits would otherwise mask.
constexpr const char* sturdy_attributes = "{'unit': 'm', 'steps': [1, 2], 'about': {'a': true}}";

/// An array with one thing about it that a rewrite of its document can lose.
struct Keepsake {
  const char* name;
  const char* what;
  Sample sample;
  const char* clause = nullptr;  ///< If it is not that of the section.
  const char* attributes = sturdy_attributes;
};

std::vector<Keepsake> v2_keepsakes() {
  const Sample plain = Sample::v2();
  const Sample floats = Sample::v2("<f8");
  return {
      {"plain", "the attributes", plain, nullptr, fragile_attributes},
      {"order", "order F", plain.set("order", "'F'")},
      {"separator", "nested keys", plain.keys("", "/")},
      {"big-endian", "the byte order", Sample::v2(">i4")},
      {"level", "the compressor's level", plain.compressor(v2_codec("zlib", "'level': 9"))},
      {"blosc", "each setting of Blosc", plain.compressor(v2_blosc("zstd", 2, 7, 256))},
      {"filters", "the filters and their order",
       plain.filters(
           {v2_codec("delta", "'dtype': '<i4'"), v2_codec("shuffle", "'elementsize': 4")}),
       "numcodecs"},
      {"fill-null", "a fill value of null", plain.fill("null", bits("00000000"))},
      {"fill-nan", "the fill value NaN", floats.fill("'NaN'", bits("7ff8000000000000"))},
      {"fill-infinity", "an infinite fill value",
       floats.fill("'-Infinity'", bits("fff0000000000000"))},
      {"fill-digits", "every digit of the fill value",
       floats.fill("0.30000000000000004", bits("3fd3333333333334"))},
      {"fill-minus-zero", "the sign of -0", floats.fill("-0.0", bits("8000000000000000"))},
      {"fill-uint64", "a fill value beyond int64",
       Sample::v2("<u8").fill("18446744073709551614", bits("fffffffffffffffe"))},
      {"bytes", "a fill value in Base64", Sample::v2("|S4")},
      {"datetime", "the unit of time", Sample::v2("<M8[10ms]")},
      {"struct", "the fields of a structure", Sample::v2("[['b', '<u2'], ['a', '<f4']]")},
      {"string", "the codec of strings", Sample::v2("string"), "vlen"},
      {"unknown-member", "a member that it does not know",
       plain.set("_nczarr_array", "{'dimrefs': ['/y', '/x'], 'storage': 'chunked'}"),
       "v2.kept-members"},
      {"everything", "many members at once",
       Sample::v2(">i8")
           .fill("-9007199254740993", bits("ffdfffffffffffff"))
           .set("order", "'F'")
           .keys("", "/")
           .compressor(v2_blosc("lz4hc", 0, 3))},
  };
}

std::vector<Keepsake> v3_keepsakes() {
  const auto named = [](const std::string& type) {
    return Sample::v3(type).set("dimension_names", "['y', 'x']");
  };
  const Sample plain = named("int32");
  const Sample floats = named("float64");
  const std::string extension =
      "{'name': 'example.extra', 'must_understand': false, 'configuration': {'a': [1, null], "
      "'wide': 9007199254740993}}";
  const std::string shard =
      sharding({1, 3}, {transpose({1, 0}), big(), gzip(2)}, {big(), crc32c()}, "start");
  return {
      {"plain", "the names and the attributes", plain, nullptr, fragile_attributes},
      {"no-names", "the lack of names", Sample::v3()},
      {"null-name", "an unnamed axis", plain.set("dimension_names", "[null, '\\u00b5 m']")},
      {"odd-names", "an empty name and one with spaces",
       plain.set("dimension_names", "['', ' X/y ']")},
      {"same-names", "a name that two axes share", plain.set("dimension_names", "['x', 'x']")},
      {"dot-keys", "the separator", plain.keys("default", ".")},
      {"v2-keys", "the key encoding", plain.keys("v2", "")},
      {"v2-slash-keys", "the key encoding and its separator", plain.keys("v2", "/")},
      {"big-endian", "the byte order", plain.codecs({big()})},
      {"transpose", "a transpose", plain.codecs({transpose({1, 0}), little()})},
      {"level", "gzip's level and a checksum", plain.codecs({little(), gzip(9), crc32c()})},
      {"blosc", "each setting of Blosc",
       plain.codecs({little(), blosc("zstd", "bitshuffle", 2, 7, 256)})},
      {"zstd", "zstd's level and checksum", plain.codecs({little(), zstd(-2, true)}), "zstd"},
      {"sharded", "each setting of sharding", plain.codecs({shard})},
      {"sharded-unchecked", "an index without a checksum",
       plain.codecs({sharding({2, 1}, {little()}, {little()})})},
      {"sharded-nested", "a shard within a shard",
       plain.codecs({sharding({2, 3}, {sharding({1, 3}, {big()})})})},
      {"fill-nan", "the fill value NaN", floats.fill("'NaN'", bits("7ff8000000000000"))},
      {"fill-payload", "a NaN's payload",
       floats.fill("'0x7ff8000000012345'", bits("7ff8000000012345"))},
      {"fill-infinity", "an infinite fill value",
       floats.fill("'-Infinity'", bits("fff0000000000000"))},
      {"fill-digits", "every digit of the fill value",
       floats.fill("0.30000000000000004", bits("3fd3333333333334"))},
      {"fill-minus-zero", "the sign of -0", floats.fill("-0.0", bits("8000000000000000"))},
      {"fill-uint64", "a fill value beyond int64",
       named("uint64").fill("18446744073709551614", bits("fffffffffffffffe"))},
      {"fill-complex", "both parts of the fill value",
       named("complex64").fill("[1.5, -2.0]", bits("3fc00000 c0000000"))},
      {"fill-bool", "the fill value true", named("bool")},
      {"string", "the fill value of strings", named("string"), "vlen"},
      {"datetime", "the unit of time", named(numpy_time("datetime64", "ms", 10)), "time-types"},
      {"unknown-member", "the members that it may ignore",
       plain.set("extra", extension).set("example.more", "{'must_understand': false}")},
      {"everything", "many members at once",
       named("int64")
           .fill("-9007199254740993", bits("ffdfffffffffffff"))
           .keys("v2", "/")
           .codecs({shard})},
  };
}

/// `node` is the child "a" of a group, among siblings whose names begin with its own.
Files family_of(const Stores& stores, const Files& node) {
  Files files = stores.tree({{"a", node},
                             {"a0", stores.small().attributes("{'sibling': 1}").files()},
                             {"a.old", stores.group("{'sibling': 2}")}},
                            "{'parent': 9007199254740993, 'added': 'old'}");
  files["a.txt"] = "A file that is no node";
  return files;
}

Files documents_of(Files files) {
  std::erase_if(files, [](const auto& file) {
    return file.first != "zarr.json" && file.first != ".zarray" && file.first != ".zattrs";
  });
  return files;
}

std::string with_changes(const std::string& attributes, const std::string& changes) {
  return ObjectText(json(attributes)).update(ObjectText(json(changes))).line();
}

/// Without a fill value, what a resize adds is undefined.
Changes resizes_for(const Sample& sample, const Dims& shape) {
  if (sample.document().get("fill_value") != "null") return {{.resize = shape}};
  return {{.resize = shape}, {}};
}

void add_keepsakes(const Section& section, const Stores& stores) {
  for (const Keepsake& one : stores.array.is_v2() ? v2_keepsakes() : v3_keepsakes()) {
    const Section s = one.clause == nullptr ? section : section.under(one.clause);
    const Sample bare = one.sample.padded_with_fill();
    const Sample sample = bare.attributes(one.attributes);
    const auto add = [&](const std::string& prefix, const std::string& action,
                         const Changes& changes, const Dims& shape) {
      s.add(stores.format(), "update", prefix + one.name, action + " keeps " + one.what, [=] {
        const Files kept = documents_of(sample.restate("shape", to_string(shape)).files());
        return Script{family_of(stores, sample.files()),
                      at("a", updating(sample, changes).steps) +
                          Steps{holding_files(family_of(stores, kept))}};
      });
    };
    add("grow-", "Growing an array", resizes_for(sample, {7, 8}), {7, 8});
    add("shrink-", "Shrinking an array", {{.resize = Dims{3, 4}}}, {3, 4});
    add("write-", "A write", small_write(sample, {{1, 3}, {2, 4}}), sample.shape());
    s.add(stores.format(), "node", std::string("attribute-") + one.name,
          std::string("An attribute change keeps ") + one.what, [=] {
            const std::string change = "{'added': 1}";
            const Sample after = bare.attributes(with_changes(one.attributes, change));
            return Script{family_of(stores, sample.files()),
                          {telling("set_attributes", "attributes", change, "a"),
                           holding_files(family_of(stores, after.files()))}};
          });
  }
}

void add_other_arrays(const Section& s, const Stores& stores) {
  const auto attribute = [&](const char* name, const char* summary, const Sample& sample) {
    s.add(stores.format(), "node", std::string("attribute-") + name, summary, [=] {
      return Script{sample.files(),
                    {telling("set_attributes", "attributes", "{'a': 1}"),
                     holding_files(sample.attributes("{'a': 1}").files())}};
    });
  };
  attribute("first", "The first attribute changes nothing else", stores.array.sparse());
  attribute("rank-0", "An attribute change keeps an empty shape", stores.array.grid({}, {}));
  attribute("oversized", "An attribute change keeps a chunk larger than the array",
            stores.array.grid({3, 0}, {5, 9}));
  attribute("other-file", "An attribute change keeps a file that is no chunk",
            stores.array.with_file("notes.txt", "hello"));

  if (!stores.array.is_v2()) {
    const Sample uneven = rectilinear({6, 7}, "[[1, 2, 3], [4, 3]]");
    s.under("rectilinear")
        .add("v3", "node", "attribute-rectilinear", "An attribute change keeps uneven chunks", [=] {
          return Script{uneven.files(),
                        Steps{telling("set_attributes", "attributes", "{'a': 1}"),
                              telling(check_attributes_op, "attributes", "{'a': 1}")} +
                            updating(uneven, {}).steps};
        });
  }

  const Sample plain = stores.array.padded_with_fill();
  const auto resize = [&](const char* name, const char* summary, const Sample& sample,
                          const Dims& shape, const Files& others) {
    s.add(stores.format(), "update", name, summary, [=] {
      Changes changes{{.resize = shape}};
      // Without a write, a driver that does nothing would pass.
      if (shape == sample.shape()) changes.push_back({Ranges{{0, 1}, {0, 2}}});
      Script script = updating(sample, changes);
      Files kept = documents_of(sample.restate("shape", to_string(shape)).files());
      for (Files* files : {&script.files, &kept}) files->insert(others.begin(), others.end());
      script.steps.push_back(holding_files(kept));
      return script;
    });
  };
  const Sample described = plain.attributes(
      "{'_ARRAY_DIMENSIONS': ['y', 'x'], '_FillValue': -1, 'units': 'm', 'scale_factor': 0.1}");
  resize("grow-xarray", "A resize keeps xarray's names and attributes", described, {6, 7}, {});
  resize("shrink-below-a-chunk", "The chunk shape does not shrink with the array", described,
         {1, 2}, {});
  resize("shrink-to-nothing", "An empty array keeps its documents", described, {0, 7}, {});
  resize("same-shape", "A resize to the same shape changes nothing", described, {5, 7}, {});
  Sample deep = plain.grid({2, 3, 1, 2, 3}, {1, 2, 1, 2, 2});
  if (!plain.is_v2()) deep = deep.set("dimension_names", "['t', 'c', 'z', 'y', 'x']");
  resize("grow-rank-5", "A resize keeps the names and chunks of five axes", deep, {3, 3, 1, 2, 4},
         {});
  resize("shrink-other-file", "Shrinking erases only chunks", plain, {2, 3},
         {{"notes.txt", "hello"}});
}

void add_group_changes(const Section& s, const Stores& stores) {
  const std::string change = "{'added': 1}";
  // `make` takes the attributes of the node that is changed, and returns the whole store.
  const auto add = [&](const Section& section, const char* name, const char* summary,
                       const char* node, const std::function<Files(const std::string&)>& make,
                       const char* before = sturdy_attributes) {
    section.add(stores.format(), "node", name, summary, [=] {
      return Script{make(before),
                    {telling("set_attributes", "attributes", change, node),
                     holding_files(make(with_changes(before, change)))}};
    });
  };
  const auto group = [stores](const std::string& attributes) {
    const Files array = stores.small().attributes("{'child': 1}").files();
    return stores.tree({{"x", array}, {"g", stores.tree({{"y", array}}, "{'child': 2}")}},
                       attributes);
  };
  add(
      s, "group", "A group's attribute change keeps its other attributes and its relatives", "a",
      [=](const std::string& attributes) { return family_of(stores, group(attributes)); },
      fragile_attributes);
  const Section consolidated = stores.array.is_v2() ? s.under("v2.consolidated") : s;
  add(consolidated, "group-consolidated", "A group's attribute change keeps consolidated metadata",
      "", [=](const std::string& attributes) {
        Files files = stores.consolidated(group(sturdy_attributes));
        if (stores.array.is_v2()) {
          files[".zattrs"] = json(attributes);
        } else {
          files["zarr.json"] =
              ObjectText(files["zarr.json"]).set("attributes", json(attributes)).text();
        }
        return files;
      });
  const auto in_consolidated = [stores](const Files& before, const Files& now) {
    Files files = below("a", now);
    files.merge(stores.consolidated(family_of(stores, before)));
    return files;
  };
  const Sample bare = stores.array.padded_with_fill();
  const Sample array = bare.attributes(sturdy_attributes);
  add(consolidated, "attribute-under-consolidated",
      "An array's attribute change keeps its parent's consolidated metadata", "a",
      [=](const std::string& attributes) {
        return in_consolidated(array.files(), bare.attributes(attributes).files());
      });
  consolidated.add(stores.format(), "update", "grow-under-consolidated",
                   "A resize keeps the parent's consolidated metadata", [=] {
                     const Files before = documents_of(array.files());
                     const Files kept = documents_of(array.restate("shape", "[7, 7]").files());
                     return Script{in_consolidated(before, array.files()),
                                   at("a", updating(array, {{.resize = Dims{7, 7}}}).steps) +
                                       Steps{holding_files(in_consolidated(before, kept))}};
                   });
  if (stores.array.is_v2()) return;
  add(s, "group-unknown-member", "A group's attribute change keeps a member that it may ignore", "",
      [=](const std::string& attributes) {
        Files files = group(attributes);
        files["zarr.json"] = ObjectText(files["zarr.json"])
                                 .add("extra", json("{'name': 'extra', 'must_understand': false}"))
                                 .text();
        return files;
      });
}

/// Like every case that only reads, these fail if the store changes. Their stores
/// are those that tempt a library to tidy up.
void add_untouched_stores(const Section& s, const Stores& stores) {
  const Sample& plain = stores.array;
  const bool is_v2 = plain.is_v2();
  const auto reads = [&](const std::string& name, const std::string& what, const Sample& sample) {
    s.add(stores.format(), "read", name, "A read " + what, [=] {
      return Script{family_of(stores, sample.files()), at("a", {sample.read_step()})};
    });
  };
  reads("plain", "writes no lock, cache or document", plain);
  reads("attributes", "does not rewrite the attributes", plain.attributes(fragile_attributes));
  reads("part", "of a selection writes nothing", plain.select({{1, 4}, {2, 7, 2}}));
  reads("absent-chunk", "does not store an absent chunk", plain.sparse());
  reads("absent-folder", "makes no folder for absent chunks",
        plain.keys("default", "/").hole({{2, 4}, {0, 7}}));
  reads("no-chunks", "of an empty array writes nothing", plain.hole(whole(plain.shape())));
  reads("chunk-of-fill", "does not erase a chunk of fill values",
        plain.holding({plain.fill()}).padded_with_fill());
  reads("beyond-the-grid", "does not erase a chunk beyond the shape",
        plain.with_file(is_v2 ? "3.0" : "c/3/0", std::string(24, 'x')));
  reads("other-files", "does not erase files that are no chunks",
        plain.with_file("notes.txt", "hello").with_file("upload.partial", "hello"));
  reads("rank-0", "of rank 0 writes nothing", plain.grid({}, {}));
  reads("compressed", "does not store what it decoded",
        is_v2 ? plain.compressor(v2_codec("zlib", "'level': 1"))
              : plain.codecs({little(), gzip(), crc32c()}));
  if (!is_v2) {
    reads("sharded", "does not compact a shard",
          sharded().hole({{0, 2}, {0, 3}}).framed({.gap = 3}));
    reads("absent-shard", "does not store an absent shard", sharded().sparse());
  }

  const auto asks = [&](const char* name, const char* summary, const Files& files,
                        const Step& step) {
    s.add(stores.format(), "node", name, summary, [=] {
      return Script{family_of(stores, files), at("a", {step})};
    });
  };
  const Step no_attributes = asking("get_attributes", "attributes", "{}");
  const Files tree = stores.tree({{"x", stores.small().files()}, {"g", stores.group()}});
  asks("array-attributes", "Absent attributes are not created", plain.files(), no_attributes);
  asks("group-attributes", "Absent attributes are not created", tree, no_attributes);
  asks("fragile-attributes", "Reading attributes does not rewrite them",
       stores.group(fragile_attributes),
       asking("get_attributes", "attributes", fragile_attributes));
  asks("children", "A listing does not consolidate", tree, listing({"x"}, {"g"}));
  if (!is_v2) {
    asks("dimension-names", "Absent names are not recorded", plain.files(),
         asking("get_dimension_names", "dimension_names", "null"));
  }

  const auto refuses = [&](const char* name, const char* summary, const Files& files,
                           const Step& step, const char* twin) {
    s.add(
        stores.format(), "invalid", name, summary,
        [=] {
          return Script{family_of(stores, files), at("a", {failing(step)})};
        },
        stores.format() + twin);
  };
  refuses("no-array", "Reading an array that is not there does not create it", {},
          plain.read_step(), "/read/untouched/plain");
  refuses("no-group", "Listing a group that is not there does not create it", {}, listing({}),
          "/node/untouched/children");
  s.add(
      stores.format(), "invalid", "no-array-to-resize", "Opening for writing creates nothing",
      [=] {
        const Files files = family_of(stores, {});
        return Script{files,
                      {failing(telling("resize", "shape", "[5, 7]", "a")), holding_files(files)}};
      },
      stores.format() + "/update/preservation/same-shape");
  refuses("damaged-chunk", "A damaged chunk is not erased or repaired",
          plain.edit_chunk(drop_last(5)).files(), plain.read_step(), "/read/untouched/plain");
}

}  // namespace

void add_preservation_cases(CaseList& list) {
  for (const Stores& stores : Stores::both()) {
    const Section kept(list, "preservation", stores.format() + ".changes");
    add_keepsakes(kept, stores);
    add_other_arrays(kept, stores);
    add_group_changes(kept, stores);
    add_untouched_stores(Section(list, "untouched", stores.format() + ".reads"), stores);
  }
}

}  // namespace omnizarr::conformance
