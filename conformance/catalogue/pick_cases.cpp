// Reads and writes by lists, masks and points. No Zarr spec defines these, so they follow NumPy.
#include "conformance/catalogue/picks.hpp"
#include "conformance/catalogue/section.hpp"
#include "conformance/catalogue/spellings.hpp"
#include "conformance/catalogue/trees.hpp"

namespace omnizarr::conformance {
namespace {

/// Adds the cases of one kind of selection. Those that add a valid case return its id.
class PickSection {
 public:
  PickSection(CaseList& list, const char* feature, const char* clause = "numpy.indexing")
      : section_(list, feature, clause) {}

  std::string reads(const char* name, const char* summary, const Sample& sample,
                    const Pick& pick) const {
    return section_.add(sample.format(), "read", name, summary,
                        [=] { return pick.reading(sample); });
  }
  std::string updates(const char* name, const char* summary, const Sample& sample, const Pick& pick,
                      const std::optional<Element>& constant = {}) const {
    return section_.add(sample.format(), "update", name, summary,
                        [=] { return pick.writing(sample, constant); });
  }
  void refuses_read(const char* name, const char* summary, const Sample& sample, const Pick& pick,
                    const std::string& twin) const {
    section_.add(
        sample.format(), "invalid", name, summary, [=] { return pick.refused_reading(sample); },
        twin);
  }
  /// The index that is out of range should come last, to catch a writer that checks as it goes.
  void refuses_write(const Sample& sample, const Pick& pick, const std::string& twin) const {
    section_.add(
        sample.format(), "invalid", "write-beyond",
        "An index beyond the array is refused before anything is written",
        [=] { return pick.refused_writing(sample); }, twin);
  }

 private:
  Section section_;
};

Pick two_lists(const Positions& rows, const Positions& columns) {
  return Pick::indices({AxisPick::list(rows), AxisPick::list(columns)});
}

/// What a write with repeats stores, if the case is not about which of the repeats counts.
Element one_value() { return bits("0badcafe"); }

/// It has one absent shard, and one absent inner chunk in a stored shard.
Sample gappy_shards(const std::string& codec = sharding({2, 3})) {
  return sharded(codec).hole({{4, 7}, {0, 6}}).hole({{0, 2}, {6, 9}});
}

Sample block_of(const Sample& sample) { return sample.grid({3, 4, 5}, {2, 3, 4}); }
Sample rotated_block() { return block_of(Sample::v3()).codecs({transpose({1, 2, 0}), little()}); }
Sample f_order_block() { return block_of(Sample::v2()).set("order", "'F'"); }

void add_list_reads(CaseList& list) {
  const PickSection s(list, "lists");
  for (const Stores& stores : Stores::both()) {
    const Sample& array = stores.array;
    s.reads("unsorted", "Rows come in the order of the list", array,
            Pick::indices({AxisPick::list({4, 1, 3, 0}), AxisPick::range({0, 7})}));
    s.reads("two-axes", "Two lists of one length give every combination, and not points",
            array.sparse(), two_lists({3, 0, 4}, {6, 1, 3}));
    s.reads("repeated", "A list with repeats is not taken for the range between its ends", array,
            two_lists({2, 4, 2}, {3, 3, 5}));
    const std::string twin = s.reads("negative", "A negative index counts from the array's end",
                                     array, two_lists({-1, 2, -5}, {-2, -7}));
    s.refuses_read("read-before", "A negative index wraps only once", array,
                   two_lists({-1, 2, -6}, {-2, -7}), twin);
  }
  s.reads("empty", "An empty list selects nothing, and not the whole axis", Sample::v2(),
          Pick::indices({AxisPick::list({}), AxisPick::range({0, 7})}));
  s.reads("transposed", "Lists on both sides of a range keep their axes", rotated_block(),
          Pick::indices(
              {AxisPick::list({2, 0, 1}), AxisPick::range({0, 4, 2}), AxisPick::list({4, 3, 0})}));
  s.reads("sharded", "Lists cross shards and inner chunks, some of them absent", gappy_shards(),
          two_lists({6, 0, 3, 4, 1}, {10, 5, 6, 0, 5}));
  s.reads("strings", "A string that is listed twice is returned twice",
          Sample::v3("string").sparse(), two_lists({4, 1, 4}, {5, 0, 6, 5}));
}

void add_list_writes(CaseList& list) {
  const PickSection s(list, "lists");
  const char* const keeps = "A list as long as a chunk, but with repeats, does not cover the chunk";
  for (const Stores& stores : Stores::both()) {
    const Sample& array = stores.array;
    const std::string twin =
        s.updates("two-axes", "Two unsorted lists write every combination, and nothing between",
                  array.sparse(), two_lists({3, 0, 4}, {6, 1, 3}));
    // Row 5 is outside the array, but within its last chunk.
    s.refuses_write(array.sparse(), two_lists({3, 0, 5}, {6, 1, 3}), twin);
    s.updates("chunk-length", keeps, array,
              Pick::indices({AxisPick::range({2, 4}), AxisPick::list({3, 3, 5})}), one_value());
    PickSection(list, "lists", "numpy.repeats")
        .updates("repeated", "The last value for a repeated index counts", array,
                 two_lists({1, 4, 1}, {5, 0, 5, 2}));
  }
  const Sample array = Sample::v3();
  s.updates("permuted", "A list that covers a chunk in another order is not a range", array,
            Pick::indices({AxisPick::range({0, 2}), AxisPick::list({3, 5, 4})}));
  s.updates("negative", "A negative index counts from the array's end, and not the last chunk's",
            array, two_lists({-1, -4}, {0, -1, -3}));
  s.updates("empty", "An empty list writes nothing", array,
            Pick::indices({AxisPick::range({0, 5}), AxisPick::list({})}));
  s.updates(
      "f-order", "Lists on both sides of a range keep their axes", f_order_block(),
      Pick::indices({AxisPick::list({2, 0}), AxisPick::range({1, 4}), AxisPick::list({4, 0, 2})}));
  s.updates("sharded", "Lists write into stored and absent shards and inner chunks",
            gappy_shards(sharding({2, 3}, {little(), gzip()})), two_lists({6, 0, 3}, {10, 5, 6}));
  s.updates("shard-length", "A list as long as a shard, but with repeats, does not cover the shard",
            sharded(), Pick::indices({AxisPick::list({0, 0, 3, 3}), AxisPick::range({0, 6})}),
            one_value());
}

void add_mask_picks(CaseList& list) {
  const PickSection s(list, "masks");
  for (const Stores& stores : Stores::both()) {
    const Sample array = stores.array.sparse();
    s.reads("two-axes", "Two masks give every combination, and not points", array,
            Pick::indices({AxisPick::mask("01011"), AxisPick::mask("1010001")}));
    s.updates("with-list", "A mask and a list write every combination, and nothing between", array,
              Pick::indices({AxisPick::mask("10011"), AxisPick::list({6, 0, 4})}));
  }
  s.reads("empty", "A mask that is all false selects nothing", Sample::v3(),
          Pick::indices({AxisPick::range({0, 5}), AxisPick::mask("0000000")}));
  s.reads("sharded", "A mask crosses shards whose inner chunks are transposed",
          gappy_shards(sharding({2, 3}, {transpose({1, 0}), little()})),
          Pick::indices({AxisPick::range({1, 7, 2}), AxisPick::mask("01100110001")}));
}

void add_point_picks(CaseList& list) {
  const PickSection s(list, "points");
  for (const Stores& stores : Stores::both()) {
    const Sample array = stores.array.sparse();
    const std::string twin = s.reads("unsorted", "Points come in their order, repeats included",
                                     array, Pick::points({{4, 0, 3, 4, 2, 1}, {6, 1, 4, 6, 3, 6}}));
    s.updates("unsorted", "Points are written, and not every combination of their coordinates",
              array, Pick::points({{3, 0, 4, 2, 1}, {4, 1, 6, 3, 5}}));
    if (!array.is_v2()) continue;
    // Column 7 is outside the array, but within its last chunk.
    s.refuses_read("read-beyond", "The padding of an edge chunk is not part of the array", array,
                   Pick::points({{4, 0, 3, 4, 2, 1}, {6, 1, 4, 6, 3, 7}}), twin);
  }
  const Pick in_block = Pick::points({{2, 0, 1, 0}, {3, 2, 0, 1}, {4, 1, 3, 4}});
  s.reads("f-order", "Order F reverses no coordinates", f_order_block(), in_block);
  s.updates("transposed", "A transpose permutes no coordinates", rotated_block(), in_block);
  s.reads("negative", "A negative coordinate counts from the array's end", Sample::v3(),
          Pick::points({{-1, 0, -5}, {-7, -1, 3}}));
  s.reads("empty", "No points give an empty result", Sample::v3(),
          Pick::points({Positions(), Positions()}));
  s.updates("strings", "The other strings of a chunk stay", Sample::v2("string").sparse(),
            Pick::points({{4, 0, 2, 3}, {6, 1, 5, 3}}));
  s.updates("chunk-count", "As many points as a chunk has, but with repeats, do not cover it",
            Sample::v2(), Pick::points({{0, 0, 0, 1, 1, 1}, {0, 1, 2, 0, 0, 2}}), one_value());

  const Pick in_shards = Pick::points({{6, 0, 3, 5, 2, 1, 4}, {10, 7, 5, 2, 3, 0, 6}});
  s.reads("sharded", "Points lie in stored and absent shards and inner chunks", gappy_shards(),
          in_shards);
  const std::string twin =
      s.updates("sharded", "Points go into stored and absent shards and inner chunks",
                gappy_shards(), in_shards);
  s.refuses_write(gappy_shards(), Pick::points({{6, 0, 3, 5, 2, 1, 7}, {10, 7, 5, 2, 3, 0, 6}}),
                  twin);
  PickSection(list, "points", "numpy.repeats")
      .updates("repeated", "The last value for a repeated point counts", sharded(),
               Pick::points({{1, 6, 1, 0, 6, 1}, {2, 10, 2, 0, 10, 2}}));
}

}  // namespace

void add_pick_cases(CaseList& list) {
  add_list_reads(list);
  add_list_writes(list);
  add_mask_picks(list);
  add_point_picks(list);
}

}  // namespace omnizarr::conformance
