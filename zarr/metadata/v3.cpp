#include "zarr/metadata/v3.hpp"

#include <algorithm>

#include "codecs/chain_builder.hpp"
#include "core/error.hpp"
#include "core/type_spelling.hpp"

namespace omnizarr {
namespace {

constexpr std::int64_t any_length = std::numeric_limits<std::int64_t>::max();

using Names = std::initializer_list<std::string_view>;

void refuse_unknown_members(const JsonCursor& object, Names known) {
  if (!object.exists()) return;
  for (const std::string& name : object.names()) {
    if (std::find(known.begin(), known.end(), name) != known.end()) continue;
    const JsonCursor member = object[name];
    if (member.is_object() && member["must_understand"].is_bool() &&
        !member["must_understand"].boolean()) {
      continue;
    }
    member.refuse(fmt::format(R"(unknown member {}, which does not say "must_understand": false)",
                              quote_json(name)),
                  Errc::unsupported);
  }
}

void check_attributes(const JsonCursor& document) {
  const JsonCursor attributes = document.optional("attributes");
  if (attributes.exists() && !attributes.is_object()) attributes.expected("an object");
}

/// For the extension points that a reader can never ignore.
Extension required_extension(const JsonCursor& entry) {
  Extension extension = Extension::parse(entry);
  if (!extension.must_understand) entry["must_understand"].refuse("it cannot be false here");
  return extension;
}

// https://github.com/zarr-developers/zarr-extensions/tree/main/chunk-grids/rectilinear
GridAxis parse_rectilinear_axis(const JsonCursor& lengths, std::int64_t extent) {
  if (extent == 0 && (lengths.text() == "0" || lengths.text() == "[0]")) {
    lengths.tolerate(QuirkId::zero_chunk_length, "the chunk length is 0");
    return GridAxis::regular(1);
  }
  if (!lengths.is_list()) return GridAxis::regular(lengths.integer(1, any_length));
  GridAxis axis;
  for (const JsonCursor& item : lengths.items()) {
    if (!item.is_list()) {
      axis.add(item.integer(1, any_length), 1);
    } else if (const Dims run = item.dims(1); run.size() == 2) {
      axis.add(run[0], run[1]);
    } else {
      item.expected("a length, or [length, count]");
    }
  }
  if (axis.extent() < extent) {
    lengths.refuse(
        fmt::format("the chunks cover {} elements, but the axis has {}", axis.extent(), extent));
  }
  return axis;
}

ChunkGrid parse_grid(const JsonCursor& entry, const Dims& shape) {
  const Extension grid = required_extension(entry);
  if (grid.name.is("regular")) {
    refuse_unknown_members(grid.configuration, {"chunk_shape"});
    return parse_regular_grid(grid.configuration["chunk_shape"], shape);
  }
  if (!grid.name.is("rectilinear"))
    grid.name.refuse("unknown chunk grid " + grid.name.shown(), Errc::unsupported);
  refuse_unknown_members(grid.configuration, {"kind", "chunk_shapes"});
  if (const JsonCursor kind = grid.configuration["kind"]; kind.string() != "inline") {
    kind.refuse("unknown kind of rectilinear grid " + kind.shown(), Errc::unsupported);
  }
  const JsonCursor axes = grid.configuration["chunk_shapes"];
  if (axes.items().size() != shape.size()) {
    axes.expected(fmt::format("chunk lengths for each of the {} axes of the shape", shape.size()));
  }
  ChunkGrid result;
  for (const JsonCursor& axis : axes.items()) {
    result.axes.push_back(parse_rectilinear_axis(axis, shape[result.axes.size()]));
  }
  return result;
}

KeyEncoding parse_v3_keys(const JsonCursor& entry, std::size_t rank) {
  const Extension encoding = required_extension(entry);
  const bool is_default = encoding.name.is("default");
  if (!is_default && !encoding.name.is("v2")) {
    encoding.name.refuse("unknown chunk key encoding " + encoding.name.shown(), Errc::unsupported);
  }
  refuse_unknown_members(encoding.configuration, {"separator"});
  const JsonCursor stated = encoding.configuration.optional("separator");
  if (stated.exists() && !stated.is(".") && !stated.is("/")) stated.expected(R"("/" or ".")");
  const char separator = stated.exists() ? stated.string()[0] : is_default ? '/' : '.';
  // Writers have assumed the wrong default, and arrays that came from v2 bring its doubt along.
  if (!is_default) return {.prefix = "", .separator = separator, .separator_in_doubt = rank > 1};
  return {.prefix = {'c', separator},
          .separator = separator,
          .scalar_key = "c",
          .separator_in_doubt = !stated.exists() && rank > 0};
}

void refuse_transformers(const JsonCursor& list) {
  if (!list.exists()) return;
  for (const JsonCursor& entry : list.items()) {
    if (const Extension transformer = Extension::parse(entry); transformer.must_understand) {
      entry.refuse("unknown storage transformer " + transformer.name.shown(), Errc::unsupported);
    }
  }
}

DimensionNames parse_dimension_names(const JsonCursor& list, std::size_t rank) {
  DimensionNames names;
  if (!list.exists()) return names;
  if (list.is_string() && rank == 1) {
    list.tolerate(QuirkId::scalar_for_list, list.shown() + " is not a list");
    return {list.string()};
  }
  for (const JsonCursor& name : list.items()) {
    names.push_back(name.is_null() ? std::nullopt : std::optional(name.string()));
  }
  if (names.size() != rank)
    list.expected(fmt::format("a name or null for each of the {} axes", rank));
  return names;
}

/// Whether the elements, as opposed to a shard's index, are stored big-endian.
bool is_big_endian(const JsonCursor& codecs) {
  if (!codecs.is_list()) return false;
  for (const JsonCursor& codec : codecs.items()) {
    if (!codec.is_object() || !codec["configuration"].is_object()) continue;
    const JsonCursor settings = codec["configuration"];
    if (settings["endian"].is("big") || is_big_endian(settings["codecs"])) return true;
  }
  return false;
}

/// The codecs were built for the largest chunk; the others must suit them too.
void check_chunk_shapes(const JsonCursor& list, const CodecChain& codecs, const ChunkGrid& grid) {
  if (grid.is_regular()) return;
  for (std::size_t axis = 0; axis < grid.axes.size(); ++axis) {
    Dims shape = grid.largest_chunk();
    for (const GridAxis::Run& run : grid.axes[axis].runs()) {
      shape[axis] = run.length;
      list.placing_errors([&] { codecs.encoded_size(shape); });
    }
  }
}

std::string axis_text(const GridAxis& axis, std::int64_t extent) {
  const std::vector<GridAxis::Run>& runs = axis.runs();
  if (runs.empty()) return "1";
  if (runs.size() == 1) return std::to_string(runs[0].length);
  std::vector<std::string> items;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    const std::int64_t end =
        i + 1 < runs.size() ? runs[i + 1].start : std::max(axis.extent(), extent);
    const std::int64_t count = divide_up(end - runs[i].start, runs[i].length);
    items.push_back(count == 1 ? std::to_string(runs[i].length)
                               : to_string(Dims{runs[i].length, count}));
  }
  return list_text(items);
}

}  // namespace

JsonOutline::Part outline_v3_document(std::string_view name, int depth) {
  using enum JsonOutline::Part;
  if (depth > 1) return name == "metadata" ? no_members : everything;
  return name == "attributes"              ? no_members
         : name == "consolidated_metadata" ? some_members
                                           : everything;
}

bool is_v3_array(const JsonCursor& document) {
  if (!document.is_object()) document.expected("an object");
  const JsonCursor format = document["zarr_format"];
  if (format.is_integer() && format.number() > 3) {
    format.refuse("unknown Zarr format " + format.shown(), Errc::unsupported);
  }
  format.integer(3, 3);
  const JsonCursor type = document["node_type"];
  if (!type.is("array") && !type.is("group")) type.expected(R"("array" or "group")");
  return type.is("array");
}

ArrayMetadata parse_v3_array(const JsonCursor& document, std::string_view text,
                             const CodecEnvironment& environment) {
  if (!is_v3_array(document)) document["node_type"].expected(R"("array")");
  refuse_unknown_members(document, {"zarr_format", "node_type", "shape", "data_type", "chunk_grid",
                                    "chunk_key_encoding", "fill_value", "codecs", "attributes",
                                    "storage_transformers", "dimension_names"});
  check_attributes(document);
  refuse_transformers(document.optional("storage_transformers"));
  const Dims shape = parse_lengths(document["shape"], 0);
  if (document["data_type"].is_object()) required_extension(document["data_type"]);
  const DataType type = parse_v3_type(document["data_type"]);
  ChunkGrid grid = parse_grid(document["chunk_grid"], shape);

  FillSyntax syntax{.literal = ObjectText(text).get("fill_value").value_or("")};
  if (type.kind() == Kind::structured && is_big_endian(document["codecs"])) {
    syntax.order = ByteOrder::big_endian(type);  // A record in base64 has the chunks' byte order.
  }
  const Fill fill = parse_fill(document["fill_value"], type, syntax);
  CodecEnvironment of_array = environment;
  of_array.array_is_empty = std::find(shape.begin(), shape.end(), 0) != shape.end();
  auto codecs = ChainBuilder::parse_v3(document.optional("codecs"), {type, fill},
                                       grid.largest_chunk(), of_array);
  check_chunk_shapes(document["codecs"], *codecs, grid);
  return {shape, std::move(grid), parse_v3_keys(document["chunk_key_encoding"], shape.size()),
          std::move(codecs),
          parse_dimension_names(document.optional("dimension_names"), shape.size())};
}

void check_v3_group(const JsonCursor& document) {
  refuse_unknown_members(document,
                         {"zarr_format", "node_type", "attributes", "consolidated_metadata"});
  check_attributes(document);
  const JsonCursor consolidated = document.optional("consolidated_metadata");
  if (consolidated.exists() && !consolidated.is_object()) consolidated.expected("an object");
}

std::string v3_grid_text(const ChunkGrid& grid, const Dims& shape, bool rectilinear) {
  if (!rectilinear) {
    return extension_text("regular",
                          ObjectText().add("chunk_shape", to_string(grid.largest_chunk())));
  }
  std::vector<std::string> axes;
  axes.reserve(grid.axes.size());
  for (const GridAxis& axis : grid.axes) axes.push_back(axis_text(axis, shape[axes.size()]));
  return extension_text(
      "rectilinear", ObjectText().add("kind", R"("inline")").add("chunk_shapes", list_text(axes)));
}

std::string v3_key_encoding_text(const KeyEncoding& keys) {
  return extension_text(keys.prefix.empty() ? "v2" : "default",
                        ObjectText().add("separator", quote_json({&keys.separator, 1})));
}

}  // namespace omnizarr
