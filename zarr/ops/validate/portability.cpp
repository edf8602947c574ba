// Legal forms that other implementations are known to misread. The document has been accepted
// already, so its members have the types that the spec gives them.
#include <algorithm>

#include "codecs/chain_builder.hpp"
#include "core/bytes.hpp"
#include "zarr/metadata/documents.hpp"
#include "zarr/metadata/v2.hpp"
#include "zarr/ops/common/ignored_extensions.hpp"
#include "zarr/ops/validate/survey.hpp"

namespace omnizarr {
namespace {

using enum FindingId;

class PortabilityCheck {
 public:
  PortabilityCheck(Findings& findings, const Subject& subject, std::string key)
      : findings_(findings), subject_(subject), key_(std::move(key)) {}

  void array(const JsonCursor& document, const ArrayMetadata& array) const {
    const bool is_v2 = subject_.format == Format::v2;
    if (array.shape.empty()) {
      add(scalar_array, document["shape"], "the array has no axes, which Rarr has misread");
    }
    const Dims chunk = array.grid.largest_chunk();
    if (checked_product(array.shape) != 0 &&
        !std::equal(chunk.begin(), chunk.end(), array.shape.begin(), std::less_equal<>())) {
      add(oversized_chunk, document[is_v2 ? "chunks" : "chunk_grid"],
          "a chunk is larger than the array, which z5 has misread");
    }
    if (is_wide_integer(array)) {
      add(wide_integer_fill, document["fill_value"],
          "no double holds this value, so readers in JavaScript round it");
    }
    is_v2 ? v2_array(document, array) : v3_array(document, array);
  }

  void v3_node(const JsonCursor& document) const {
    if (!document["attributes"].exists()) {
      add(omitted_default, document["attributes"], "there is none, which some readers require");
    }
    for (const std::string& name : document.names()) {
      const JsonCursor member = document[name];
      if (name == "attributes" || name == "consolidated_metadata") continue;
      if (may_be_ignored(member)) {
        add(optional_extension, member, "older zarr-python refuses it, though it may be ignored");
      }
    }
  }

 private:
  void add(FindingId id, const JsonCursor& member, std::string message) const {
    findings_.add(subject_, id, {key_, member.pointer(), {}, std::move(message)});
  }

  static bool is_wide_integer(const ArrayMetadata& array) {
    const Kind kind = array.type().kind();
    if (!array.fill().is_stated()) return false;
    if (kind != Kind::signed_integer && kind != Kind::unsigned_integer) return false;
    return number_format(array.type())->load(array.fill().element()).remainder() != 0;
  }

  void v2_array(const JsonCursor& document, const ArrayMetadata& array) const {
    if (document["fill_value"].is_null()) {
      add(null_fill, document["fill_value"],
          "absent chunks are undefined; netCDF-C and n5-zarr have refused this");
    }
    if (document["order"].is("F") && array.shape.size() > 1) {
      add(axis_order, document["order"], "z5, zarr.js and zarr-java have misread Fortran order");
    }
    if (!parse_v2_element_type(document).order.is_native()) big_endian(document["dtype"]);
    const JsonCursor filters = document["filters"];
    for (const JsonCursor& filter :
         filters.is_list() ? filters.items() : std::vector<JsonCursor>()) {
      v2_blosc(filter);
      if (filter["id"].is("vlen-utf8") || filter["id"].is("vlen-bytes")) continue;
      add(filter_chain, filter, "tensorstore refuses filters; GDAL and Zarr.jl have misread some");
    }
    if (document["compressor"].is_object()) v2_blosc(document["compressor"]);
  }

  void v2_blosc(const JsonCursor& codec) const {
    if (codec["id"].is("blosc") && codec["shuffle"].is_integer() && codec["shuffle"].number() < 0) {
      add(blosc_settings, codec["shuffle"], "zarr-java and webknossos have refused -1");
    }
  }

  void big_endian(const JsonCursor& member) const {
    add(axis_order, member, "z5, zarr.js and zarr-java have misread big-endian data");
  }

  void v3_array(const JsonCursor& document, const ArrayMetadata& array) const {
    const JsonCursor keys = document["chunk_key_encoding"];
    extension_form(keys);
    if (!Extension::parse(keys).configuration["separator"].exists()) {
      add(omitted_default, keys,
          "the separator is not stated, and zarr-python and zarr-java have assumed the wrong one");
    }
    v3_codecs(document["codecs"], array.type().size() > 1);
  }

  void extension_form(const JsonCursor& entry) const {
    if (entry.is_string() || entry["must_understand"].exists()) {
      add(short_hand_name, entry, "this spelling is new in v3.1, and readers of v3.0 refuse it");
    }
  }

  void v3_codecs(const JsonCursor& list, bool is_wide) const {
    if (!list.is_list()) return;
    bool is_transposed = false;
    for (const JsonCursor& entry : list.items()) {
      extension_form(entry);
      const auto [name, settings, must_understand] = Extension::parse(entry);
      if (name.string().starts_with("numcodecs.")) {
        add(filter_chain, entry, "few readers but zarr-python have " + name.shown());
      } else if (name.is("transpose")) {
        is_transposed = true;
        add(axis_order, entry, "zarrita and zarr-java have misread transposed chunks");
      } else if (name.is("bytes") && is_wide && settings["endian"].is("big")) {
        big_endian(settings["endian"]);
      } else if (name.is("blosc") && settings["shuffle"].is("noshuffle") &&
                 !settings["typesize"].exists()) {
        add(blosc_settings, entry, "there is no typesize, which zarrita has required");
      } else if (name.is("sharding_indexed")) {
        if (is_transposed) {
          add(shard_layout, entry, "tensorstore has misread a transpose ahead of the shard");
        }
        shard(settings, is_wide);
      }
    }
  }

  void shard(const JsonCursor& settings, bool is_wide) const {
    if (settings["index_location"].is("start")) {
      add(shard_layout, settings["index_location"], "zarrita.js has looked only at the end");
    }
    const JsonCursor index = settings["index_codecs"];
    const std::vector<JsonCursor> codecs = index.items();
    if (codecs.empty() || !Extension::parse(codecs.back()).name.is("crc32c")) {
      add(shard_layout, index,
          "the index has no checksum, so damage to it may go unseen; zarrita.js has assumed one");
    }
    v3_codecs(settings["codecs"], is_wide);
    v3_codecs(index, true);
  }

  Findings& findings_;
  const Subject& subject_;
  std::string key_;
};

}  // namespace

void check_ascii(Findings& findings, const Subject& subject, std::string_view text,
                 const std::string& key) {
  if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
  if (std::all_of(text.begin(), text.end(), [](unsigned char byte) { return byte < 0x80; })) return;
  findings.add(subject, utf8_metadata,
               {.key = key, .message = "it has unescaped UTF-8, which older zarr-python refuses"});
}

void check_portability(Findings& findings, const Node& node, const ArrayMetadata* array) {
  const Subject subject{node.location().shown, node.format()};
  const std::string key = node.location().show(document_name(node.format(), node.is_array()));
  const std::string text = node.document();
  check_ascii(findings, subject, text, key);
  const JsonCursor document = JsonCursor::parse(text, key);
  const PortabilityCheck check(findings, subject, key);
  if (node.format() == Format::v3) check.v3_node(document);
  if (array != nullptr) check.array(document, *array);
}

}  // namespace omnizarr
