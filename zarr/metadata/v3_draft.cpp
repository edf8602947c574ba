#include "zarr/metadata/v3_draft.hpp"

#include <set>

#include "core/error.hpp"
#include "zarr/metadata/documents.hpp"
#include "zarr/metadata/v2.hpp"
#include "zarr/store/keys.hpp"

namespace omnizarr {
namespace {

constexpr std::string_view protocol = "https://purl.org/zarr/spec/protocol/core/3.0";
constexpr std::string_view codec_uri = "https://purl.org/zarr/spec/codec/";

struct Hierarchy {
  Location root;
  std::string suffix;  ///< Of every metadata key.

  std::string ending(bool is_array) const { return (is_array ? ".array" : ".group") + suffix; }
};

std::vector<JsonCursor> items_if_any(const JsonCursor& list) {
  return list.exists() && !list.is_null() ? list.items() : std::vector<JsonCursor>();
}

void refuse_extensions(const JsonCursor& document) {
  for (const JsonCursor& extension : items_if_any(document["extensions"])) {
    if (const JsonCursor flag = extension["must_understand"]; !flag.exists() || flag.boolean()) {
      extension.refuse("unknown extension " + extension["extension"].shown(), Errc::unsupported);
    }
  }
  for (const JsonCursor& transformer : items_if_any(document["storage_transformers"])) {
    transformer.refuse("unknown storage transformer " + transformer["extension"].shown(),
                       Errc::unsupported);
  }
}

std::optional<Hierarchy> parse_entry_point(const Location& root, const std::string& text) {
  if (text.find("purl.org") == std::string::npos) return std::nullopt;
  const JsonCursor document = JsonCursor::parse(text, root.show(v3_document_name));
  if (!document.is_object() || !document["zarr_format"].is(protocol)) return std::nullopt;
  if (const JsonCursor encoding = document["metadata_encoding"];
      encoding.exists() && !encoding.is(protocol) && !encoding.is("application/json")) {
    encoding.refuse("unknown metadata encoding " + encoding.shown(), Errc::unsupported);
  }
  refuse_extensions(document);
  const JsonCursor suffix = document["metadata_key_suffix"];
  if (suffix.exists() && suffix.string().find('/') != std::string::npos) {
    suffix.expected("a suffix without a slash");
  }
  return Hierarchy{root, suffix.exists() ? suffix.string() : ".json"};
}

std::string v2_dtype(const JsonCursor& type) {
  if (type.is_object()) return type["type"].text();
  if (type.is("bool")) return R"("|b1")";
  if (type.is("i1") || type.is("u1")) return quote_json("|" + type.string());
  if (type.string().starts_with('r')) {
    return fmt::format(R"("|V{}")",
                       type.placing_errors([&] { return DataType::parse(type.text()).size(); }));
  }
  return type.text();
}

std::string v2_compressor(const JsonCursor& compressor) {
  if (!compressor.exists() || compressor.is_null()) return "null";
  const JsonCursor uri = compressor["codec"];
  std::string_view id = uri.string();
  if (!id.starts_with(codec_uri)) uri.refuse("unknown codec " + uri.shown(), Errc::unsupported);
  id.remove_prefix(codec_uri.size());
  const JsonCursor settings = compressor.optional("configuration");
  if (settings.exists() && !settings.is_object()) settings.expected("an object");
  return ObjectText(settings.exists() ? settings.text() : "{}")
      .set("id", quote_json(id.substr(0, id.find('/'))))
      .line();
}

/// The draft has no filters, so zarr-python 2 keeps them among the attributes.
bool has_filters(const JsonCursor& attributes) {
  if (!attributes.is_object() || !attributes["filters"].is_list()) return false;
  const std::vector<JsonCursor> filters = attributes["filters"].items();
  return !filters.empty() && filters[0].is_object() && filters[0]["id"].is_string();
}

/// The `.zarray` that means the same as the array's `document`, whose text is `text`.
std::string as_v2(const JsonCursor& document, const std::string& text) {
  const JsonCursor grid = document["chunk_grid"];
  if (grid["type"].string() != "regular") {
    grid["type"].refuse("unknown chunk grid " + grid["type"].shown(), Errc::unsupported);
  }
  const JsonCursor attributes = document["attributes"];
  ObjectText v2;
  const auto copy = [&](std::string name, const JsonCursor& value) {
    if (value.exists()) v2.add(std::move(name), value.text());
  };
  copy("shape", document["shape"]);
  copy("chunks", grid["chunk_shape"]);
  copy("order", document["chunk_memory_layout"]);
  return v2.add("zarr_format", "2")
      .add("dimension_separator", grid["separator"].exists() ? grid["separator"].text() : R"("/")")
      .add("dtype", v2_dtype(document["data_type"]))
      .add("fill_value", ObjectText(text).get("fill_value").value_or("null"))
      .add("filters", has_filters(attributes) ? attributes["filters"].text() : "null")
      .add("compressor", v2_compressor(document["compressor"]))
      .line();
}

/// Where the member of as_v2() at `pointer` came from.
std::string draft_pointer(std::string pointer) {
  for (const auto& [v2, draft] : std::to_array<std::pair<std::string_view, std::string_view>>(
           {{"/chunks", "/chunk_grid/chunk_shape"},
            {"/dimension_separator", "/chunk_grid/separator"},
            {"/dtype", "/data_type"},
            {"/order", "/chunk_memory_layout"},
            {"/filters", "/attributes/filters"},
            {"/compressor/", "/compressor/configuration/"}})) {
    if (pointer.starts_with(v2)) return pointer.replace(0, v2.size(), draft);
  }
  return pointer;
}

std::string below(std::string_view top, const std::string& path) {
  return std::string(top) + (path.empty() ? "" : "/") + path;
}

NodePtr find_in(const Hierarchy& hierarchy, const std::string& path);

class DraftNode final : public Node {
 public:
  DraftNode(Hierarchy hierarchy, std::string path, bool is_array, std::string document)
      : Node(hierarchy.root.child(path), Format::v3_draft, is_array),
        hierarchy_(std::move(hierarchy)),
        path_(std::move(path)),
        document_(std::move(document)) {}

  std::string document() const override { return document_; }

  std::string attributes_text(QuirkLog& quirks) const override {
    const JsonCursor attributes = parse(quirks).optional("attributes");
    if (!attributes.exists()) return "{}";
    if (!attributes.is_object()) attributes.expected("an object");
    ObjectText text(ObjectText(document_).get("attributes").value_or("{}"));
    if (is_array() && has_filters(attributes)) text.remove("filters");
    return text.text();
  }

  ArrayMetadata array_metadata(const CodecEnvironment& environment,
                               QuirkLog& quirks) const override {
    const JsonCursor document = parse(quirks);
    refuse_extensions(document);
    const std::string v2 = as_v2(document, document_);
    try {
      ArrayMetadata array = parse_v2_array(document.replaced_by(v2), v2, environment);
      array.keys = {.prefix = "c", .separator = array.keys.separator, .scalar_key = "c"};
      // zarr-python 2 gives a scalar's chunk an index all the same.
      if (array.shape.empty() && has_document(chunk_location(), "c0")) array.keys.scalar_key = "c0";
      return array;
    } catch (const Error& error) {
      throw Error(error.code(), error.cause(), error.key(), draft_pointer(error.pointer()));
    }
  }

  Location chunk_location() const override {
    return hierarchy_.root.child(below("data/root", path_));
  }

  void check_group(QuirkLog& quirks) const override { refuse_extensions(parse(quirks)); }

  std::vector<std::string> child_names(QuirkLog& /*quirks*/) const override {
    std::set<std::string> names;
    const Location folder = hierarchy_.root.child(below("meta/root", path_));
    folder.store->list(folder.prefix, [&](const StoreEntry& entry) {
      if (entry.is_prefix) names.insert(entry.name);
      for (const std::string& ending : {hierarchy_.ending(true), hierarchy_.ending(false)}) {
        if (entry.name.ends_with(ending) && !entry.name.starts_with("._")) {
          names.insert(entry.name.substr(0, entry.name.size() - ending.size()));
        }
      }
      return true;
    });
    for (const char* no_name : {"", ".", ".."}) names.erase(no_name);
    return {names.begin(), names.end()};
  }

  NodePtr child(const std::string& path) const override {
    return find_in(hierarchy_, path_.empty() ? path : path_ + "/" + path);
  }

 private:
  JsonCursor parse(QuirkLog& quirks) const {
    const std::string key = below("meta/root", path_) + hierarchy_.ending(is_array());
    JsonCursor document = JsonCursor::parse(document_, hierarchy_.root.show(key), &quirks);
    if (!document.is_object()) document.expected("an object");
    return document;
  }

  Hierarchy hierarchy_;
  std::string path_;
  std::string document_;
};

NodePtr find_in(const Hierarchy& hierarchy, const std::string& path) {
  const std::string stem = below("meta/root", path);
  for (const bool is_array : {true, false}) {
    if (auto text = read_document(hierarchy.root, stem + hierarchy.ending(is_array))) {
      return std::make_shared<DraftNode>(hierarchy, path, is_array, std::move(*text));
    }
  }
  // In the draft, a group needs no document.
  const Store& store = *hierarchy.root.store;
  const bool is_group = path.empty() || (store.traits().listable &&
                                         has_entries(store, hierarchy.root.key(stem + "/")));
  return is_group ? std::make_shared<DraftNode>(hierarchy, path, false, "{}") : nullptr;
}

}  // namespace

NodePtr find_draft_root(const Location& location) {
  const auto text = read_document(location, v3_document_name);
  const auto hierarchy = text ? parse_entry_point(location, *text) : std::nullopt;
  return hierarchy ? find_in(*hierarchy, "") : nullptr;
}

NodePtr find_draft_member(const Location& location) {
  for (std::optional<Location> above = location.parent(); above; above = above->parent()) {
    std::optional<std::string> text;
    try {
      text = read_document(*above, v3_document_name);
    } catch (const Error&) {
      return nullptr;  // The user may well have no right to what is above the path.
    }
    if (!text) continue;
    const auto hierarchy = parse_entry_point(*above, *text);
    if (!hierarchy) return nullptr;
    return find_in(*hierarchy, normalized_path(location.prefix.substr(above->prefix.size())));
  }
  return nullptr;
}

}  // namespace omnizarr
