// Cases for bugs that other implementations have fixed, and that no other case would have caught.
// docs/conformance-bugs.md links to the bugs.
#include "conformance/catalogue/section.hpp"
#include "conformance/catalogue/spellings.hpp"
#include "conformance/catalogue/trees.hpp"

namespace omnizarr::conformance {
namespace {

void add_tracked_shards(const Section& s) {
  s.creates("gzip-expands", "An inner chunk may grow when it is compressed",
            sharded(sharding({1, 1}, {little(), gzip(1)}), "uint8"));
  s.under("zstd").reads("inner-zstd", "Each inner chunk is a zstd frame of its own",
                        sharded(sharding({2, 3}, {little(), zstd()})));
  const Sample rotated =
      Sample::v3().grid({3, 5, 7}, {2, 4, 6}).codecs({transpose({1, 2, 0}), sharding({2, 2, 2})});
  const std::string summary = "A transpose that is not its own inverse, ahead of sharding";
  s.reads("outer-rotated", summary, rotated);
  s.creates("outer-rotated", summary, rotated);
}

void add_tracked_orders(const Section& s) {
  const std::string summary = "A filter gets the elements in the stored order";
  s.under("vlen").creates("f-order-string", summary, Sample::v2("string").set("order", "'F'"));
  s.creates("f-order-delta", summary,
            Sample::v2().set("order", "'F'").filters({v2_codec("delta", "'dtype': '<i4'")}));
}

void add_tracked_null_fill(const Section& s) {
  const Sample zeros =
      Sample::v2().grid({2}, {2}).set("fill_value", "null").holding({bits("00000000")});
  s.add("v2", "update", "null-fill-zeros", "Without a fill value, a chunk of zeros is stored", [=] {
    return Script{zeros.sparse().files(),
                  updating(zeros, {{}}).steps + Steps{holding_files(zeros.files())}};
  });
}

void add_tracked_copies(const Section& s) {
  const Stores v2{Sample::v2()};
  const Stores v3{Sample::v3("int64")};
  const auto tree = [](const Stores& stores) {
    return stores.consolidated(stores.tree({{"a", stores.small().files()}}));
  };
  s.node(v3, "consolidated-int64", "A copy may have a 64-bit fill value",
         {tree(v3), through_group("a", {v3.small().read_step()})});
  s.under("v2.consolidated")
      .node(v2, "consolidated-slash", "A path is normalized before its copy is looked up",
            {tree(v2), through_group("/a", {v2.small().read_step()})});
  Files files = v3.tree({{"a", v3.group()}});
  files["zarr.json"] = ObjectText(files["zarr.json"]).add("consolidated_metadata", "null").text();
  s.under("quirks").node(v3, "consolidated-null", "zarr-python up to 3.1.3 writes null for none",
                         {files, {listing({}, {"a"})}});
}

}  // namespace

void add_tracker_cases(CaseList& list) {
  add_tracked_shards(Section(list, "sharding", "v3.sharding"));
  add_tracked_orders(Section(list, "filters", "numcodecs"));
  add_tracked_null_fill(Section(list, "absent", "v2.fill"));
  add_tracked_copies(Section(list, "hierarchy", "v3.consolidated"));
}

}  // namespace omnizarr::conformance
