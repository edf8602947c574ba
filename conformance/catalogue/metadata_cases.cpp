// Valid documents in forms that a reader may not expect.
#include "conformance/catalogue/section.hpp"
#include "conformance/catalogue/spellings.hpp"

namespace omnizarr::conformance {
namespace {

std::string without_spaces(std::string text) {
  std::erase_if(text, [](char c) { return c == ' ' || c == '\n'; });
  return text;
}

std::string with_odd_spaces(const std::string& text) {
  std::string spaced = "\r\n\t ";
  for (const char c : text)
    spaced += c == ',' || c == ':' ? std::string{'\t', c, '\r', '\n'} : std::string{c};
  return spaced + "\n\n";
}

std::string members_reversed(const std::string& text) {
  const std::vector<ObjectText::Member> members = ObjectText(text).members();
  ObjectText reversed;
  for (auto at = members.rbegin(); at != members.rend(); ++at) reversed.add(at->name, at->value);
  return reversed.text();
}

void add_json_forms(const Section& s, const Sample& plain) {
  s.reads("compact", "A document without white space", plain.edit_document(without_spaces));
  s.reads("white-space", "Tabs and carriage returns are white space",
          plain.edit_document(with_odd_spaces));
  s.reads("member-order", "The fill value may come before the type",
          plain.sparse().edit_document(members_reversed));
  s.reads("escaped-name", "A member's name may hold escapes",
          plain.respell("'shape'", "'\\u0073hape'"));
  s.reads("escaped-slash", "A slash may be escaped",
          plain.keys("default", "/").respell("'/'", "'\\/'"));
  s.reads("long-document", "A document is read to its end",
          plain.edit_document([](std::string text) { return text.insert(1, 70000, ' '); }));
}

void add_v2_members(const Section& s) {
  const Sample plain = Sample::v2();
  s.reads("other-member", "An unknown member is ignored", plain.restate("comment", "'hello'"));
  s.reads("other-member-nested", "Its members are not taken for the array's",
          plain.restate("extra", "{'shape': [1], 'order': 'F'}"));
  s.under("v2.filters")
      .reads("empty-filters", "An empty list of filters is a list", plain.restate("filters", "[]"));
  s.under("v2.attributes")
      .reads("attributes", "Attributes change no value",
             plain.with_file(".zattrs", "{'fill_value': 1, 'order': 'F'}"));
}

void add_v3_members(const Section& s) {
  const Sample plain = Sample::v3();
  s.reads("no-attributes", "attributes is optional", plain.restate("attributes", ""));
  s.reads("attributes-decoy", "Attributes are not taken for members",
          plain.sparse().restate(
              "attributes", "{'shape': [1], 'fill_value': 9, 'codecs': [], 'node_type': 'group'}"));
  s.reads("attributes-utf8", "A document may hold UTF-8 as it is",
          plain.restate("attributes", "{'\xC3\xA9': '\xF0\x9F\x98\x80'}"));
  s.reads("attributes-must-understand", "Attributes are not extensions",
          plain.restate("attributes", "{'x': {'name': 'y', 'must_understand': true}}"));
  s.reads("attributes-huge-number", "A number beyond 64 bits is JSON",
          plain.restate("attributes", "{'n': 123456789012345678901234567890}"));
  s.under("v3.transformers")
      .reads("no-transformers", "An empty list means none",
             plain.restate("storage_transformers", "[]"));

  const Section names = s.under("v3.dimension-names");
  names.reads("names", "Dimension names change no value",
              plain.restate("dimension_names", "['y', 'x']"));
  names.reads("names-null", "An axis may have no name",
              plain.restate("dimension_names", "[null, 'x']"));
  names.reads("names-repeated", "Names need not differ",
              plain.grid({4, 4}, {2, 3}).restate("dimension_names", "['x', 'x']"));
  names.reads("names-empty-string", "A name may be empty",
              plain.restate("dimension_names", "['', '']"));
  names.reads("names-rank-0", "Rank 0 has an empty list of names",
              plain.grid({}, {}).restate("dimension_names", "[]"));
}

void add_extension_forms(const Section& s) {
  const Sample plain = Sample::v3();
  const Sample small = Sample::v3("uint8");
  const Sample checked = plain.codecs({little(), crc32c()});
  s.reads("bare-codec", "A bare name stands for a codec with no settings",
          checked.respell("{'name': 'crc32c'}", "'crc32c'"));
  s.reads("bare-bytes", "A one-byte type needs only the name of bytes",
          small.codecs({json("'bytes'")}));
  s.reads("bare-index-codec", "Bare names within sharding too",
          sharded().respell("{'name': 'crc32c'}", "'crc32c'"));
  s.reads("empty-configuration", "A configuration may be empty",
          checked.respell("'crc32c'", "'crc32c', 'configuration': {}"));
  s.reads("configuration-first", "The name need not come first",
          plain.restate("codecs", "[{'configuration': {'endian': 'little'}, 'name': 'bytes'}]"));

  const Section bytes = s.under("v3.bytes");
  bytes.reads("no-endian", "A one-byte type needs no byte order", small.codecs({codec("bytes")}));
  bytes.reads("no-endian-bool", "Nor does bool",
              Sample::v3("bool").codecs({json("{'name': 'bytes', 'configuration': {}}")}));
  bytes.reads("needless-endian", "A byte order on a one-byte type changes nothing",
              small.codecs({big()}));
  bytes.creates("no-endian", "A one-byte type needs no byte order", small.codecs({codec("bytes")}));

  const Section optional = s.under("v3.must-understand");
  optional.reads("ignorable-member", "An unknown member may ask to be ignored",
                 plain.restate("extra", "{'name': 'extra', 'must_understand': false}"));
  optional.reads("ignorable-member-configured", "Whatever else it holds",
                 plain.restate("extra",
                               "{'name': 'extra', 'configuration': {'must_understand': true}, "
                               "'must_understand': false}"));
  optional.reads("codec-must-understand", "The default may be stated",
                 checked.respell("'crc32c'", "'crc32c', 'must_understand': true"));
  optional.reads(
      "known-codec-optional", "A known codec is applied even if it is optional",
      plain.codecs({little(), gzip()}).respell("'gzip'", "'gzip', 'must_understand': false"));
  optional.reads("grid-must-understand", "A grid may state the default",
                 plain.respell("'regular'", "'regular', 'must_understand': true"));
}

}  // namespace

void add_metadata_cases(CaseList& list) {
  const Section s(list, "metadata", "v3.document");
  add_json_forms(s.under("v2.document"), Sample::v2());
  add_json_forms(s, Sample::v3());
  add_v2_members(s.under("v2.other-members"));
  add_v3_members(s.under("v3.attributes"));
  add_extension_forms(s.under("v3.extension"));
}

}  // namespace omnizarr::conformance
