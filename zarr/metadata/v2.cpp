#include "zarr/metadata/v2.hpp"

#include <algorithm>

#include "codecs/chain_builder.hpp"
#include "codecs/read_only.hpp"
#include "codecs/user_codecs.hpp"
#include "core/type_spelling.hpp"

namespace omnizarr {
namespace {

void check_members(const JsonCursor& document, std::initializer_list<std::string_view> known) {
  const std::vector<std::string> names = document.names();
  document["zarr_format"].integer(2, 2);
  for (const std::string& name : names) {
    if (name == "zarr_format" || std::ranges::count(known, name) != 0) continue;
    document[name].tolerate(QuirkId::v2_extra_member, "the spec has no such member");
  }
}

std::vector<JsonCursor> filters_of(const JsonCursor& document) {
  const JsonCursor filters = document["filters"];
  return !filters.exists() || filters.is_null() ? std::vector<JsonCursor>() : filters.items();
}

void add_codec(ChainBuilder& builder, const JsonCursor& codec) {
  if (!codec.is_object()) codec.expected("an object with an id");
  if (!codec["id"].exists() && codec["type"].is("raw")) {
    return codec.tolerate(QuirkId::raw_compressor, "the codec has no id");
  }
  builder.add(codec, codec["id"].string(), codec, Dialect::v2);
}

/// The id of the codec that the elements meet first, which may not exist.
JsonCursor first_codec_id(const JsonCursor& document) {
  const std::vector<JsonCursor> filters = filters_of(document);
  const JsonCursor codec = filters.empty() ? document["compressor"] : filters[0];
  return (codec.is_null() ? codec.replaced_by("{}") : codec)["id"];
}

/// A codec that stores a shape is given the chunk with its axes as they are, and returns it in C
/// order. zarr-python then takes those bytes for Fortran order, and reads other values than it
/// wrote.
void require_one_reading_in_f_order(const JsonCursor& document, const Dims& chunk_shape,
                                    const ContextOptions& options) {
  if (std::ranges::count_if(chunk_shape, [](std::int64_t length) { return length > 1; }) < 2)
    return;
  std::vector<JsonCursor> codecs = filters_of(document);
  codecs.push_back(document["compressor"]);
  for (const JsonCursor& codec : codecs) {
    const std::string id = codec.is_object() && codec["id"].is_string() ? codec["id"].string() : "";
    if (!stores_chunk_shape(id) || is_user_codec(id, options)) continue;
    document["order"].refuse(
        "with the codec " + id + ", writers and readers disagree on Fortran order",
        Errc::unsupported);
  }
}

std::shared_ptr<const CodecChain> parse_codecs(const JsonCursor& document, const StoredType& stored,
                                               const Fill& fill, const Dims& chunk_shape,
                                               const CodecEnvironment& environment) {
  ChainBuilder builder({stored.type, fill}, chunk_shape, environment);
  const JsonCursor order = document["order"];
  if (!order.is("C") && !order.is("F")) order.expected(R"("C" or "F")");
  if (order.is("F")) {
    require_one_reading_in_f_order(document, chunk_shape, environment.options);
    builder.add_implied_transpose(reversed(identity_permutation(chunk_shape.size())));
  }
  if (!stored.type.is_variable_length()) builder.add_implied_bytes(stored.order);

  const JsonCursor filters = document["filters"];
  if (!filters.exists()) {
    filters.tolerate(QuirkId::v2_missing_member, "found nothing, expected a list or null");
  } else if (filters.is_list() && filters.items().empty()) {
    filters.tolerate(QuirkId::empty_filters, "the list is empty");
  }
  for (const JsonCursor& filter : filters_of(document)) add_codec(builder, filter);
  if (!document["compressor"].is_null()) add_codec(builder, document["compressor"]);
  return document["chunks"].placing_errors([&] { return builder.finish(); });
}

KeyEncoding parse_v2_keys(const JsonCursor& document, std::size_t rank) {
  const JsonCursor separator = document.optional("dimension_separator");
  if (separator.exists() && !separator.is(".") && !separator.is("/"))
    separator.expected(R"("." or "/")");
  return {.prefix = "", .separator = separator.is("/") ? '/' : '.', .separator_in_doubt = rank > 1};
}

}  // namespace

StoredType parse_v2_element_type(const JsonCursor& document) {
  const JsonCursor dtype = document["dtype"];
  const JsonCursor id = first_codec_id(document);
  if (id.is("vlen-utf8") || id.is("vlen-bytes")) {
    // Early releases of zarr-python 3 wrote the type string of a NumPy string here.
    if (!dtype.is("|O")) {
      if (dtype.string().find_first_of("US") != 1)
        dtype.expected("\"|O\", to go with " + id.shown());
      dtype.tolerate(QuirkId::unregistered_data_type, dtype.shown() + " stands for \"|O\"");
    }
    return {DataType::parse(id.is("vlen-utf8") ? "string" : "bytes"), {}};
  }
  if (!dtype.is("|O")) return parse_v2_type(dtype);
  if (id.is("categorize") || id.is("json2") || id.is("msgpack2"))
    return {DataType::parse("string"), {}};
  if (id.is("vlen-array")) return {DataType::parse("bytes"), {}};
  if (filters_of(document).empty() && !id.is("pickle"))
    dtype.refuse("\"|O\" needs a filter that encodes the objects, and has none");
  id.refuse("the object codec " + id.shown() +
                " is refused; only vlen-utf8, vlen-bytes, vlen-array, json2, msgpack2 and "
                "categorize are read",
            Errc::unsupported);
}

ArrayMetadata parse_v2_array(const JsonCursor& document, std::string_view text,
                             const CodecEnvironment& environment) {
  check_members(document, {"shape", "chunks", "dtype", "compressor", "fill_value", "order",
                           "filters", "dimension_separator"});
  const Dims shape = parse_lengths(document["shape"], 0);
  ChunkGrid grid = parse_regular_grid(document["chunks"], shape);
  const StoredType stored = parse_v2_element_type(document);
  const Fill fill =
      parse_fill(document["fill_value"], stored.type,
                 {true, stored.order, ObjectText(text).get("fill_value").value_or("")});
  auto codecs = parse_codecs(document, stored, fill, grid.largest_chunk(), environment);
  return {shape, std::move(grid), parse_v2_keys(document, shape.size()), std::move(codecs)};
}

// zarr-python 3 adds `consolidated_metadata` to the copies of `.zgroup` in `.zmetadata`.
void check_v2_group(const JsonCursor& document) {
  check_members(document, {"consolidated_metadata"});
}

}  // namespace omnizarr
