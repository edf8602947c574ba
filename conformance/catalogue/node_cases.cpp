// Groups, attributes and dimension names, which the protocol's optional operations reach.
#include "conformance/catalogue/section.hpp"
#include "conformance/catalogue/trees.hpp"

namespace omnizarr::conformance {
namespace {

void add_groups(const Section& s, const Stores& stores) {
  const Files array = stores.array.grid({2}, {2}).keys("default", "/").files();
  const Files group = stores.group();
  const auto lists = [&](const char* name, const char* summary, const Files& files,
                         const char* children, const char* node = "") {
    return s.node(stores, name, summary,
                  {files, {asking("list_children", "children", children, node)}});
  };
  const std::string twin = lists("empty", "A group may have no children", group, "{}");
  lists("children", "Arrays and groups are told apart", stores.tree({{"a", array}, {"b", group}}),
        "{'a': 'array', 'b': 'group'}");
  const Files deep = stores.tree({{"a", stores.tree({{"b", array}})}});
  lists("direct-only", "Grandchildren are not children", deep, "{'a': 'group'}");
  lists("subgroup", "A child's name is not its path", deep, "{'b': 'array'}", "a");
  lists("chunk-like-names", "A child may be named like a chunk",
        stores.tree({{"0", array}, {"c", group}, {"1.2", array}}),
        "{'0': 'array', 'c': 'group', '1.2': 'array'}");
  lists("shared-prefix", "One name may begin another",
        stores.tree({{"a", array}, {"a-b", group}, {"ab", array}}),
        "{'a': 'array', 'a-b': 'group', 'ab': 'array'}");
  lists("space-in-name", "A name is not percent-encoded",
        stores.tree({{"a b", array}, {"50%25", group}}), "{'a b': 'array', '50%25': 'group'}");
  Files littered = stores.tree({{"a", array}});
  littered["notes.txt"] = "hello";
  lists("other-keys", "A key that is no node is no child", littered, "{'a': 'array'}");

  Step read = stores.array.read_step();
  read.node = "a/b";
  s.node(stores, "nested-array", "An array within groups",
         {stores.tree({{"a", stores.tree({{"b", stores.array.files()}})}}), {read}});
  const auto creates = [&](const char* name, const char* summary, const Files& files,
                           const char* node) {
    s.node(stores, name, summary,
           {files,
            {telling("create_group", "zarr_format", stores.number(), node),
             telling(check_group_op, "zarr_format", stores.number(), node)}});
  };
  creates("create", "A group is created in the requested format", {}, "");
  creates("create-child", "A group is created within another", group, "a");

  const auto refuses = [&](const char* name, const char* summary, const std::string& document) {
    s.node(stores, name, summary,
           {{{stores.group_key(), json(document)}}, {{.op = "list_children", .must_fail = true}}},
           twin);
  };
  const std::string type = stores.array.is_v2() ? "" : ", 'node_type': 'group'";
  refuses("not-json", "A group's document is JSON", "{'zarr_format': ");
  refuses("not-an-object", "A group's document is an object", "[]");
  refuses("no-format", "A group states its format", "{" + type.substr(type.empty() ? 0 : 2) + "}");
  refuses("unknown-format", "A later format is not guessed at", "{'zarr_format': 4" + type + "}");
  if (stores.array.is_v2()) return;
  refuses("no-node-type", "A group says that it is one", "{'zarr_format': 3}");
  refuses("unknown-member", "An unknown member must be understood",
          "{'zarr_format': 3" + type + ", 'extra': {'name': 'extra'}}");
  refuses("attributes-list", "Attributes are an object",
          "{'zarr_format': 3" + type + ", 'attributes': [1]}");
}

void add_v3_groups(const Section& s, const Stores& stores) {
  const auto with = [&](const char* member, const std::string& value) {
    Files files = stores.tree({{"a", stores.group()}});
    files["zarr.json"] = ObjectText(files["zarr.json"]).add(member, json(value)).text();
    return files;
  };
  const Step list = asking("list_children", "children", "{'a': 'group'}");
  s.under("v3.must-understand")
      .node(stores, "ignorable-member", "An unknown member may ask to be ignored",
            {with("extra", "{'name': 'extra', 'must_understand': false}"), {list}});
  s.node(stores, "unicode-name", "A name is any Unicode text",
         {stores.tree({{"\xE8\xAA\x9E", stores.group()}}),
          {asking("list_children", "children", "{'\\u8a9e': 'group'}")}});
  const Section consolidated = s.under("v3.consolidated");
  const std::string twin = consolidated.node(
      stores, "consolidated", "Consolidated metadata is used or ignored",
      {with("consolidated_metadata",
            "{'must_understand': false, 'kind': 'inline', 'metadata': {'a': {'zarr_format': 3, "
            "'node_type': 'group'}}}"),
       {list}});
  consolidated.node(
      stores, "consolidated-number", "Consolidated metadata is an object",
      {with("consolidated_metadata", "7"), {{.op = "list_children", .must_fail = true}}}, twin);
}

struct Attributes {
  const char* name;
  const char* summary;
  const char* text;
};

void add_attributes(const Section& s, const Stores& stores) {
  const std::vector<Attributes> kinds = {
      {"scalars", "Each kind of value keeps its kind", "{'a': 1, 'b': 'two', 'c': 2.5, 'd': true}"},
      {"null", "null is a value", "{'a': null, 'b': 1}"},
      {"nested", "Lists and objects nest, and may be empty or mixed",
       "{'a': {'b': [1, 'x', [], {}], 'c': [[1], [2, 3]]}}"},
      {"list-of-one", "A list of one is not its item", "{'a': [1], 'b': ['x']}"},
      {"unicode", "Escapes and UTF-8 are the same text",
       "{'\\u00e9': '\\ud83d\\ude00', 'b': '\xE8\xAA\x9E \\n\\\\'}"},
      {"wide-integer", "An integer does not pass through a double", "{'a': 9007199254740993}"},
      {"17-digits", "A float keeps every digit", "{'a': 0.30000000000000004}"},
      {"look-alikes", "Text that looks like something else stays text",
       "{'a': 'NaN', 'b': '12', 'c': '[1]'}"},
  };
  for (const auto& [name, summary, text] : kinds) {
    s.node(stores, std::string("get-") + name, summary,
           {stores.group(text), {asking("get_attributes", "attributes", text)}});
    s.node(stores, std::string("set-") + name, summary,
           {stores.group(),
            {telling("set_attributes", "attributes", text),
             telling(check_attributes_op, "attributes", text)}});
  }
  const Sample array = stores.array.attributes("{'a': 1, 'b': 'old'}");
  const std::string twin =
      s.node(stores, "get-of-array", "An array has attributes too",
             {array.files(), {asking("get_attributes", "attributes", "{'a': 1, 'b': 'old'}")}});
  s.node(stores, "get-none", "Absent attributes are empty",
         {stores.group(), {asking("get_attributes", "attributes", "{}")}});
  Script update = updating(array, {});
  update.steps[0].members.set("metadata", stores.array.document().line());
  update.steps.insert(update.steps.begin(),
                      {telling("set_attributes", "attributes", "{'b': 'new', 'c': 3}"),
                       telling(check_attributes_op, "attributes", "{'a': 1, 'b': 'new', 'c': 3}")});
  s.node(stores, "set-of-array", "Other attributes, and the array, stay as they were", update);
  const auto refuses = [&](const char* name, const char* summary, const char* text) {
    s.node(stores, name, summary,
           {stores.array.attributes(text).files(), {{.op = "get_attributes", .must_fail = true}}},
           twin);
  };
  if (!stores.array.is_v2()) return;
  refuses("not-json", "Damaged attributes are not taken for none", "{'a': 1, ");
  refuses("not-an-object", "Attributes are an object", "[1, 2]");
}

void add_dimension_names(const Section& s, const Stores& stores) {
  const auto gets = [&](const char* name, const char* summary, const char* names) {
    s.node(stores, name, summary,
           {stores.array.set("dimension_names", names).files(),
            {asking("get_dimension_names", "dimension_names", names)}});
  };
  gets("get", "Names come in the order of the axes", "['y', 'x']");
  gets("get-partial", "An unnamed axis keeps its place", "[null, 'x']");
  gets("get-unicode", "A name is any text", "['\\u00b5m', 'a b']");
  s.node(stores, "get-none", "No names are made up",
         {stores.array.files(), {asking("get_dimension_names", "dimension_names", "null")}});
  const Sample named = stores.array.set("dimension_names", "['y', 'x']");
  s.node(stores, "get-transposed", "A transpose does not permute the names",
         {named.codecs({transpose({1, 0}), little()}).files(),
          {asking("get_dimension_names", "dimension_names", "['y', 'x']")}});
  s.creates("named", "The names are recorded", named, {});
  s.creates("partial", "An unnamed axis is recorded as null",
            named.set("dimension_names", "[null, 'x']"), {});
}

}  // namespace

void add_node_cases(CaseList& list) {
  const Stores v2{Sample::v2()};
  const Stores v3{Sample::v3()};
  add_groups(Section(list, "groups", "v2.groups"), v2);
  add_groups(Section(list, "groups", "v3.groups"), v3);
  add_v3_groups(Section(list, "groups", "v3.groups"), v3);
  add_attributes(Section(list, "attributes", "v2.attributes"), v2);
  const Section attributes(list, "attributes", "v3.attributes");
  add_attributes(attributes, v3);
  attributes.creates("given", "Attributes in the metadata are recorded",
                     v3.array.attributes("{'a': [1, {'b': null}]}"), {});
  add_dimension_names(Section(list, "dimension-names", "v3.dimension-names"), v3);
}

}  // namespace omnizarr::conformance
