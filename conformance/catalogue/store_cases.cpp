// Stores other than a folder: an HTTP server, and a zip file.
#include <fmt/format.h>

#include "conformance/catalogue/reference_zip.hpp"
#include "conformance/catalogue/section.hpp"
#include "conformance/catalogue/spellings.hpp"
#include "conformance/catalogue/trees.hpp"

namespace omnizarr::conformance {
namespace {

using Faults = std::map<std::string, HttpFault>;

Script served(const Files& files, const Steps& steps, const Faults& faults = {}) {
  Script script{below("data", files), at("data", with_member("store", "'http'", steps))};
  for (const auto& [key, fault] : faults) script.faults["data/" + key] = fault;
  return script;
}

/// Adds a case, and one for each way in which the request for `key` can fail.
void add_served(const Section& s, const std::string& name, const std::string& what,
                const Sample& sample, const Step& step, const std::string& key,
                std::uint64_t spared_tail = 0) {
  const std::string twin = s.add(sample.format(), "store", name, "Fetching " + what,
                                 [=] { return served(sample.files(), {step}); });
  const auto fails = [&](const std::string& suffix, const std::string& how, HttpFault fault) {
    fault.spared_tail = spared_tail;
    s.add(
        sample.format(), "invalid", name + "-" + suffix,
        fmt::format("{} for {} is not taken for absence", how, what),
        [=] {
          return served(sample.files(), {failing(step)}, {{key, fault}});
        },
        twin);
  };
  for (const unsigned status : {403, 500}) {
    fails(std::to_string(status), fmt::format("Status {}", status), {.status = status});
  }
  fails("cut", "A cut body", {.cuts_body = true});
}

void add_http(const Section& s, const Stores& stores) {
  const Sample& plain = stores.array;
  const bool is_v2 = plain.is_v2();
  const auto reads = [&](const char* name, const char* summary, const Sample& sample,
                         const Faults& faults = {}) {
    s.add(stores.format(), "store", name, summary,
          [=] { return served(sample.files(), {sample.read_step()}, faults); });
  };
  reads("absent", "Status 404 is an absent chunk", plain.sparse());
  reads("part", "A selection", plain.select({{1, 4}, {2, 7, 2}}));
  reads("other-separator", "Keys with the other separator",
        plain.keys("default", is_v2 ? "/" : "."));
  const std::string chunk = is_v2 ? "1.1" : "c/1/1";
  add_served(s, "chunk", "a chunk", plain, plain.read_step(), chunk);
  const Sample packed =
      is_v2 ? plain.compressor(v2_codec("gzip", "'level': 1")) : plain.codecs({little(), gzip()});
  add_served(s, "compressed", "a compressed chunk", packed, packed.read_step(), chunk);
  add_served(s, "attributes", "attributes", plain.attributes("{'a': 1}"),
             asking("get_attributes", "attributes", "{'a': 1}"), is_v2 ? ".zattrs" : "zarr.json");
  const Files tree = stores.consolidated(stores.tree({{"a", stores.tree({{"b", plain.files()}})}}));
  s.add(stores.format(), "store", "consolidated-child", "An array is opened through its group",
        [=] { return served(tree, through_group("a/b", {plain.read_step()})); });
  s.add(stores.format(), "store", "consolidated-children",
        "Consolidated metadata stands in for a listing",
        [=] { return served(tree, {listing({}, {"a"})}); });
  if (is_v2) return;

  const Sample part = sharded().select({{2, 4}, {3, 5}});
  reads("shard", "Whole shards", sharded());
  reads("shard-absent", "Status 404 for a range is an absent shard", part.sparse());
  reads("shard-index-start", "The range of an index at the start",
        part.codecs({sharding({2, 3}, {little()}, {little(), crc32c()}, "start")}));
  reads("range-ignored", "A server may answer a range with the whole", part,
        {{"c/0/0", {.ignores_range = true}}});
  add_served(s, "shard-index", "a shard's index", part, part.read_step(), "c/0/0");
  const Sample first = sharded().select({{0, 2}, {0, 2}});
  constexpr std::uint64_t index_size = 4 * 16 + 4;
  add_served(s, "inner-chunk", "an inner chunk", first, first.read_step(), "c/0/0", index_size);
  s.add("v3", "store", "offset-2-32", "Part of a shard is fetched by ranges beyond 2^32", [] {
    Script script = reading_far_shard("end", std::uint64_t{1} << 32);
    script.steps = with_member("store", "'http'", script.steps);
    return script;
  });
}

Steps in_zip(const Steps& steps) { return at("data.zip", with_member("store", "'zip'", steps)); }

Script zipped(const std::string& archive, const Steps& steps) {
  return {{{"data.zip", archive}}, steps};
}

void add_zip_reads(const Section& s, const Stores& stores) {
  const Sample array = stores.array.keys("default", "/").sparse();
  const auto reads = [&](const char* name, const char* summary, const Sample& sample,
                         const ZipStyle& style) {
    return s.add(stores.format(), "store", name, summary, [=] {
      return zipped(zip_file(sample.files(), style), in_zip({sample.read_step()}));
    });
  };
  const std::string twin = reads("stored", "An absent entry is an absent chunk", array, {});
  reads("deflated", "Entries may be compressed", array, {.deflates = true});
  reads("zip64", "Sizes and offsets may be in Zip64 fields", array, {.is_zip64 = true});
  reads("descriptors", "A local header need not state the sizes", array,
        {.deflates = true, .has_descriptors = true});
  reads("comment", "The directory need not end the file", array, {.comment = "A comment"});
  if (!array.is_v2()) {
    const Sample part = sharded().select({{2, 6}, {3, 8}});
    reads("shard", "A range of an entry starts after its local header", part,
          {.pads_local_headers = true});
    reads("shard-deflated", "A range of a compressed entry", part, {.deflates = true});
  }

  const std::string name = array.is_v2() ? "a b%20#" : "a b%20#\xC3\xA9";
  Files tree = stores.tree({{"g", stores.tree({{name, array.files()}})}, {"g2", stores.decoy()}},
                           "{'a': 1}");
  const Steps child = through_group("g/" + name, in_zip({array.read_step()}));
  const Steps lists =
      in_zip({listing({"g2"}, {"g"})}) + through_group("g", in_zip({listing({name})}));
  const auto add = [&](const char* id, const char* summary, const Steps& steps) {
    s.add(stores.format(), "store", id, summary, [=] { return zipped(zip_file(tree), steps); });
  };
  add("child", "An array within groups, with an awkward name", child);
  add("children", "Entries are listed as a hierarchy", lists);
  add("attributes", "A group's attributes",
      in_zip({asking("get_attributes", "attributes", "{'a': 1}")}));
  tree.insert({{"g/", ""}, {"g2/", ""}, {"g/" + name + "/", ""}});
  add("folder-entries", "The entry of a folder is no key", lists + child);

  const auto refuses = [&](const char* id, const char* summary, const Edit& damage) {
    s.add(
        stores.format(), "invalid", id, summary,
        [=] {
          return zipped(damage(zip_file(array.files())), in_zip({failing(array.read_step())}));
        },
        twin);
  };
  refuses("cut", "A file without its directory is not an empty store", drop_last(30));
  refuses("changed-entry", "An entry's checksum is checked", [=](const std::string& archive) {
    const std::string chunk = array.files().at(array.is_v2() ? "1/1" : "c/1/1");
    return flip_bit(static_cast<std::ptrdiff_t>(archive.find(chunk)))(archive);
  });
}

void add_zip_writes(const Section& s, const Stores& stores) {
  const Sample array = stores.array.padded_with_fill();
  const auto creates = [&](const char* name, const char* summary, const Steps& steps) {
    s.add(stores.format(), "store", name, summary, [=] {
      return Script{{{"notes.txt", "hello"}}, steps};
    });
  };
  creates("create", "A new zip file holds an array", in_zip(creating(array).steps));
  creates("create-child", "A new zip file holds groups and an array",
          through_group("a/b", in_zip(creating(array).steps)) + in_zip({stores.check_group()}) +
              through_group("a", in_zip({stores.check_group()})));
  if (!array.is_v2()) {
    creates("create-sharded", "A new zip file holds shards", in_zip(creating(sharded()).steps));
  }
  const auto family = [=](const Files& node) {
    return stores.tree({{"a", node}, {"b", stores.decoy()}}, "{'kept': 1}");
  };
  const auto updates = [&](const char* name, const char* summary, const Steps& steps,
                           const Files& kept) {
    s.add(stores.format(), "store", name, summary, [=] {
      return zipped(
          zip_file(family(array.sparse().files()), {.deflates = true}),
          through_group("a", in_zip(steps)) + in_zip({holding_files(family(kept), {"a/"})}));
    });
  };
  updates("add-chunk", "A new entry leaves the others",
          updating(array.sparse(), {{Ranges{{0, 1}, {0, 2}}}}).steps, {});
  updates("replace-chunk", "A chunk that is written again has its new values",
          updating(array.sparse(), {{Ranges{{2, 3}, {2, 5}}}}).steps, {});
  updates("grow", "A document that is written again has its new shape",
          updating(array.sparse(), {{.resize = Dims{7, 7}}}).steps, {});
}

}  // namespace

void add_store_cases(CaseList& list) {
  for (const Stores& stores : Stores::both()) {
    add_http(Section(list, "http", "http"), stores);
    add_zip_reads(Section(list, "zip", "zip"), stores);
    add_zip_writes(Section(list, "zip", "zip"), stores);
  }
}

}  // namespace omnizarr::conformance
