// https://github.com/saalfeldlab/n5#file-system-specification
#include "zarr/metadata/n5.hpp"

#include "core/error.hpp"
#include "core/json_outline.hpp"
#include "zarr/metadata/documents.hpp"
#include "zarr/metadata/n5_block.hpp"
#include "zarr/metadata/zarr_node.hpp"
#include "zarr/store/keys.hpp"

namespace omnizarr {
namespace {

constexpr std::string_view attributes_name = "attributes.json";

/// N5 keeps the user's attributes beside its own. The outline has only those that are read here.
JsonOutline n5_outline(Bytes attributes) {
  return {std::move(attributes), [](std::string_view name, int /*depth*/) {
            const bool is_read = name == "dimensions" || name == "blockSize" ||
                                 name == "dataType" || name == "compression" ||
                                 name == "compressionType" || name == "axes";
            return is_read ? JsonOutline::Part::everything : JsonOutline::Part::nothing;
          }};
}

/// A group's own attributes may have some of these names, so it takes three. A dataset that lacks
/// a member is then refused, and not taken for a group.
bool is_dataset(const JsonCursor& attributes) {
  if (!attributes.is_object()) attributes.expected("an object");
  const auto count = [&](std::string_view name) { return attributes[name].exists() ? 1 : 0; };
  return count("dimensions") + count("blockSize") + count("dataType") + count("compression") +
             count("compressionType") >=
         3;
}

DataType parse_type(const JsonCursor& name) {
  for (const std::string_view known : {"uint8", "uint16", "uint32", "uint64", "int8", "int16",
                                       "int32", "int64", "float32", "float64", "string"}) {
    if (name.string() == known) return DataType::parse(known);
  }
  name.refuse("the N5 data type " + name.shown() + " is not read; only numbers and strings are",
              Errc::unsupported);
}

/// Before N5 1.0 there was only the name of the compression.
JsonCursor compression_of(const JsonCursor& attributes) {
  const JsonCursor name = attributes["compressionType"];
  JsonCursor compression = attributes["compression"];
  if (!compression.exists() && name.exists()) {
    return name.replaced_by(ObjectText().add("type", quote_json(name.string())).line());
  }
  if (!compression.is_object()) compression.expected("an object with a type");
  return compression;
}

/// By the convention of n5-viewer, Neuroglancer and tensorstore.
DimensionNames axis_names(const JsonCursor& axes, std::size_t rank) {
  if (!axes.is_list() || axes.items().size() != rank) return {};
  DimensionNames names;
  for (const JsonCursor& axis : axes.items()) {
    const bool is_named = axis.is_string() && !axis.string().empty();
    names.insert(names.begin(), is_named ? std::optional(axis.string()) : std::nullopt);
  }
  return names;
}

bool is_filled_folder(const Location& location) {
  return location.store->traits().listable && has_entries(*location.store, location.prefix);
}

class N5Node final : public Node {
 public:
  N5Node(const Location& location, bool is_array, JsonOutline attributes)
      : Node(location, Format::n5, is_array), attributes_(std::move(attributes)) {}

  /// A folder that has no attributes.
  explicit N5Node(const Location& location)
      : N5Node(location, false, n5_outline(Bytes(std::string("{}")))) {}

  std::string document() const override { return std::string(attributes_.document().text()); }

  std::string attributes_text(QuirkLog& /*quirks*/) const override {
    ObjectText attributes(attributes_.document().text());
    attributes.remove("n5");
    if (is_array()) {
      attributes.remove("dimensions").remove("blockSize").remove("dataType");
      attributes.remove("compression").remove("compressionType");
    }
    return attributes.text();
  }

  ArrayMetadata array_metadata(const CodecEnvironment& environment,
                               QuirkLog& quirks) const override {
    const JsonCursor attributes = parse(quirks);
    const Dims dimensions = attributes["dimensions"].dims(0);
    const JsonCursor block_size = attributes["blockSize"];
    const Dims block = reversed(parse_regular_grid(block_size, dimensions).largest_chunk());
    const DataType type = parse_type(attributes["dataType"]);
    auto codecs = block_size.placing_errors(
        [&] { return n5_block_codecs(type, block, compression_of(attributes), environment); });
    return {reversed(dimensions),
            ChunkGrid::regular(block),
            {.prefix = "", .separator = '/', .reversed = true},
            std::move(codecs),
            axis_names(attributes["axes"], dimensions.size())};
  }

  void check_group(QuirkLog& quirks) const override { parse(quirks); }

  std::vector<std::string> child_names(QuirkLog& quirks) const override {
    return member_folders(location(), quirks,
                          [](std::string_view name) { return name == attributes_name; });
  }

  NodePtr child(const std::string& path) const override {
    const Location place = location().child(path);
    if (NodePtr node = find_n5_node(place)) return node;
    if (path.find('/') != std::string::npos) return find_bare_n5_group(place);
    return is_filled_folder(place) ? std::make_shared<N5Node>(place) : nullptr;
  }

 private:
  JsonCursor parse(QuirkLog& quirks) const {
    return attributes_.parse(location().show(attributes_name), &quirks);
  }

  JsonOutline attributes_;
};

}  // namespace

NodePtr find_n5_node(const Location& location) {
  std::optional<Bytes> text = read_document_bytes(location, attributes_name);
  if (!text) return nullptr;
  JsonOutline attributes = n5_outline(std::move(*text));
  const bool is_array = is_dataset(attributes.parse(location.show(attributes_name)));
  return std::make_shared<N5Node>(location, is_array, std::move(attributes));
}

NodePtr find_bare_n5_group(const Location& location) {
  if (!is_filled_folder(location)) return nullptr;
  for (std::optional<Location> above = location; above; above = above->parent()) {
    const NodePtr node =
        has_document_above(*above, attributes_name) ? find_n5_node(*above) : nullptr;
    if (node && node->is_array()) return nullptr;
    if ((node && ObjectText(node->document()).get("n5")) || above->name().ends_with(".n5")) {
      return std::make_shared<N5Node>(location);
    }
  }
  return nullptr;
}

}  // namespace omnizarr
