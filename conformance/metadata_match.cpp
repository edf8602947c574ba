#include "conformance/metadata_match.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "core/fill.hpp"
#include "core/json_text.hpp"
#include "core/type_spelling.hpp"
#include "zarr/metadata/v2.hpp"

namespace omnizarr::conformance {
namespace {

using Found = std::optional<Difference>;

Found differ(const JsonCursor& requested, const JsonCursor& written) {
  const auto shown = [](const JsonCursor& value) {
    return value.exists() ? value.text().substr(0, 400) : "nothing";
  };
  return Difference{requested.pointer(), shown(requested), shown(written)};
}

Found compare(const JsonCursor& requested, const JsonCursor& written) {
  return same_json(requested, written) ? std::nullopt : differ(requested, written);
}

/// For a member that has a default.
Found compare_or(const JsonCursor& requested, const JsonCursor& written, std::string_view text) {
  const auto meaning = [&](const JsonCursor& value) {
    return value.exists() ? value : value.replaced_by(text);
  };
  return compare(meaning(requested), meaning(written));
}

std::vector<JsonCursor> items_or_none(const JsonCursor& list) {
  return list.is_list() ? list.items() : std::vector<JsonCursor>();
}

JsonCursor name_of(const JsonCursor& extension) {
  return extension.is_string() ? extension : extension["name"];
}

JsonCursor configuration_of(const JsonCursor& extension) {
  const bool has_one = extension.is_object() && extension["configuration"].exists();
  return has_one ? extension["configuration"] : extension.replaced_by("{}");
}

/// Whether the setting can change how chunks of `type` are stored.
bool matters(std::string_view name, const JsonCursor& settings, const DataType& type) {
  if (name == "endian") return !ByteOrder::big_endian(type).is_native();
  if (name == "typesize") return !settings["shuffle"].is("noshuffle");
  // Both ask the writer to choose.
  if (name == "shuffle") return settings["shuffle"].text() != "-1";
  return name != "blocksize" || settings["blocksize"].text() != "0";
}

Found compare_v3_codecs(const JsonCursor& requested, const JsonCursor& written,
                        const DataType& type);

Found compare_settings(const JsonCursor& requested, const JsonCursor& written,
                       const DataType& type) {
  // What these mean when they are left out. The last three are lzma's.
  static const std::map<std::string, std::string_view> defaults = {
      {"checksum", "false"}, {"index_location", "\"end\""},
      {"acceleration", "1"}, {"format", "1"},
      {"check", "-1"},       {"filters", "null"}};
  for (const auto& [name, text] : defaults) {
    if (Found found = compare_or(requested[name], written[name], text)) return found;
  }
  for (const std::string& name : requested.names()) {
    if (defaults.contains(name) || !matters(name, requested, type)) continue;
    Found found = name == "codecs" ? compare_v3_codecs(requested[name], written[name], type)
                  : name == "index_codecs"
                      ? compare_v3_codecs(requested[name], written[name], DataType::parse("uint64"))
                      : compare(requested[name], written[name]);
    if (found) return found;
  }
  return std::nullopt;
}

Found compare_v3_codecs(const JsonCursor& requested, const JsonCursor& written,
                        const DataType& type) {
  const std::vector<JsonCursor> asked = items_or_none(requested);
  const std::vector<JsonCursor> given = items_or_none(written);
  if (asked.size() != given.size()) return differ(requested, written);
  for (std::size_t i = 0; i < asked.size(); ++i) {
    if (Found found = compare(name_of(asked[i]), name_of(given[i]))) return found;
    if (Found found =
            compare_settings(configuration_of(asked[i]), configuration_of(given[i]), type))
      return found;
  }
  return std::nullopt;
}

Found compare_v2_codec(const JsonCursor& requested, const JsonCursor& written) {
  if (!requested.is_object() || !written.is_object()) return compare(requested, written);
  if (Found found = compare(requested["id"], written["id"])) return found;
  return compare_settings(requested, written, {});
}

/// Distinct bytes in the stored order, which tell one byte order from another.
std::string order_signature(const StoredType& stored) {
  std::string bytes(stored.type.size(), '\0');
  for (std::size_t i = 0; i < bytes.size(); ++i) bytes[i] = static_cast<char>(i);
  stored.order.apply(reinterpret_cast<std::byte*>(bytes.data()), 1, bytes.size());
  return bytes;
}

Found compare_v2(const JsonCursor& requested, const JsonCursor& written) {
  const StoredType asked = parse_v2_element_type(requested);
  const StoredType given = parse_v2_element_type(written);
  if (asked.type != given.type || order_signature(asked) != order_signature(given)) {
    return differ(requested["dtype"], written["dtype"]);
  }
  for (const char* name : {"chunks", "order"}) {
    if (Found found = compare(requested[name], written[name])) return found;
  }
  const std::vector<JsonCursor> filters = items_or_none(requested["filters"]);
  const std::vector<JsonCursor> written_filters = items_or_none(written["filters"]);
  if (filters.size() != written_filters.size()) {
    return differ(requested["filters"], written["filters"]);
  }
  for (std::size_t i = 0; i < filters.size(); ++i) {
    if (Found found = compare_v2_codec(filters[i], written_filters[i])) return found;
  }
  if (Found found = compare_v2_codec(requested["compressor"], written["compressor"])) return found;
  if (requested["shape"].items().size() < 2) return std::nullopt;
  return compare_or(requested["dimension_separator"], written["dimension_separator"], "\".\"");
}

Found compare_v3(const JsonCursor& requested, const JsonCursor& written) {
  const DataType type = parse_v3_type(requested["data_type"]);
  if (type != parse_v3_type(written["data_type"])) {
    return differ(requested["data_type"], written["data_type"]);
  }
  // A rectilinear grid has many spellings; there the values vouch for the lengths.
  const JsonCursor grid = requested["chunk_grid"];
  if (Found found = grid["name"].is("regular")
                        ? missing_member(grid, written["chunk_grid"])
                        : compare(grid["name"], written["chunk_grid"]["name"])) {
    return found;
  }
  const JsonCursor keys = requested["chunk_key_encoding"];
  const JsonCursor written_keys = written["chunk_key_encoding"];
  if (Found found = compare(name_of(keys), name_of(written_keys))) return found;
  if (Found found = compare_or(configuration_of(keys)["separator"],
                               configuration_of(written_keys)["separator"],
                               name_of(keys).is("v2") ? "\".\"" : "\"/\"")) {
    return found;
  }
  if (Found found = compare_v3_codecs(requested["codecs"], written["codecs"], type)) return found;
  if (!has_no_names(requested["dimension_names"])) {
    if (Found found = compare(requested["dimension_names"], written["dimension_names"]))
      return found;
  }
  return missing_member(requested["attributes"], written["attributes"]);
}

std::optional<std::string> fill_of(const std::string& text) {
  const JsonCursor document = JsonCursor::parse(text);
  const bool is_v2 = document["zarr_format"].number() == 2;
  const StoredType stored = is_v2 ? parse_v2_element_type(document)
                                  : StoredType{parse_v3_type(document["data_type"]), {}};
  const Fill fill =
      parse_fill(document["fill_value"], stored.type,
                 {is_v2, stored.order, ObjectText(text).get("fill_value").value_or("")});
  return fill.is_stated() ? std::optional(fill.bytes()) : std::nullopt;
}

}  // namespace

bool same_json(const JsonCursor& a, const JsonCursor& b) {
  if (!a.exists() || !b.exists()) return a.exists() == b.exists();
  if (a.is_number() && b.is_number()) return a.number() == b.number();
  if (a.is_object() && b.is_object()) return a.names() == b.names() && !missing_member(a, b);
  if (!a.is_list() || !b.is_list()) return a.text() == b.text();
  return std::ranges::equal(a.items(), b.items(), same_json);
}

Found value_difference(const JsonCursor& expected, const JsonCursor& found) {
  if (!expected.is_object()) return compare(expected, found);
  if (Found lost = missing_member(expected, found)) return lost;
  for (const std::string& name : found.exists() ? found.names() : std::vector<std::string>()) {
    if (!expected[name].exists()) return differ(expected[name], found[name]);
  }
  return std::nullopt;
}

bool has_no_names(const JsonCursor& names) {
  if (!names.is_list()) return !names.exists() || names.is_null();
  return std::ranges::all_of(names.items(), &JsonCursor::is_null);
}

Found missing_member(const JsonCursor& requested, const JsonCursor& written) {
  if (!requested.exists()) return std::nullopt;
  if (written.exists() && !written.is_object()) return differ(requested, written);
  for (const std::string& name : requested.names()) {
    if (Found found = compare(requested[name], written[name])) return found;
  }
  return std::nullopt;
}

Found metadata_difference(const std::string& requested, const std::string& written) {
  const JsonCursor asked = JsonCursor::parse(requested);
  const JsonCursor given = JsonCursor::parse(written);
  for (const char* name : {"zarr_format", "shape"}) {
    if (Found found = compare(asked[name], given[name])) return found;
  }
  const bool is_v2 = asked["zarr_format"].number() == 2;
  if (Found found = is_v2 ? compare_v2(asked, given) : compare_v3(asked, given)) return found;
  // Without a fill value absent chunks are undefined, so a writer may define them.
  const std::optional<std::string> fill = fill_of(requested);
  if (fill && fill != fill_of(written)) return differ(asked["fill_value"], given["fill_value"]);
  return std::nullopt;
}

Found meaning_difference(const std::string& expected, const std::string& found) {
  const JsonCursor right = JsonCursor::parse(expected);
  const JsonCursor given = JsonCursor::parse(found);
  // These have several spellings, and are compared further down or by the caller.
  static const std::set<std::string> spelled_freely = {"attributes",
                                                       "chunk_grid",
                                                       "chunk_key_encoding",
                                                       "codecs",
                                                       "compressor",
                                                       "data_type",
                                                       "dimension_names",
                                                       "dimension_separator",
                                                       "dtype",
                                                       "fill_value",
                                                       "consolidated_metadata",
                                                       "filters",
                                                       "storage_transformers"};
  for (const std::string& name : right.names()) {
    if (spelled_freely.contains(name)) continue;
    if (Found changed = compare(right[name], given[name])) return changed;
  }
  const JsonCursor attributes = right["attributes"];
  if (Found changed = value_difference(
          attributes.exists() ? attributes : attributes.replaced_by("{}"), given["attributes"])) {
    return changed;
  }
  if (!right["shape"].exists()) return std::nullopt;
  if (Found changed = metadata_difference(expected, found)) return changed;
  if (fill_of(expected) != fill_of(found)) return differ(right["fill_value"], given["fill_value"]);
  if (has_no_names(given["dimension_names"])) return std::nullopt;
  return compare(right["dimension_names"], given["dimension_names"]);
}

}  // namespace omnizarr::conformance
