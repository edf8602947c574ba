// Deep trees, consolidated metadata, missing parents, logical paths, overwriting and erasing.
#include "conformance/catalogue/section.hpp"
#include "conformance/catalogue/trees.hpp"

namespace omnizarr::conformance {
namespace {

/// Groups that are nested as deep as `path` says, around `node`.
Files nested_at(const Stores& stores, const std::string& path, const Files& node) {
  const std::size_t slash = path.find('/');
  if (slash == std::string::npos) return stores.tree({{path, node}});
  return stores.tree({{path.substr(0, slash), nested_at(stores, path.substr(slash + 1), node)}});
}

void add_deep_trees(const Section& s, const Stores& stores) {
  const Sample array = stores.small();
  std::string groups = "g";
  for (int depth = 1; depth < 40; ++depth) groups += "/g";
  const std::string leaf = groups + "/x";
  const Files deep = nested_at(stores, leaf, array.files());
  const Files empty = nested_at(stores, groups, stores.group());
  s.node(stores, "deep-read", "An array below 40 groups", {deep, at(leaf, {array.read_step()})});
  s.node(stores, "deep-list", "A group below 40 others", {deep, at(groups, {listing({"x"})})});
  s.node(stores, "deep-create", "Creating an array below 40 groups leaves them as they are",
         {empty, at(leaf, creating(array).steps) + Steps{holding_files(empty, {leaf + "/"})}});
  s.node(stores, "deep-child", "A path of 41 names",
         {deep, through_group(leaf, {array.read_step()})});

  const Files repeated = stores.tree(
      {{"a", stores.tree({{"a", array.attributes("{'depth': 2}").files()}, {"b", stores.group()}},
                         "{'depth': 1}")},
       {"b", stores.decoy()}},
      "{'depth': 0, 'root': true}");
  s.node(stores, "same-name-below", "A child may have the name of its parent or its uncle",
         {repeated, at("a", {listing({"a"}, {"b"})})});
  s.node(stores, "own-attributes", "A node does not inherit attributes",
         {repeated, at("a/a", {asking("get_attributes", "attributes", "{'depth': 2}")}) +
                        at("a/b", {asking("get_attributes", "attributes", "{}")})});
  s.node(stores, "child-group", "A group is opened through its parent",
         {repeated, through_group("a", {listing({"a"}, {"b"}),
                                        asking("get_attributes", "attributes", "{'depth': 1}")})});
  const std::string twin =
      s.node(stores, "child-array", "An array is opened and written through its group",
             {repeated, through_group("a/a", updating(array, {{Ranges{{0, 1}}}}).steps)});
  s.node(stores, "child-absent", "A child that is not there is not made up",
         {repeated, through_group("a/x", {failing(array.read_step())})}, twin);
  s.node(stores, "child-is-a-group", "A group is not read as an array",
         {repeated, through_group("a/b", {failing(array.read_step())})}, twin);

  const Files family = stores.tree({{"a", stores.decoy()}}, "{'kept': 9007199254740993}");
  s.node(stores, "create-array-keeps-parent", "A new array leaves its parent and sibling alone",
         {family, at("ab", creating(array).steps) + Steps{holding_files(family, {"ab/"})}});
  s.node(stores, "create-group-keeps-parent", "A new group leaves its parent and sibling alone",
         {family, at("ab", {stores.create_group(), stores.check_group()}) +
                      Steps{holding_files(family, {"ab/"})}});
}

void add_missing_parents(const Section& s, const Stores& stores) {
  const Sample array = stores.small();
  const Files orphan = below("a/b", array.files());
  s.node(stores, "orphan-read", "An array's folder is a store of its own",
         {orphan, at("a/b", {array.read_step()})});
  s.node(stores, "orphan-create", "The folders above a new store are made",
         {{}, at("a/b/c", creating(array).steps)});
  s.node(stores, "orphan-create-group", "The folders above a new group are made",
         {{}, at("a/b/c", {stores.create_group(), stores.check_group()})});
  Files gaps = stores.tree({{"x", array.files()}});
  gaps["notes/readme.txt"] = "hello";
  gaps["empty/"] = "";
  s.node(stores, "plain-folders", "A folder without a document is no child",
         {gaps, {listing({"x"})}});
  s.under("quirks").node(
      stores, "implicit-group", "A folder that holds an array is taken for a group",
      {stores.tree({{"x", array.files()}, {"a/b", array.files()}}), {listing({"x"}, {"a"})}});

  const Section ancestors = stores.array.is_v2() ? s.under("v2.groups.ancestors") : s;
  const Files root = stores.tree({{"a", stores.group("{'kept': 1}")}}, "{'kept': 0}");
  const Steps filled_in = at("a/b", {stores.check_group()}) + at("a/b/c", {stores.check_group()}) +
                          Steps{holding_files(root, {"a/b/"})};
  ancestors.node(stores, "ancestors-of-array", "Missing groups are created, and others are kept",
                 {root, through_group("a/b/c/x", creating(array).steps) + filled_in});
  ancestors.node(
      stores, "ancestors-of-group", "Missing groups are created, and others are kept",
      {root, through_group("a/b/c/x", {stores.create_group(), stores.check_group()}) + filled_in});
  ancestors.node(stores, "ancestors-root", "The root group is created too",
                 {{}, through_group("x", creating(array).steps) + Steps{stores.check_group()}});
}

void add_consolidated_trees(const Section& s, const Stores& stores) {
  const Sample array = stores.array.sparse().attributes("{'wide': 9007199254740993}");
  const Sample floats = (array.is_v2() ? Sample::v2("<f4") : Sample::v3("float32"))
                            .fill("'NaN'", bits("7fc00000"))
                            .sparse();
  const Files inner = stores.tree({{"x", array.files()}, {"empty", stores.group()}}, "{'a': 1}");
  const Files files = stores.consolidated(stores.tree(
      {{"g", inner}, {"g2", stores.tree({{"y", floats.files()}})}, {"x", stores.decoy()}},
      "{'a': 0}"));
  const auto add = [&](const char* name, const char* summary, const Steps& steps) {
    s.node(stores, std::string("consolidated-") + name, summary, {files, steps});
  };
  add("children", "Only direct children are listed", {listing({"x"}, {"g", "g2"})});
  add("subgroup", "A subgroup lists its own children", at("g", {listing({"x"}, {"empty"})}));
  add("attributes", "The copies are not attributes",
      {asking("get_attributes", "attributes", "{'a': 0}")});
  add("array", "An array is read by its own folder", at("g/x", {array.read_step()}));
  add("child", "A path leads to the copy of that node", through_group("g/x", {array.read_step()}));
  add("child-nan", "A copy keeps the fill value NaN", through_group("g2/y", {floats.read_step()}));
  add("child-attributes", "A copy keeps wide integers",
      through_group("g/x", {asking("get_attributes", "attributes", "{'wide': 9007199254740993}")}));
  add("child-group", "A group's copy has its own children",
      through_group("g", {listing({"x"}, {"empty"})}) + through_group("g/empty", {listing({})}));
  add("create", "A new node leaves the copies of the others",
      at("g/new", creating(stores.small()).steps) + Steps{holding_files(files, {"g/new/"})});
  const Files third = stores.tree({{"c", stores.tree({{"x", stores.small().files()}})}});
  const Files levels = stores.consolidated(stores.tree({{"a", stores.tree({{"b", third}})}}));
  s.node(stores, "consolidated-deep", "Each of four levels lists its own children",
         {levels, Steps{listing({}, {"a"})} + at("a/b", {listing({}, {"c"})}) +
                      at("a/b/c", {listing({"x"})})});
  s.node(stores, "consolidated-empty", "There may be nothing to consolidate",
         {stores.consolidated(stores.group()), {listing({})}});
  s.node(stores, "consolidated-names", "The paths of copies are not escaped or split at dots",
         {stores.consolidated(stores.tree({{"a b", inner}, {"a.b%20", stores.decoy()}})),
          {listing({"a.b%20"}, {"a b"})}});

  // A copy is a snapshot, and the node's own document says what the node is.
  Files stale = below("a", array.files());
  stale.merge(stores.consolidated(
      stores.tree({{"a", stores.array.grid({2, 3}, {2, 3}).attributes("{'old': 1}").files()}})));
  std::erase_if(stale,
                [&](const auto& file) { return file.first == "a/0.0" || file.first == "a/c/0/0"; });
  s.node(stores, "consolidated-stale", "An array's own folder is read by its own document",
         {stale, at("a", {array.read_step()})});
}

void add_erasing(const Section& s, const Stores& stores) {
  const Files array = stores.array.attributes("{'old': 1}").files();
  const Files group = stores.tree({{"x", array}, {"g", stores.group()}}, "{'old': 1}");
  const auto around = [&](const Files& node) {
    return stores.tree({{"a", node}, {"ab", stores.decoy()}, {"a.b", stores.group("{'k': 1}")}},
                       "{'kept': 1}");
  };
  const Step erase{.op = "erase"};
  const Steps erased = through_group("a", {erase}) + Steps{holding_files(around({}), {}, {"a/"})};
  s.node(stores, "erase-array", "An array goes with its chunks, and nothing else does",
         {around(array), erased});
  s.node(stores, "erase-group", "A group goes with all below it, and nothing else does",
         {around(group), erased});
  const Files rest = around(stores.tree({{"g", stores.group()}}, "{'old': 1}"));
  s.node(stores, "erase-nested", "The groups above an erased array stay",
         {around(group), through_group("a/x", {erase}) + Steps{holding_files(rest, {}, {"a/x/"})}});
  s.under("custom").node(stores, "erase-consolidated",
                         "An erased node leaves the consolidated metadata",
                         {stores.consolidated(around(array)),
                          through_group("a", {erase}) + Steps{listing({"ab"}, {"a.b"})}});

  const auto overwrites = [&](const char* name, const char* summary, const Files& old, Steps steps,
                              const Files& documents) {
    steps[0].members.add("overwrite", "true");
    s.node(stores, name, summary,
           {around(old), at("a", steps) + Steps{holding_files(around(documents), {}, {"a/"})}});
  };
  const Sample blank = stores.array.hole(whole(stores.array.shape()));
  const Steps create = creating(blank, {}).steps;
  overwrites("overwrite-array", "No old chunk or attribute shows through", array, create,
             blank.files());
  overwrites("overwrite-group-by-array", "No old child or document stays", group, create,
             blank.files());
  overwrites("overwrite-array-by-group", "No old chunk or document stays", array,
             {stores.create_group()}, stores.group());
  overwrites("overwrite-group", "No old child or attribute stays", group, {stores.create_group()},
             stores.group());
  overwrites("overwrite-nothing", "There need be nothing to overwrite", {}, create, blank.files());

  Step careful = failing(create[0]);
  careful.members.add("overwrite", "false");
  s.under("custom").node(stores, "overwrite-unasked", "An array is not replaced unless asked",
                         {around(array), at("a", {careful}) + Steps{holding_files(around(array))}},
                         stores.format() + "/node/hierarchy/overwrite-array");
}

/// Without `overwrite` a driver may refuse or replace, but must not mix the old node with the new.
void add_creating_twice(const Section& s, const Stores& stores) {
  const Files array = stores.array.attributes("{'old': 1}").files();
  const auto around = [&](const Files& node) {
    return stores.tree({{"a", node}, {"ab", stores.decoy()}}, "{'kept': 1}");
  };
  const auto add = [&](const char* name, const char* summary, const Files& old, Steps steps,
                       const Step& check, const char* twin) {
    steps[0].may_fail = true;
    s.node(stores, name, summary, {around(old), at("a", steps) + Steps{check}},
           stores.format() + "/node/hierarchy/" + twin);
  };
  const Steps create = creating(stores.array, {}).steps;
  add("array-over-array", "No old chunk shows through a new array", array, create,
      holding_files(around({}), {"a/"}), "create-array-keeps-parent");
  if (!stores.array.is_v2()) return;
  const Files blank = stores.array.hole(whole(stores.array.shape())).files();
  add("array-over-group", "No folder gets .zarray beside .zgroup", stores.group(), create,
      holding_files(around({}), {"a/"}, {"a/.zgroup"}), "create-array-keeps-parent");
  add("group-over-array", "No folder gets .zgroup beside .zarray", blank,
      {stores.create_group(), stores.check_group()},
      holding_files(around({}), {"a/"}, {"a/.zarray"}), "create-group-keeps-parent");
}

void add_v2_paths(const Section& s, const Stores& stores) {
  const Sample array = stores.small();
  const Files files = stores.tree({{"a", stores.tree({{"b", array.files()}})}});
  const auto normalizes = [&](const std::string& name, const char* summary, const char* path) {
    s.node(stores, "path-" + name, summary, {files, through_group(path, {array.read_step()})});
    s.node(stores, "create-path-" + name, summary,
           {stores.group(), through_group(path, creating(array).steps, "a/b")});
  };
  s.node(stores, "path-backslash", "A backslash stands for a slash",
         {files, through_group("a\\b", {array.read_step()})});
  normalizes("outer-slashes", "Slashes at the ends are stripped", "/a/b/");
  normalizes("double-slash", "Several slashes are one", "a//b");
  const std::string twin = "v2/node/hierarchy/child-array";
  s.node(stores, "path-dot", "The segment . is an error",
         {files, through_group("a/./b", {failing(array.read_step())})}, twin);
  s.node(stores, "path-dot-dot", "The segment .. is an error",
         {files, through_group("a/../a/b", {failing(array.read_step())})}, twin);

  const Section members = s.under("v2.groups.other-members");
  members.node(stores, "zgroup-members", "A new .zgroup has nothing but zarr_format",
               {{}, {stores.create_group(), holding_files(stores.group())}});
  members.node(stores, "zgroup-attributes", "Attributes do not go into .zgroup",
               {stores.group(),
                {telling("set_attributes", "attributes", "{'a': 1}"),
                 holding_files(stores.group("{'a': 1}"))}});
}

void add_v3_paths(const Section& s, const Stores& stores) {
  const Files files = stores.tree({{"a", stores.group()}, {"x", stores.small().files()}});
  const auto refuses = [&](const Section& section, const char* name, const char* summary,
                           const char* path) {
    section.node(stores, name, summary,
                 {files, through_group(path, {failing(stores.create_group())})},
                 "v3/node/hierarchy/ancestors-of-group");
  };
  refuses(s, "name-dot-dot", "A name is not ..", "a/../b");
  refuses(s, "name-periods", "A name is not only periods", "a/...");
  refuses(s, "name-reserved-prefix", "A name does not start with __", "a/__b");
  refuses(s, "name-of-document", "A name is not zarr.json", "a/zarr.json");
  refuses(s.under("v3.groups"), "child-of-array", "An array has no children", "x/b");
}

}  // namespace

void add_hierarchy_cases(CaseList& list) {
  for (const Stores& stores : Stores::both()) {
    const bool is_v2 = stores.array.is_v2();
    const Section s(list, "hierarchy", stores.format() + ".groups");
    add_deep_trees(s, stores);
    add_missing_parents(s, stores);
    add_consolidated_trees(s.under(stores.format() + ".consolidated"), stores);
    add_erasing(is_v2 ? s : s.under("v3.stores"), stores);
    add_creating_twice(s.under("replacing"), stores);
    is_v2 ? add_v2_paths(s.under("v2.paths"), stores) : add_v3_paths(s.under("v3.names"), stores);
  }
}

}  // namespace omnizarr::conformance
