#include "zarr/metadata/request.hpp"

#include <algorithm>
#include <cmath>

#include "codecs/registry.hpp"
#include "core/error.hpp"
#include "core/text.hpp"
#include "core/type_spelling.hpp"
#include "zarr/metadata/authoring.hpp"
#include "zarr/metadata/chunk_choice.hpp"
#include "zarr/metadata/v3.hpp"

namespace omnizarr {
namespace {

struct CodecRequest {
  std::string name;
  ObjectText settings;
};

/// `text` if it is JSON, and otherwise the string that it spells.
std::string as_json(std::string_view text) {
  try {
    JsonCursor::parse(text);
    return std::string(text);
  } catch (const Error&) {
    return quote_json(text);
  }
}

/// Splits at the commas that are outside brackets.
std::vector<std::string_view> split_settings(std::string_view text) {
  std::vector<std::string_view> settings;
  int depth = 0;
  std::size_t start = 0;
  for (std::size_t at = 0; at <= text.size(); ++at) {
    const char next = at < text.size() ? text[at] : ',';
    depth += next == '[' || next == '{' ? 1 : next == ']' || next == '}' ? -1 : 0;
    if (next != ',' || (depth > 0 && at < text.size())) continue;
    settings.push_back(trim(text.substr(start, at - start)));
    start = at + 1;
  }
  return settings;
}

CodecRequest parse_json_request(std::string_view text) {
  const JsonCursor object = JsonCursor::parse(text);
  if (object["id"].exists()) return {object["id"].string(), ObjectText(text).remove("id")};
  return {object["name"].string(),
          ObjectText(ObjectText(text).get("configuration").value_or("{}"))};
}

/// A setting without a name is the level, or for Blosc the compressor: "gzip:9", "blosc:zstd,3".
CodecRequest parse_request(std::string_view text) {
  text = trim(text);
  if (text.starts_with('{')) return parse_json_request(text);
  const std::size_t colon = text.find(':');
  CodecRequest codec{std::string(text.substr(0, colon)), {}};
  if (colon == std::string_view::npos) return codec;
  for (const std::string_view setting : split_settings(text.substr(colon + 1))) {
    if (const std::size_t equals = setting.find('='); equals != std::string_view::npos) {
      codec.settings.set(trim(setting.substr(0, equals)),
                         as_json(trim(setting.substr(equals + 1))));
    } else if (codec.name == "blosc") {
      codec.settings.set(parse_integer(setting) ? "clevel" : "cname", as_json(setting));
    } else {
      codec.settings.set("level", as_json(setting));
    }
  }
  return codec;
}

std::vector<CodecRequest> codec_requests(const ArrayOptions& options, Format format) {
  if (options.codecs.empty()) return {parse_request(format == Format::v2 ? "blosc" : "zstd")};
  std::vector<CodecRequest> codecs;
  for (const std::string& text : options.codecs) {
    if (text != "none" && text != "raw") codecs.push_back(parse_request(text));
  }
  return codecs;
}

Dims choose_chunks(const ArrayOptions& options) {
  const std::size_t size = options.data_type.size();
  return options.shards.empty() ? balanced_chunks(to_dims(options.shape), size)
                                : chunks_within(to_dims(options.shards), size);
}

std::string fill_value_text(const ArrayOptions& options, Format format) {
  const DataType& type = options.data_type;
  const std::string& text = options.fill_value.text();
  if (text.empty())
    return fill_text(Fill::unstated(type).bytes(), type, {.v2 = format == Format::v2});
  const bool is_text = type.kind() == Kind::string || type.kind() == Kind::fixed_string;
  return is_text && !text.starts_with('"') ? quote_json(text) : as_json(text);
}

/// v2 states the axis order and the byte order in members of their own, not as codecs.
std::string v2_request(const ArrayOptions& options, const Dims& chunks) {
  if (!options.shards.empty()) fail(Errc::invalid_argument, "Zarr v2 has no shards; use v3");
  const DataType& type = options.data_type;
  bool fortran = false;
  bool big_endian = false;
  bool ends_in_compressor = false;
  std::vector<std::string> filters;
  std::vector<CodecRequest> codecs = codec_requests(options, Format::v2);
  const bool has_categories = std::any_of(codecs.begin(), codecs.end(), [](const auto& codec) {
    return codec.name == "categorize" || codec.name == "numcodecs.categorize";
  });
  if (type.is_variable_length() && !has_categories) {
    filters.emplace_back(type.kind() == Kind::string ? R"({"id": "vlen-utf8"})"
                                                     : R"({"id": "vlen-bytes"})");
  }
  for (CodecRequest& codec : codecs) {
    if (codec.name == "transpose") {
      const Dims reversal = reversed(identity_permutation(chunks.size()));
      const auto order = codec.settings.get("order");
      if (order && *order != R"("F")" && JsonCursor::parse(*order).dims(0) != reversal) {
        fail(Errc::invalid_argument, "Zarr v2 can only reverse the axes, not order them as {}",
             *order);
      }
      fortran = !fortran;
    } else if (codec.name == "bytes") {
      const std::string endian = codec.settings.get("endian").value_or(R"("little")");
      big_endian = endian == R"("big")";
      if (!big_endian && endian != R"("little")")
        fail(Errc::invalid_argument, "{} is not a byte order", endian);
    } else if ((codec.name != "vlen-utf8" && codec.name != "vlen-bytes") ||
               !type.is_variable_length()) {
      if (codec.name.starts_with("numcodecs.")) codec.name.erase(0, codec.name.find('.') + 1);
      const BuiltinCodec* builtin = find_builtin_codec(codec.name, Dialect::v2);
      ends_in_compressor = builtin == nullptr || builtin->is_compressor;
      filters.push_back(codec.settings.set("id", quote_json(codec.name)).line());
    }
  }
  const std::string compressor = ends_in_compressor ? filters.back() : "null";
  if (ends_in_compressor) filters.pop_back();
  const char separator = options.separator.value_or('.');
  return ObjectText()
      .add("zarr_format", "2")
      .add("shape", to_string(options.shape))
      .add("chunks", to_string(chunks))
      .add("dtype", v2_type_text(type, big_endian))
      .add("fill_value", fill_value_text(options, Format::v2))
      .add("order", fortran ? R"("F")" : R"("C")")
      .add("filters", list_text(filters))
      .add("compressor", compressor)
      .add("dimension_separator", quote_json({&separator, 1}))
      .line();
}

std::string v3_request(const ArrayOptions& options, const Dims& chunks) {
  std::vector<std::string> codecs;
  for (const CodecRequest& codec : codec_requests(options, Format::v3)) {
    const bool only_in_v2 = find_builtin_codec(codec.name, Dialect::v3) == nullptr &&
                            find_builtin_codec(codec.name, Dialect::v2) != nullptr;
    codecs.push_back(extension_text((only_in_v2 ? "numcodecs." : "") + codec.name, codec.settings));
  }
  if (!options.shards.empty()) {
    codecs = {extension_text(
        "sharding_indexed",
        ObjectText().add("chunk_shape", to_string(chunks)).add("codecs", list_text(codecs)))};
  }
  const std::string stored_shape =
      options.shards.empty() ? to_string(chunks) : to_string(options.shards);
  ObjectText document;
  document.add("zarr_format", "3")
      .add("node_type", R"("array")")
      .add("shape", to_string(options.shape))
      .add("data_type", v3_type_text(options.data_type))
      .add("chunk_grid", extension_text("regular", ObjectText().add("chunk_shape", stored_shape)))
      .add("chunk_key_encoding",
           v3_key_encoding_text({.prefix = "c", .separator = options.separator.value_or('/')}))
      .add("fill_value", fill_value_text(options, Format::v3))
      .add("codecs", list_text(codecs));
  if (!options.dimension_names.empty()) {
    document.add("dimension_names",
                 author_dimension_names(options.dimension_names, options.shape.size(), Format::v3));
  }
  return document.line();
}

}  // namespace

FillValue::FillValue(double number)
    : text_(std::isnan(number)                    ? "NaN"
            : std::isinf(number)                  ? (number < 0 ? "-Infinity" : "Infinity")
            : number == 0 && std::signbit(number) ? "-0.0"
                                                  : fmt::format("{}", number)) {}

std::string requested_document(const ArrayOptions& options, Format format) {
  const Dims chunks = options.chunks.empty() ? choose_chunks(options) : to_dims(options.chunks);
  return format == Format::v2 ? v2_request(options, chunks) : v3_request(options, chunks);
}

}  // namespace omnizarr
