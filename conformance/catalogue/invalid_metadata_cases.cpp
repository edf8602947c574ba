// Documents that must be refused. Forms that have one possible meaning, and that real writers
// produce, are quirks instead.
#include <algorithm>

#include "conformance/catalogue/section.hpp"
#include "conformance/catalogue/spellings.hpp"
#include "core/type_spelling.hpp"

namespace omnizarr::conformance {
namespace {

struct Fault {
  const char* name;
  const char* value;  ///< "" leaves the member out.
  const char* summary;
};

void spoil(const Section& s, const Sample& sample, const std::string& member,
           const std::vector<Fault>& faults) {
  std::string prefix = member + "-";
  std::ranges::replace(prefix, '_', '-');
  for (const Fault& fault : faults) {
    s.refuses(prefix + fault.name, fault.summary, sample.restate(member, fault.value));
  }
}

void add_documents(const Section& s, const Sample& plain) {
  const auto refuses = [&](const char* name, const char* summary, const Edit& edit) {
    s.refuses(name, summary, plain.edit_document(edit));
  };
  refuses("document-empty", "An empty file is no document", replace_with(""));
  refuses("document-cut", "A document that lacks its end", drop_last(1));
  refuses("document-list", "The document is an object",
          [](const std::string& text) { return "[" + text + "]"; });
  refuses("document-null", "null is no document", replace_with("null"));
  refuses("document-trailing-text", "Nothing follows the object", append(" }"));
  refuses("document-trailing-comma", "JSON has no trailing comma", overwrite(-1, ",}"));
  refuses("document-comment", "JSON has no comments", overwrite(-1, "/* end */}"));
  refuses("document-single-quotes", "A Python literal is not JSON", [](std::string text) {
    std::ranges::replace(text, '"', '\'');
    return text;
  });
  s.refuses("document-missing", "Chunks alone are no array",
            plain.edit_files([key = plain.document_key()](Files& files) { files.erase(key); }));
}

const std::vector<Fault>& shape_faults() {
  static const std::vector<Fault> faults = {
      {"missing", "", "The shape is required"},
      {"null", "null", "null is not rank 0"},
      {"negative", "[-5, 7]", "A length is not negative"},
      {"fraction", "[5.5, 7]", "A length is not rounded"},
      {"quoted", "['5', '7']", "A length is a number"},
      {"boolean", "[true, 7]", "true is not 1"},
      {"nested", "[[5, 7]]", "The shape is a flat list"},
      {"fewer-axes", "[5]", "The shape has the chunks' rank"},
      {"more-axes", "[5, 7, 1]", "The shape has the chunks' rank"},
  };
  return faults;
}

const std::vector<Fault>& chunk_faults() {
  static const std::vector<Fault> faults = {
      {"zero", "[0, 3]", "A chunk length of 0 covers nothing"},
      {"negative", "[-1, 3]", "-1 does not mean the whole axis"},
      {"fraction", "[2.5, 3]", "A chunk length is not rounded"},
      {"quoted", "['2', '3']", "A chunk length is a number"},
      {"null-length", "[null, 3]", "null does not mean the whole axis"},
      {"empty", "[]", "Chunks have the array's rank"},
      {"null", "null", "null does not mean one chunk"},
  };
  return faults;
}

void add_invalid_v2_members(const Section& s) {
  const Sample plain = Sample::v2();
  spoil(s, plain, "zarr_format",
        {{"missing", "", "The format is required"},
         {"1", "1", "Version 1 is another format"},
         {"3", "3", "A .zarray is not version 3"},
         {"quoted", "'2'", "The format is a number"}});
  spoil(s, plain, "shape", shape_faults());
  spoil(s, plain, "chunks", chunk_faults());
  spoil(s, plain, "chunks", {{"missing", "", "The chunk shape is required"}});
  spoil(s.under("v2.order"), plain, "order",
        {{"missing", "", "The order is required"},
         {"lower-case", "'f'", "The order is a capital"},
         {"unknown", "'K'", "NumPy's other orders are not Zarr's"},
         {"null", "null", "The order has no default"},
         {"list", "[1, 0]", "The order is not a permutation"}});
  spoil(s.under("v2.separator"), plain, "dimension_separator",
        {{"unknown", "'-'", "Other keys are not taken for absent chunks"},
         {"empty", "''", "The separator is not empty"},
         {"long", "'./'", "The separator is one character"},
         {"number", "0", "The separator is a string"}});
  spoil(s.under("v2.dtype"), plain, "dtype",
        {{"missing", "", "The type is required"},
         {"null", "null", "null is not NumPy's default type"},
         {"no-order", "'i4'", "The byte order must be stated"},
         {"native-order", "'=i4'", "The writer's native order is unknown"},
         {"irrelevant-order", "'|i4'", "A wide type has a byte order"},
         {"name", "'int32'", "A name states no byte order"},
         {"unknown-kind", "'<x4'", "There is no such kind"},
         {"no-size", "'<i'", "The size must be stated"},
         {"odd-size", "'<i3'", "There is no integer of three bytes"},
         {"trailing-text", "'<i4x'", "Nothing follows the size"},
         {"wide-bool", "'<b4'", "A bool has one byte"},
         {"object", "'|O'", "Objects need a codec"},
         {"number", "4", "The type is a string or a list"}});
  spoil(s.under("v2.dtype.time"), Sample::v2("<M8[ns]"), "dtype",
        {{"unknown-unit", "'<M8[x]'", "There is no such unit"},
         {"open-bracket", "'<M8[ns'", "The bracket is closed"}});
  spoil(s.under("v2.dtype.struct"), Sample::v2("[['a', '<u2'], ['b', '<u2']]"), "dtype",
        {{"field-no-type", "[['a', '<u2'], ['b']]", "A field has a type"},
         {"field-twice", "[['a', '<u2'], ['a', '<u2']]", "Fields have distinct names"},
         {"field-negative-shape", "[['a', '<u2'], ['b', '<u2', [-1]]]",
          "A field's shape is not negative"}});
}

void add_invalid_v3_members(const Section& s) {
  const Sample plain = Sample::v3();
  spoil(s, plain, "zarr_format",
        {{"missing", "", "The format is required"},
         {"2", "2", "A zarr.json is not version 2"},
         {"4", "4", "A later format is not guessed at"},
         {"quoted", "'3'", "The format is a number"}});
  spoil(s, plain, "node_type",
        {{"missing", "", "The node type is required"},
         {"group", "'group'", "A group is not read as an array"},
         {"capital", "'Array'", "The node type is in lower case"}});
  spoil(s.under("v3.shape"), plain, "shape", shape_faults());
  spoil(s.under("v3.type"), plain, "data_type",
        {{"missing", "", "The type is required"},
         {"null", "null", "null is no default type"},
         {"unknown", "'int33'", "There is no such type"},
         {"numpy", "'<i4'", "A NumPy type string is not a v3 name"},
         {"alias", "'intc'", "Nor is a NumPy alias"},
         {"capital", "'Int32'", "Names are in lower case"},
         {"raw-bits", "'r33'", "Raw bits come in whole bytes"},
         {"unknown-object", "{'name': 'example.int', 'configuration': {'bits': 32}}",
          "An unknown extension type"}});
  const Section grid = s.under("v3.grid");
  spoil(grid, plain, "chunk_grid",
        {{"missing", "", "The grid is required"},
         {"list", "[2, 3]", "The grid is an object"},
         {"bare-name", "'regular'", "A regular grid needs its configuration"},
         {"unknown", "{'name': 'example.grid', 'configuration': {'chunk_shape': [2, 3]}}",
          "An unknown grid is not taken for regular"},
         {"no-name", "{'configuration': {'chunk_shape': [2, 3]}}", "A grid has a name"},
         {"no-shape", "{'name': 'regular', 'configuration': {}}", "The chunk shape is required"},
         {"draft", "{'type': 'regular', 'chunk_shape': [2, 3]}", "The draft's form is not 3.0's"}});
  for (const Fault& fault : chunk_faults()) {
    grid.refuses(std::string("chunk-shape-") + fault.name, fault.summary,
                 plain.respell("[2, 3]", fault.value));
  }
  spoil(s.under("v3.keys"), plain, "chunk_key_encoding",
        {{"missing", "", "The key encoding is required"},
         {"null", "null", "The key encoding has no default"},
         {"unknown", "{'name': 'example.keys'}", "Unknown keys are not taken for absent chunks"},
         {"no-name", "{'configuration': {'separator': '/'}}", "A key encoding has a name"}});
  s.under("v3.keys.default")
      .refuses("separator-unknown", "Other keys are not taken for absent chunks",
               plain.respell("'/'", "'-'"));
  s.under("v3.keys.default")
      .refuses("separator-empty", "The separator is not empty", plain.respell("'/'", "''"));
  s.under("v3.keys.v2")
      .refuses("v2-separator-unknown", "The v2 encoding has the same two separators",
               plain.keys("v2", ".").respell("'.'", "'_'"));
  spoil(
      s.under("v3.attributes"), plain, "attributes",
      {{"list", "[1]", "Attributes are an object"}, {"string", "'a'", "Attributes are an object"}});
  spoil(s.under("v3.dimension-names"), plain, "dimension_names",
        {{"too-few", "['x']", "Each axis has an entry"},
         {"too-many", "['z', 'y', 'x']", "Each entry has an axis"},
         {"numbers", "[0, 1]", "A name is a string"},
         {"string", "'yx'", "A string is not a list of names"}});
  spoil(s.under("v3.transformers"), plain, "storage_transformers",
        {{"unknown", "[{'name': 'example.transformer'}]", "An unknown transformer is not skipped"},
         {"bare-unknown", "['example.transformer']", "Nor is one with a bare name"},
         {"object", "{'name': 'example.transformer'}", "Transformers are a list"}});
}

void add_extensions(const Section& s) {
  const Sample plain = Sample::v3();
  spoil(s, plain, "extra",
        {{"object", "{'name': 'extra'}", "must_understand is true by default"},
         {"must-understand", "{'name': 'extra', 'must_understand': true}",
          "An unknown member must be understood"},
         {"number", "1", "A plain value cannot ask to be ignored"},
         {"quoted-false", "{'name': 'extra', 'must_understand': 'false'}",
          "Only the boolean false excuses a member"},
         {"zero", "{'name': 'extra', 'must_understand': 0}", "0 is not false"},
         {"nested-false", "{'name': 'extra', 'configuration': {'must_understand': false}}",
          "The flag counts only on the extension itself"}});
  s.refuses("v2-member", "A member of v2 is unknown to v3", plain.restate("order", "'F'"));
  s.refuses("optional-grid", "An unknown grid cannot be ignored",
            plain.respell("'regular'", "'example.grid', 'must_understand': false"));
  s.refuses("optional-keys", "Unknown keys cannot be ignored",
            plain.respell("'default'", "'example.keys', 'must_understand': false"));
  s.refuses("optional-type", "An unknown type cannot be ignored",
            plain.restate("data_type", "{'name': 'example.int', 'must_understand': false}"));
  s.refuses("grid-unknown-setting", "An unknown setting may move the chunks",
            plain.respell("'chunk_shape'", "'origin': [1, 1], 'chunk_shape'"));
  s.refuses("keys-unknown-setting", "An unknown setting may change the keys",
            plain.respell("'separator'", "'suffix': '.bin', 'separator'"));

  const auto type = [&](const char* clause, const std::string& sound, const char* name,
                        const char* summary, const char* from, const char* to) {
    s.under(clause).refuses(name, summary, Sample::v3(sound).respell(from, to));
  };
  const std::string time = numpy_time("datetime64", "ns");
  type("time-types", time, "datetime-unknown-unit", "There is no such unit", "'ns'", "'fortnight'");
  type("time-types", time, "datetime-no-unit", "The unit is required", "'unit': 'ns', ", "");
  type("time-types", time, "datetime-zero-scale", "The scale factor is at least 1",
       "'scale_factor': 1", "'scale_factor': 0");
  type("utf32", utf32_type(28), "utf32-odd-length", "The length is a multiple of 4", "28", "30");
  type("struct", record_type(), "struct-field-twice", "Fields have distinct names", "'name': 'b'",
       "'name': 'a'");
  type("struct", record_type(), "struct-string-field", "A field has a fixed size", "'int32'",
       "'string'");

  const Sample uneven = rectilinear({6, 7}, "[[1, 2, 3], [4, 3]]");
  const auto grid = [&](const char* name, const char* summary, const char* from, const char* to) {
    s.under("rectilinear")
        .refuses(std::string("rectilinear-") + name, summary, uneven.respell(from, to));
  };
  grid("short", "The lengths cover the axis", "[1, 2, 3]", "[1, 2]");
  grid("zero-length", "A length is positive", "[1, 2, 3]", "[1, 2, 3, 0]");
  grid("zero-count", "A count is positive", "[1, 2, 3]", "[1, 2, 3, [1, 0]]");
  grid("long-run", "A run is a pair", "[1, 2, 3]", "[1, 2, [3, 1, 1]]");
  grid("fewer-axes", "Each axis has its lengths", ", [4, 3]", "");
  grid("unknown-kind", "An unknown kind is not taken for inline", "'inline'", "'external'");
}

/// A chunk is absent, so that a reader cannot do without the value.
void add_fills(const Section& s, bool v2) {
  const auto of = [&](const char* clause, const char* type, const std::vector<Fault>& faults) {
    const Sample plain =
        v2 ? Sample::v2(numpy_type_string(DataType::parse(type))) : Sample::v3(type);
    for (const Fault& fault : faults) {
      s.under(v2 ? "v2.fill" : clause)
          .refuses(std::string(type) + "-" + fault.name, fault.summary,
                   plain.sparse().restate("fill_value", fault.value));
    }
  };
  const char* const integer = "v3.fill.integer";
  of(integer, "uint8",
     {{"too-large", "256", "It is not wrapped or clamped"}, {"negative", "-1", "-1 is not 255"}});
  of(integer, "int8",
     {{"too-large", "128", "128 is not -128"},
      {"too-small", "-129", "It is not wrapped or clamped"}});
  of(integer, "int32",
     {{"fraction", "1.5", "It is not rounded"},
      {"nan", "'NaN'", "An integer has no NaN"},
      {"text", "'seven'", "Text is not taken for 0"},
      {"object", "{}", "An object is not taken for 0"}});
  of(integer, "int64", {{"too-large", "9223372036854775808", "2^63 is out of range"}});
  of(integer, "uint64", {{"too-large", "18446744073709551616", "2^64 is out of range"}});
  of("v3.fill.bool", "bool", {{"quoted", "'false'", "A string is not true for being non-empty"}});
  of("v3.fill.float", "float32",
     {{"text", "'none'", "Other text is not NaN"},
      {"pair", "[1.0, 2.0]", "A real number is no pair"}});
  if (v2) return;
  of("v3.fill.complex", "complex64", {{"triple", "[1, 2, 3]", "A complex value has two parts"}});
  of(integer, "int32",
     {{"boolean", "true", "true is not 1"}, {"hex", "'0x00000007'", "Only floats have hex bits"}});
  of(integer, "uint32", {{"too-large", "4294967296", "It is not cut to 32 bits"}});
  of(integer, "uint64", {{"negative", "-1", "-1 is not the greatest uint64"}});
  of("v3.fill.bool", "bool", {{"two", "2", "2 is no boolean"}});
  of("v3.fill.float", "float32",
     {{"lower-case-nan", "'nan'", "The strings are case-sensitive"},
      {"inf", "'inf'", "Infinity is spelled out"},
      {"boolean", "true", "true is not 1.0"},

      {"hex-long", "'0x3ff0000000000000'", "Hex bits have the type's width"},
      {"hex-digits", "'0x3f80zzzz'", "Every character is a hex digit"},
      {"hex-no-prefix", "'3f80000a'", "Hex bits start with 0x"}});
  of("v3.fill.complex", "complex64",
     {{"empty", "[]", "A complex value has two parts"},
      {"null-part", "[1, null]", "Each part is a float value"},
      {"text", "'1+2j'", "Python's spelling is not Zarr's"}});
  of("vlen", "string", {{"number", "7", "A number is no string"}});
  of("vlen", "bytes",
     {{"not-base64", "'***'", "A string is Base64"},
      {"not-a-byte", "[256]", "Each item is a byte"}});
  of("small-types", "int4", {{"too-large", "8", "8 does not fit four signed bits"}});
  s.under("utf32").refuses("utf32-too-long", "It is not cut to the width",
                           Sample::v3(utf32_type(8)).sparse().restate("fill_value", "'abc'"));
  s.under("struct").refuses("struct-missing-field", "Each field has a value",
                            Sample::v3(record_type()).sparse().restate("fill_value", "{'a': 1}"));
}

}  // namespace

void add_invalid_metadata_cases(CaseList& list) {
  const Section s(list, "metadata", "v3.document");
  add_documents(s.under("v2.document"), Sample::v2());
  add_documents(s, Sample::v3());
  add_invalid_v2_members(s.under("v2.members"));
  add_invalid_v3_members(s.under("v3.format"));
  add_extensions(s.under("v3.must-understand"));

  const Section fill(list, "fill", "v2.fill.base64");
  add_fills(fill, true);
  add_fills(fill, false);
  const Sample text = Sample::v2("|S4").fill("'YWJjZA=='", "abcd").sparse();
  fill.refuses("bytes-not-base64", "It is Base64, not text", text.restate("fill_value", "'a*c!'"));
  fill.refuses("bytes-too-long", "It is not cut to the width",
               text.restate("fill_value", "'YWJjZGVm'"));
  fill.refuses("struct-short", "A record has all its bytes",
               Sample::v2("[['a', '<u2'], ['b', '<u2']]").sparse().restate("fill_value", "'AQI='"));
}

}  // namespace omnizarr::conformance
