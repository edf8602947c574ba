#include "conformance/catalogue/clauses.hpp"

#include <algorithm>
#include <map>

#include "core/error.hpp"

namespace omnizarr::conformance {
namespace {

using enum Level;

const std::string& specs() {
  static const std::string url = "https://zarr-specs.readthedocs.io/en/latest/";
  return url;
}

std::string v2(const char* anchor) { return specs() + "v2/v2.0.html#" + anchor; }
std::string v3(const char* anchor) { return specs() + "v3/core/index.html#" + anchor; }
std::string v3_page(const char* page) { return specs() + "v3/" + page + "/index.html"; }

std::string registry(const char* path) {
  return std::string("https://github.com/zarr-developers/zarr-extensions/tree/main/") + path;
}

constexpr const char* numcodecs = "https://numcodecs.readthedocs.io/en/stable/";
constexpr const char* changes_intent =
    "A resize, a write or an attribute change alters nothing else, in the node or around it. This "
    "follows the spec's intent, not its letter.";
constexpr const char* reads_intent =
    "Reading changes nothing in the store. This follows the spec's intent, not its letter.";

std::vector<Clause> v2_clauses() {
  const std::string metadata = v2("metadata");
  const std::string types = v2("data-type-encoding");
  const std::string fills = v2("fill-value-encoding");
  return {
      {"v2.document", core, metadata, "`.zarray` is a JSON object."},
      {"v2.members", core, metadata,
       "Its eight required members MUST be present, each of its stated type."},
      {"v2.other-members", core, metadata, "Other members SHOULD be ignored."},
      {"v2.compressor", core, metadata,
       "A compressor MUST have an `id`, and chunks pass through it with nothing added."},
      {"v2.filters", core, v2("filters"), "A filter MUST have an `id`."},
      {"v2.order", core, metadata, "`order` is C or F, and lays out each chunk."},
      {"v2.separator", core, metadata,
       "`dimension_separator` is `.` or `/`, and MUST default to `.`."},
      {"v2.dtype", core, types,
       "A type string has a kind and a size, and MUST state its byte order."},
      {"v2.dtype.time", core, types, "A datetime or timedelta type MUST include its unit."},
      {"v2.dtype.struct", core, types,
       "A structured type is a list of fields, which may nest or have a shape."},
      {"v2.fill", core, v2("chunks"), "An absent chunk MUST read as the fill value."},
      {"v2.fill.float", core, fills,
       "NaN and the infinities MUST be spelled as the three strings."},
      {"v2.fill.base64", core, fills,
       "The fill value of fixed bytes or a structure MUST be in Base64."},
      {"v2.chunks", core, v2("chunks"),
       "All chunks have one shape, also at the edges, and are keyed by their indices."},
      {"v2.groups", core, v2("groups"),
       "`.zgroup` MUST have `zarr_format`, and a group's members are its direct children."},
      {"v2.attributes", core, v2("attributes"),
       "`.zattrs` is a JSON object, and means no attributes when absent."},
      {"v2.groups.other-members", core, v2("groups"),
       "`.zgroup` MUST NOT have other members. Only writers are held to this, since NCZarr writes "
       "such groups."},
      {"v2.groups.ancestors", core, v2("groups"),
       "Creating a node MUST create the groups above it."},
      {"v2.paths", core, v2("logical-storage-paths"),
       "A path is any ASCII string. It MUST be normalized, and `.` or `..` MUST be an error."},
      {"v2.changes", core, metadata, changes_intent},
      {"v2.reads", core, v2("storage"), reads_intent},
  };
}

std::vector<Clause> v3_clauses() {
  const std::string types = v3_page("data-types");
  const std::string shards = v3_page("codecs/sharding-indexed");
  return {
      {"v3.document", core, v3("array-metadata"),
       "`zarr.json` must hold one object with the mandatory members."},
      {"v3.format", core, v3("array-metadata-zarr-format"),
       "`zarr_format` must be 3, and `node_type` must be `array`."},
      {"v3.shape", core, v3("array-metadata-shape"), "`shape` is a list of lengths."},
      {"v3.type", core, types,
       "`data_type` MUST be an extension definition, and a core type must be its name."},
      {"v3.grid", core, v3_page("chunk-grids/regular-grid"),
       "A regular grid must have a `chunk_shape`, with a length above zero for each axis."},
      {"v3.keys", core, v3("array-metadata-chunk-key-encoding"),
       "`chunk_key_encoding` MUST be an extension definition."},
      {"v3.keys.default", core, v3_page("chunk-key-encodings/default"),
       "`default` keys start with `c`; the separator must be `/`, the default, or `.`."},
      {"v3.keys.v2", core, v3_page("chunk-key-encodings/v2"),
       "`v2` keys have no prefix; the separator must be `.`, the default, or `/`."},
      {"v3.fill", core, v3("array-metadata-fill-value"),
       "The fill value stands for all that is unwritten, and MUST be recorded."},
      {"v3.fill.bool", core, types, "The fill value of `bool` must be a JSON boolean."},
      {"v3.fill.integer", core, types,
       "That of an integer must be in range, with no fraction or exponent."},
      {"v3.fill.float", core, types,
       "That of a float is a number, rounded half to even, or one of four kinds of string."},
      {"v3.fill.complex", core, types, "That of a complex type must be a pair of float values."},
      {"v3.fill.raw", core, types,
       "That of a raw type is a list of its bytes. This follows the spec's intent, not its letter, "
       "which asks for as many integers as the type has bits."},
      {"v3.codecs", core, v3("chunk-encoding"),
       "`codecs` MUST hold one array-to-bytes codec, with array codecs before it and bytes codecs "
       "after it."},
      {"v3.codecs.types", core, v3("chunk-encoding"),
       "A codec must fail on a representation that it does not support."},
      {"v3.attributes", core, v3("array-metadata-attributes"),
       "`attributes` must be an object, of any JSON values."},
      {"v3.transformers", core, v3("array-metadata-storage-transformers"),
       "Each storage transformer MUST be an extension definition; an empty list means none."},
      {"v3.dimension-names", core, v3("array-metadata-dimension-names"),
       "`dimension_names` must have a string or null for each axis."},
      {"v3.extension", core, v3("extension-definition"),
       "An extension's `name` MUST be a string and its `configuration` an object; a bare name "
       "stands for both."},
      {"v3.must-understand", core, v3("extension-definition-must-understand"),
       "Opening MUST fail on anything unknown that does not say `\"must_understand\": false`, "
       "which a type, grid or key encoding cannot say."},
      {"v3.groups", core, v3("group-metadata"),
       "A group must have a document with `zarr_format` 3 and `node_type` `group`, and each "
       "child's document must be checked."},
      {"v3.consolidated", core, v3("additional-fields"),
       "`consolidated_metadata` MUST be an object of the stated form."},
      {"v3.bytes", core, v3_page("codecs/bytes"),
       "`bytes` stores elements in C order; `endian` MUST be `big` or `little`."},
      {"v3.transpose", core, v3_page("codecs/transpose"),
       "The `order` of `transpose` must be a permutation of the axes."},
      {"v3.gzip", core, v3_page("codecs/gzip"), "`gzip` data is as in RFC 1952."},
      {"v3.blosc", core, v3_page("codecs/blosc"),
       "`blosc` data is a Blosc frame, and the metadata MUST record the shuffle and type size "
       "used."},
      {"v3.crc32c", core, v3_page("codecs/crc32c"),
       "`crc32c` appends the checksum of RFC 3720, little-endian."},
      {"v3.sharding", core, shards,
       "A shard's index gives each inner chunk's offset and length, in any order, or marks it "
       "empty."},
      {"v3.sharding.shape", core, shards,
       "The inner `chunk_shape` must have the shard's rank and divide its shape."},
      {"v3.sharding.codecs", core, shards,
       "`codecs` and `index_codecs` are required, and the latter MUST NOT vary in size."},
      {"v3.sharding.location", core, shards,
       "`index_location` must be `start` or `end`, the default."},
      {"v3.names", core, v3("node-names"),
       "A node's name is any Unicode text, and is case sensitive. It must not be empty, all "
       "periods or `zarr.json`, hold `/`, or start with `__`."},
      {"v3.stores", core, v3("abstract-store-interface"),
       "A store must support the abstract operations. Erasing a node erases the keys with its "
       "prefix, and no others."},
      {"v3.changes", core, v3("array-metadata"), changes_intent},
      {"v3.reads", core, v3("operations"), reads_intent},
      {"v3.extension-specs", core, v3("extension-naming"),
       "An extension's name is a registered one, which MUST be in lower case, or a URI. The other "
       "rules for names bind the authors of specs."},
      {"file-system", core, v3_page("stores/filesystem"),
       "A store may be any folder, and a key is a path below it."},
  };
}

std::vector<Clause> other_clauses() {
  const std::string numpy_indexing = "https://numpy.org/doc/stable/user/basics.indexing.html";
  return {
      {"v2.fill.complex", extension, v2("fill-value-encoding"),
       "The v2 spec gives no spelling for a complex fill value; zarr-python and tensorstore use a "
       "pair."},
      {"zstd", extension, registry("codecs/zstd"),
       "`zstd` data is as in RFC 8878, with a checksum if the metadata asks for one."},
      {"vlen", extension, registry("codecs/vlen-utf8"),
       "`vlen-utf8` and `vlen-bytes` store a count, and each element after its length; each suits "
       "one data type."},
      {"small-types", extension, registry("data-types"),
       "The narrow integer and float types have the stated bits and fill values."},
      {"time-types", extension, registry("data-types/numpy.datetime64"),
       "A time type must have a known unit and a scale factor from 1; its fill value is an integer "
       "or `NaT`."},
      {"utf32", extension, registry("data-types/fixed_length_utf32"),
       "`length_bytes` is a multiple of 4, code units MUST follow `endian`, and too long a fill "
       "value MUST be rejected."},
      {"struct", extension, registry("data-types/struct"),
       "A `struct` MUST have at least one field, with unique names and fixed sizes, packed in "
       "order."},
      {"rectilinear", extension, registry("chunk-grids/rectilinear"),
       "Edge lengths and counts MUST be positive, be given for each axis, and cover it."},
      {"reshape", extension, registry("codecs/reshape"),
       "`reshape` MUST keep the number of elements, and name input axes in rising order."},
      {"packbits", extension, registry("codecs/packbits"),
       "`packbits` packs the chosen bits of each element, lowest first, and may record its "
       "padding."},
      {"bitround", extension, registry("codecs/bitround"), "`bitround` decodes to what is stored."},
      {"scale-offset", extension, registry("codecs/scale_offset"),
       "`scale_offset` MUST compute in the array's type, and unknown settings MUST be invalid."},
      {"cast-value", extension, registry("codecs/cast_value"),
       "`cast_value` MUST apply its map first and MUST fail on a value that it cannot represent; "
       "unknown settings MUST be invalid."},
      {"numcodecs", extension, numcodecs,
       "The compressors, filters and checksums of numcodecs, which v2 applies in order and v3 "
       "names `numcodecs.*`."},
      {"zfp", extension, registry("codecs/zfp"),
       "`zfp` stores a stream without a header, and requires a mode and that mode's settings."},
      {"conditional", extension, registry("codecs/conditional"),
       "`conditional` starts each chunk with a mask of the listed codecs that were applied. They "
       "MUST be from bytes to bytes, and the reserved bits must be 0."},
      {"n5-default", extension, registry("codecs/n5_default"),
       "`n5_default` reads an N5 block in the default mode, and pads or truncates it to the chunk. "
       "Its codecs MUST reverse the axes and be big-endian."},
      {"v2.consolidated", extension,
       "https://zarr.readthedocs.io/en/stable/user-guide/consolidated_metadata/",
       "`.zmetadata` holds copies of the documents below a group. It is zarr-python's convention."},
      {"v2.kept-members", extension, v2("metadata"),
       "A change keeps the members of `.zarray` that it ignores. The spec does not ask for this, "
       "but NCZarr stores its dimensions there."},
      {"replacing", extension, v3("operations"),
       "Creating a node where one exists is refused, or replaces that node whole. This follows the "
       "spec's intent, not its letter."},
      {"http", extension, "https://www.rfc-editor.org/rfc/rfc9110",
       "A key is a path below a URL. Only status 404 means that it is absent, a body must be "
       "complete, and a server may ignore a range."},
      {"zip", extension, "https://pkware.cachefly.net/webdocs/casestudies/APPNOTE.TXT",
       "A key is the name of an entry in a zip file."},
      {"numpy.indexing", extension, numpy_indexing,
       "No Zarr spec defines selections. A library that offers lists, masks or points gives them "
       "NumPy's meaning: any order, repeats, and negative indices that count from the end. An "
       "index "
       "out of range is an error that changes nothing."},
      {"numpy.repeats", quirk, numpy_indexing,
       "Where a write repeats an index, the last value counts. NumPy does so, but does not "
       "guarantee the order of an assignment, and no Zarr spec asks for one."},
      {"v3.compatibility", quirk, v3("array-metadata-codecs"),
       "A writer that needs Zarr 3.0 readers must not use bare names or `must_understand` in "
       "`codecs`. A writer need not have that aim."},
      {"quirks", quirk, "",
       "Forms that a spec forbids or leaves open, and that real writers produce. A tolerant reader "
       "takes them."},
      {"custom", quirk, "", "Behaviour that no spec requires, and users expect."},
  };
}

/// The ids, with the part up to the last "/" given once for each run of them.
std::string id_list(const std::vector<std::string>& ids) {
  std::map<std::string, std::string> by_prefix;
  for (const std::string& id : ids) {
    const std::size_t name = id.rfind('/') + 1;
    std::string& names = by_prefix[id.substr(0, name)];
    names += (names.empty() ? "" : ", ") + id.substr(name);
  }
  std::string text;
  for (const auto& [prefix, names] : by_prefix) text += fmt::format("- `{}` {}\n", prefix, names);
  return text;
}

}  // namespace

const std::vector<Clause>& clauses() {
  static const std::vector<Clause> all = [] {
    std::vector<Clause> list = v2_clauses();
    for (const auto& more : {v3_clauses(), other_clauses()}) {
      list.insert(list.end(), more.begin(), more.end());
    }
    for (Clause& clause : list) {
      if (clause.url.empty()) clause.url = specs() + "specs.html";
    }
    return list;
  }();
  return all;
}

const Clause& find_clause(std::string_view key) {
  const auto found = std::ranges::find(clauses(), key, &Clause::key);
  if (found == clauses().end()) fail(Errc::invalid_argument, "there is no clause {}", key);
  return *found;
}

std::string format_url(std::string_view format) {
  if (format == "n5") return "https://github.com/saalfeldlab/n5#file-system-specification";
  return specs() + (format == "v2" ? "v2/v2.0.html" : "v3/core/index.html");
}

std::string clause_page(const std::vector<Case>& cases) {
  std::map<std::string, std::vector<std::string>> ids;
  for (const Case& one : cases) ids[one.clause].push_back(one.info.id);
  std::string tested;
  for (const Clause& clause : clauses()) {
    tested += fmt::format("\n## [{}]({})\n\n{} Level: {}. Cases: {}.\n\n{}", clause.key, clause.url,
                          clause.text, name_of(clause.level), ids[clause.key].size(),
                          id_list(ids[clause.key]));
  }
  return fmt::format(
      "# Requirements and their cases\n\n"
      "`omnizarr conform --clauses` prints this page. It restates what the specs require, and "
      "maps\n"
      "each requirement to its cases in the [conformance suite](conformance.md). The catalogue "
      "has\n"
      "{} cases, of which {} are invalid.\n{}",
      cases.size(), std::ranges::count_if(cases, [](const Case& c) { return !c.info.valid; }),
      tested);
}

}  // namespace omnizarr::conformance
