#include "zarr/metadata/authoring.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "core/text.hpp"
#include "core/type_spelling.hpp"
#include "zarr/metadata/request.hpp"
#include "zarr/metadata/v2.hpp"
#include "zarr/metadata/v3.hpp"

namespace omnizarr {
namespace {

bool has_quirk(const QuirkLog& quirks, std::string_view pointer) {
  return std::ranges::any_of(quirks.entries(), [&](const Quirk& quirk) {
    return quirk.pointer.starts_with(pointer) &&
           quirk.id != quirk_kind(QuirkId::unregistered_data_type).name;
  });
}

std::string v2_codec_text(const CodecDescription& codec) {
  ObjectText object;
  object.add("id", quote_json(codec.name));
  for (const auto& [name, value] : codec.settings.members()) object.add(name, value);
  return object.line();
}

/// Field by field, since the fields of a record may differ in byte order.
std::string respelled_dtype(const JsonCursor& dtype) {
  if (dtype.is_string()) {
    const StoredType stored = parse_v2_type(dtype);
    return v2_type_text(stored.type, !stored.order.is_native());
  }
  std::vector<std::string> fields;
  for (const JsonCursor& field : dtype.items()) {
    std::vector<std::string> parts;
    for (const JsonCursor& part : field.items()) {
      parts.push_back(parts.size() == 1 ? respelled_dtype(part) : part.text());
    }
    fields.push_back(list_text(parts));
  }
  return list_text(fields);
}

std::string v2_document(const ArrayMetadata& array, const JsonCursor& given,
                        const QuirkLog& quirks) {
  const StoredType stored = parse_v2_element_type(given);
  std::string dtype = given["dtype"].text();
  if (stored.type.is_variable_length()) {
    dtype = v2_type_text(stored.type);
  } else if (has_quirk(quirks, "/dtype")) {
    dtype = respelled_dtype(given["dtype"]);
  }
  std::vector<std::string> filters;
  for (const CodecDescription& codec : array.codecs->descriptions()) {
    if (!codec.implied) filters.push_back(v2_codec_text(codec));
  }
  std::string compressor = "null";
  if (given["compressor"].is_object() && given["compressor"]["id"].exists()) {
    compressor = filters.back();
    filters.pop_back();
  }
  const bool is_null = !array.fill().is_stated() && array.fill().is_usable();
  return ObjectText()
      .add("zarr_format", "2")
      .add("shape", to_string(array.shape))
      .add("chunks", to_string(array.grid.largest_chunk()))
      .add("dtype", dtype)
      .add("fill_value",
           is_null ? "null" : fill_text(array.fill().bytes(), array.type(), {true, stored.order}))
      .add("order", given["order"].text())
      .add("filters", filters.empty() ? "null" : list_text(filters))
      .add("compressor", compressor)
      .add("dimension_separator", quote_json({&array.keys.separator, 1}))
      .text();
}

std::string v3_document(const ArrayMetadata& array, const JsonCursor& given,
                        const ObjectText& members, const QuirkLog& quirks) {
  // zarr-python reads its own name for raw bytes, and not the spec's, so a caller's choice stands.
  const bool keeps_raw_bytes =
      given["data_type"].is_object() && given["data_type"]["name"].is("raw_bytes");
  const std::string& fill = array.fill().bytes();
  const bool rectilinear = given["chunk_grid"]["name"].is("rectilinear");
  ObjectText document;
  document.add("zarr_format", "3")
      .add("node_type", R"("array")")
      .add("shape", to_string(array.shape))
      .add("data_type", keeps_raw_bytes ? given["data_type"].text() : v3_type_text(array.type()))
      .add("chunk_grid", rectilinear && !has_quirk(quirks, "/chunk_grid")
                             ? given["chunk_grid"].text()
                             : v3_grid_text(array.grid, array.shape, rectilinear))
      .add("chunk_key_encoding", v3_key_encoding_text(array.keys))
      .add("fill_value",
           keeps_raw_bytes ? quote_json(encode_base64(fill)) : fill_text(fill, array.type(), {}))
      .add("codecs", array.codecs->v3_text(1))
      .add("attributes", "{}");
  if (given["dimension_names"].is_string()) {
    document.add("dimension_names", dimension_names_text(array.dimension_names));
  }
  if (has_quirk(quirks, "/attributes") && given["attributes"].is_object()) {
    given["attributes"].refuse("JSON has no NaN or infinity, and not every reader takes them");
  }
  for (const auto& [name, value] : members.members()) {
    if ((name == "attributes" || !document.get(name)) && value != "null") {
      document.set(name, escape_non_ascii(value));
    }
  }
  return document.text();
}

void refuse_quirk(const QuirkLog& quirks, QuirkId id) {
  for (const Quirk& quirk : quirks.entries()) {
    if (quirk.id != quirk_kind(id).name) continue;
    throw Error(Errc::invalid_metadata, quirk.detail.substr(0, quirk.detail.rfind("; ")), quirk.key,
                quirk.pointer);
  }
}

AuthoredArray rewrite(std::string_view text, std::string_view key, const ContextOptions& context,
                      std::initializer_list<QuirkId> refused) {
  const JsonCursor stated = JsonCursor::parse(text, key)["zarr_format"];
  const bool is_v2 = stated.integer(2, 3) == 2;
  QuirkLog quirks(false, !is_v2);
  const JsonCursor given = JsonCursor::parse(text, key, &quirks);
  const CodecEnvironment environment{context, true};
  const ArrayMetadata array = (is_v2 ? parse_v2_array : parse_v3_array)(given, text, environment);
  for (const QuirkId id : refused) refuse_quirk(quirks, id);
  std::vector<Quirk> repaired = quirks.entries();
  std::erase_if(repaired, [](const Quirk& quirk) {
    return quirk.id == quirk_kind(QuirkId::unregistered_data_type).name;
  });
  return with_key(key, [&] {
    return AuthoredArray{.format = is_v2 ? Format::v2 : Format::v3,
                         .document = (is_v2 ? v2_document(array, given, quirks)
                                            : v3_document(array, given, ObjectText(text), quirks)) +
                                     "\n",
                         .repaired = repaired};
  });
}

}  // namespace

void require_writable_format(Format format) {
  if (format != Format::v2 && format != Format::v3)
    fail(Errc::unsupported, "only Zarr v2 and v3 are written");
}

AuthoredArray author_from_document(std::string_view text, std::string_view key,
                                   const ContextOptions& context, OddSettings odd) {
  if (odd == OddSettings::use_default) return rewrite(text, key, context, {});
  return rewrite(text, key, context, {QuirkId::codec_odd_setting});
}

AuthoredArray author_array(const ArrayOptions& options, Format default_format,
                           const ContextOptions& context) {
  if (!options.metadata.empty()) return author_from_document(options.metadata, "", context);
  const Format format = options.format.value_or(default_format);
  require_writable_format(format);
  try {
    AuthoredArray array = rewrite(requested_document(options, format), "", context,
                                  {QuirkId::codec_odd_setting, QuirkId::codec_extra_member,
                                   QuirkId::fill_other_spelling, QuirkId::zero_chunk_length});
    array.repaired.clear();
    if (format == Format::v2 && !options.dimension_names.empty()) {
      const std::string names =
          author_dimension_names(options.dimension_names, options.shape.size(), format);
      array.attributes = ObjectText().add("_ARRAY_DIMENSIONS", names).text() + "\n";
    }
    return array;
  } catch (const Error& error) {
    if (error.code() != Errc::invalid_metadata) throw;
    throw Error(Errc::invalid_argument, error.cause(), error.key(), error.pointer());
  }
}

std::string author_group(Format format) {
  require_writable_format(format);
  ObjectText document;
  document.add("zarr_format", format == Format::v2 ? "2" : "3");
  if (format == Format::v3) document.add("node_type", R"("group")").add("attributes", "{}");
  return document.text() + "\n";
}

std::string author_dimension_names(const DimensionNames& names, std::size_t rank, Format format) {
  if (names.size() != rank) {
    fail(Errc::invalid_argument, "found {} dimension names for {} axes", names.size(), rank);
  }
  for (const auto& name : names) {
    if (!name && format == Format::v2)
      fail(Errc::invalid_argument, "in Zarr v2 every axis has a name, or none has");
    if (name && !is_utf8(*name))
      fail(Errc::invalid_argument, "the name {} is not UTF-8", printable(*name));
  }
  return dimension_names_text(names);
}

}  // namespace omnizarr
