// Names that are legal and awkward: of nodes, of the store's own folder, of attributes and of axes.
#include <fmt/format.h>

#include "conformance/catalogue/section.hpp"
#include "conformance/catalogue/trees.hpp"

namespace omnizarr::conformance {
namespace {

struct AwkwardName {
  const char* id;
  const char* what;
  std::string name;
  /// What a careless library makes of the name. A node of this name is there too.
  std::string mistaken;
  bool fits_v2 = true;  ///< A v2 path is ASCII, and has no backslash.
};

std::vector<AwkwardName> awkward_names() {
  return {
      {"space", "a space", "a b", "a%20b"},
      {"outer-spaces", "spaces at its ends", " a ", "a"},
      {"escape", "what looks like a percent escape", "a%20b%2Fc", "a b%2Fc"},
      {"percent", "a percent sign", "100%", "100%25"},
      {"hash", "a number sign", "a#b", "a"},
      {"question-mark", "a question mark", "a?b=c&d", "a"},
      {"plus", "a plus sign", "a+b", "a b"},
      {"colon", "a colon", "t=12:30;a,b@c", "t=12"},
      {"glob", "the characters of a pattern", "[ab]*", "a"},
      {"shell", "quotes and other characters of a shell", "~$a 'b' \"c\" {d}|(e)", "~"},
      {"variable", "the name of an environment variable", "$PATH${PATH}", "PATH"},
      {"chain", "the separator of a chain of URLs", "a::b", "b"},
      {"control", "a tab and a line break", "a\tb\nc", "a"},
      {"inner-dots", "dots", "a.b..c", "a"},
      {"leading-dot", "a leading dot", ".a", "a"},
      {"leading-dots", "two leading dots", "..a", "a"},
      {"trailing-dot", "a trailing dot", "a.", "a"},
      {"leading-underscore", "a leading underscore", "_a__b", "a__b"},
      {"leading-dash", "a leading dash", "-a", "a"},
      {"case", "capitals", "Data", "data"},
      {"zero", "the name of a chunk", "0", "00"},
      {"digits", "leading zeros", "007", "7"},
      {"two-numbers", "the name of a chunk of rank 2", "0.0", "0"},
      {"c", "the name of the folder of chunks", "c", "C"},
      {"zarr-suffix", "the suffix of a store", "a.zarr", "a"},
      {"zip-like", "the suffix of a zip file in it", "a.zip.d", "a"},
      {"document-like", "the name of a document in it", "my.zarray.zarr.json", "my"},
      {"long", "200 characters", std::string(200, 'n'), std::string(128, 'n')},
      {"composed", "a composed accent", "caf\xC3\xA9", "cafe\xCC\x81", false},
      {"decomposed", "a combining accent", "cafe\xCC\x81", "caf\xC3\xA9", false},
      {"compatibility", "a micro sign", "\xC2\xB5m", "\xCE\xBCm", false},
      {"astral", "characters beyond Latin-1 and beyond 16 bits", "\xE8\xAA\x9E\xF0\x9F\x98\x80",
       "\xE8\xAA\x9E", false},
      {"backslash", "a backslash", "a\\b", "a", false},
  };
}

void add_node_names(const Section& s, const Stores& stores, const AwkwardName& one) {
  const auto add = [&](const Section& section, const char* action, const std::string& prefix,
                       const char* doing, std::function<Script()> script) {
    section.add(stores.format(), action, prefix + one.id,
                fmt::format("{} whose name has {}", doing, one.what), std::move(script));
  };
  const Sample array = stores.small();
  const auto before = [=] { return stores.tree({{one.mistaken, stores.decoy()}}); };
  const auto with = [=](const Files& node) {
    return stores.tree({{one.mistaken, stores.decoy()}, {one.name, node}});
  };
  add(s, "read", "", "Reading an array", [=] {
    return Script{with(array.files()), at(one.name, {array.read_step()})};
  });
  add(s, "create", "", "Creating an array", [=] {
    return Script{before(), at(one.name, creating(array).steps) +
                                Steps{holding_files(before(), {one.name + "/"})}};
  });
  add(s, "node", "list-", "Listing an array", [=] {
    return Script{with(array.files()), {listing({one.name, one.mistaken})}};
  });
  add(s, "node", "group-", "Creating, changing and listing a group", [=] {
    return Script{before(), at(one.name, {stores.create_group(),
                                          telling("set_attributes", "attributes", "{'a': 1}"),
                                          asking("get_attributes", "attributes", "{'a': 1}")}) +
                                Steps{holding_files(with(stores.group("{'a': 1}"))),
                                      listing({one.mistaken}, {one.name})}};
  });
  add(s, "node", "inside-", "Listing a group", [=] {
    Files files = below(one.name, stores.tree({{"x", array.files()}, {"g", stores.group()}}));
    files.merge(stores.tree({{one.mistaken, stores.tree({{"y", stores.decoy()}})}}));
    return Script{files, at(one.name, {listing({"x"}, {"g"})})};
  });
  add(s, "node", "child-", "Opening through its group an array", [=] {
    return Script{with(array.files()), through_group(one.name, {array.read_step()})};
  });
  add(s.under("http"), "store", "http-", "Reading over HTTP an array", [=] {
    return Script{with(array.files()),
                  with_member("store", "'http'", through_group(one.name, {array.read_step()}))};
  });
}

/// The name is that of a folder above the store, which is no node.
void add_store_paths(const Section& s, const Stores& stores, const AwkwardName& one) {
  const Sample array = stores.small().padded_with_fill();
  const std::string path = one.name + "/data";
  const auto around = [=](const Files& store) {
    Files files = below(path, store);
    files.merge(below(one.mistaken + "/data", stores.decoy()));
    return files;
  };
  const std::string summary = std::string("The store's own path has ") + one.what;
  s.add(stores.format(), "read", one.id, summary, [=] {
    return Script{around(array.files()), at(path, {array.read_step()})};
  });
  s.add(stores.format(), "update", one.id, summary, [=] {
    const Changes changes = {{.resize = Dims{3}}, {Ranges{{1, 3}}}};
    return Script{around(array.files()), at(path, updating(array, changes).steps) +
                                             Steps{holding_files(around({}), {path + "/"})}};
  });
}

/// A library that builds a chunk's path by replacing separators also changes those of the store.
void add_paths_like_keys(const Section& s, const Stores& stores) {
  const auto add = [&](const char* name, const char* summary, const std::string& path,
                       const Sample& array) {
    s.add(stores.format(), "read", name, summary, [=] {
      return Script{below(path, array.files()), at(path, {array.read_step()})};
    });
    s.add(stores.format(), "create", name, summary, [=] {
      return Script{{}, at(path, creating(array).steps)};
    });
  };
  const std::string like_keys = "v1.2/c/0/1/c.0.1/a.b";
  add("slash-keys", "The store's own path looks like chunk keys", like_keys,
      stores.array.keys("default", "/"));
  add("dot-keys", "The store's own path looks like chunk keys", like_keys,
      stores.array.keys("default", "."));
  const std::string name(200, 'n');
  add("very-long", "The store's own path has over 600 characters", name + "/" + name + "/" + name,
      stores.small());
}

void add_overlooked_children(const Section& s, const Stores& stores) {
  const auto add = [&](const char* id, const char* summary, const Texts& arrays,
                       const Texts& groups) {
    s.add(stores.format(), "node", id, summary, [=] {
      Files files = stores.group();
      for (const std::string& name : arrays) files.merge(below(name, stores.small().files()));
      for (const std::string& name : groups) files.merge(below(name, stores.group()));
      return Script{files, {listing(arrays, groups)}};
    });
  };
  add("list-temporary-names", "A child may be named like a temporary file",
      {"a.tmp", "a.lock", "a.partial", "a~"}, {"a.bak", "tmp", "#a#", "_"});
  add("list-store-words", "A child may be named like a part of a store",
      {"a.json", "meta", "data", "zarray"}, {"zarr", "chunks", "attributes", "a.n5"});
  add("list-keywords", "A child may be named like a value or a property",
      {"null", "NaN", "constructor", "1e3"}, {"None", "true", "length", "keys"});
}

struct NameSet {
  const char* id;
  const char* what;
  Texts names;  ///< Each is the content of a JSON string.
};

std::vector<NameSet> name_sets() {
  return {
      {"spaces", "spaces", {"a b", " a ", "a"}},
      {"slashes", "slashes and dots", {"a/b", "a.b", "a"}},
      {"url", "the characters of a URL", {"a%20b", "a#b?c", "a+b"}},
      {"punctuation", "punctuation", {"a,b", "a:b;c=d", "~0[1]"}},
      {"escapes", "characters that JSON escapes", {"a\\\"b", "a\\\\n", "a\\n\\t"}},
      {"case", "capitals", {"x", "X", "Time"}},
      {"digits", "digits alone", {"1", "0", "01"}},
      {"normal-forms", "both normal forms", {"\\u00e9", "e\\u0301", "\\u00b5"}},
      {"astral", "characters beyond 16 bits", {"\\ud83d\\ude00", "\\u8a9e", "\\ud83d\\ude01"}},
      {"underscores", "leading underscores and dots", {"_a", "__a", ".a"}},
      {"javascript", "a meaning in JavaScript", {"__proto__", "constructor", "length"}},
      {"keywords", "the look of other values", {"null", "None", "true"}},
      {"members", "a meaning in a document", {"shape", "zarr_format", "attributes"}},
      {"long", "300 characters", {std::string(300, 'n'), std::string(299, 'n'), "n"}},
  };
}

void add_attribute_names(const Section& s, const Stores& stores) {
  std::vector<NameSet> sets = name_sets();
  sets.push_back({"empty", "no characters, or a zero", {"", "a\\u0000b", "a"}});
  for (const NameSet& set : sets) {
    Texts members;
    for (const std::string& name : set.names) {
      members.push_back(fmt::format("'{}': {}", name, members.size()));
    }
    const std::string all = fmt::format("{{{}, {}, {}}}", members[0], members[1], members[2]);
    const std::string summary = std::string("Attributes whose names have ") + set.what;
    const Sample array = stores.small();
    s.add(stores.format(), "node", std::string("get-attribute-") + set.id, summary, [=] {
      return Script{array.attributes(all).files(), {asking("get_attributes", "attributes", all)}};
    });
    s.add(stores.format(), "node", std::string("set-attribute-") + set.id, summary, [=] {
      const std::string two = fmt::format("{{{}, {}}}", members[0], members[1]);
      return Script{array.files(),
                    {telling("set_attributes", "attributes", two),
                     telling("set_attributes", "attributes", "{" + members[2] + "}"),
                     holding_files(array.attributes(all).files())}};
    });
  }
  const auto replaces = [&](const char* name, const std::function<Files(const char*)>& node) {
    s.add(stores.format(), "node", name,
          "A new value replaces the old one whole, even if it is null or empty", [=] {
            const char* const changes = "{'a': {'y': 2}, 'b': null, 'c': [], 'd': 0, 'e': true}";
            return Script{
                node("{'a': {'x': 1}, 'b': 1, 'c': [1], 'd': 'long text', 'e': 1}"),
                {telling("set_attributes", "attributes", changes), holding_files(node(changes))}};
          });
  };
  replaces("set-attribute-replaces", [=](const char* text) { return stores.group(text); });
  replaces("set-attribute-replaces-in-array",
           [=](const char* text) { return stores.small().attributes(text).files(); });
}

void add_axis_names(const Section& s) {
  std::vector<NameSet> sets = name_sets();
  sets.push_back({"repeated", "been used twice", {"x", "y", "x"}});
  sets.push_back({"empty", "no characters", {"z", "", "x"}});
  for (const NameSet& set : sets) {
    const std::string names =
        fmt::format("['{}', '{}', '{}']", set.names[0], set.names[1], set.names[2]);
    const Sample array = Sample::v3().grid({1, 2, 3}, {1, 2, 3}).set("dimension_names", names);
    const std::string summary = std::string("Dimensions whose names have ") + set.what;
    const std::string id = std::string("dimension-") + set.id;
    s.add("v3", "node", id, summary, [=] {
      return Script{array.files(), {asking("get_dimension_names", "dimension_names", names)}};
    });
    s.creates(id, summary, array, {});
  }
}

}  // namespace

void add_name_cases(CaseList& list) {
  for (const Stores& stores : Stores::both()) {
    const bool is_v2 = stores.array.is_v2();
    const Section nodes(list, "names", is_v2 ? "v2.paths" : "v3.names");
    const Section paths(list, "paths", "file-system");
    for (const AwkwardName& name : awkward_names()) {
      if (name.fits_v2 || !is_v2) add_node_names(nodes, stores, name);
      add_store_paths(paths, stores, name);
    }
    // Many libraries take a path that ends in this for a zip file, so it is no node's name.
    add_store_paths(paths, stores, {"zip-suffix", "a folder named like a zip file", "a.zip", "a"});
    add_paths_like_keys(paths, stores);
    add_overlooked_children(nodes, stores);
    add_attribute_names(nodes.under(stores.format() + ".attributes"), stores);
  }
  add_axis_names(Section(list, "names", "v3.dimension-names"));
}

}  // namespace omnizarr::conformance
