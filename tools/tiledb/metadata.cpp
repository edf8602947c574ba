#include "tools/tiledb/metadata.hpp"

#include <set>

#include "core/error.hpp"
#include "core/fill.hpp"
#include "core/text.hpp"
#include "tools/cli/console.hpp"
#include "tools/tiledb/schema.hpp"

namespace omnizarr::cli::tdb {
namespace {

/// The value of this key is a JSON list of the keys whose values are JSON text.
const std::string json_keys_key = "__zarr_json";
// tiledb-py stores a NumPy array as its elements and, unless it has one axis, its shape.
const std::string numpy_values_prefix = "__np_flat_";
const std::string numpy_shape_prefix = "__np_shape_";

bool is_text(tiledb_datatype_t type) {
  return type == TILEDB_STRING_UTF8 || type == TILEDB_STRING_ASCII || type == TILEDB_CHAR;
}

std::vector<std::string> number_texts(const Value& value, const std::string& place) {
  const DataType type = zarr_type({value.type});
  std::vector<std::string> numbers;
  bool is_finite = true;
  for (std::size_t at = 0; at < value.bytes.size(); at += type.size()) {
    numbers.push_back(fill_text(std::string_view(value.bytes).substr(at, type.size()), type, {}));
    if (numbers.back().starts_with("\"0x")) numbers.back() = R"("NaN")";
    is_finite = is_finite && !numbers.back().starts_with('"');
  }
  if (!is_finite) print_message(place + ": JSON has no NaN or infinity, so it becomes a string");
  return numbers;
}

/// Nests the items of a C-ordered array of `shape` into lists.
std::string nested(std::vector<std::string> items, const Dims& shape) {
  if (items.empty()) return "[]";
  if (checked_product(shape) != static_cast<std::int64_t>(items.size())) {
    fail(Errc::invalid_metadata, "{} values cannot have the shape {}", items.size(),
         to_string(shape));
  }
  for (const std::int64_t length : reversed(shape)) {
    std::vector<std::string> lists;
    for (auto row = items.begin(); row != items.end(); row += length) {
      lists.push_back(list_text({row, row + length}));
    }
    items = std::move(lists);
  }
  return items[0];
}

std::string value_text(const Metadata& metadata, const std::string& key, const std::string& place) {
  const Value& value = metadata.at(key);
  if (is_text(value.type) && is_utf8(value.bytes)) return quote_json(value.bytes);
  if (is_text(value.type) || value.type == TILEDB_BLOB) {
    print_message(place + ": JSON has no bytes, so they become a string in base64");
    return quote_json(encode_base64(value.bytes));
  }
  const std::vector<std::string> numbers = number_texts(value, place);
  if (!key.starts_with(numpy_values_prefix)) {
    return numbers.size() == 1 ? numbers[0] : list_text(numbers);
  }
  const auto shape = metadata.find(numpy_shape_prefix + key.substr(numpy_values_prefix.size()));
  if (shape == metadata.end()) return list_text(numbers);
  return nested(numbers, JsonCursor::parse(list_text(number_texts(shape->second, place))).dims(0));
}

template <class Number>
Value packed(tiledb_datatype_t type, const std::vector<JsonCursor>& items) {
  Value value{type, ""};
  for (const JsonCursor& item : items) {
    const auto number = static_cast<Number>(item.number());
    value.bytes.append(reinterpret_cast<const char*>(&number), sizeof number);
  }
  return value;
}

/// Returns a value of one of TileDB's types that reads back as `json`, if there is one. Booleans
/// have none, because tiledb-py cannot read them.
std::optional<Value> native_value(const JsonCursor& json) {
  if (json.is_string()) return Value{TILEDB_STRING_UTF8, json.string()};
  const std::vector<JsonCursor> items = json.is_list() ? json.items() : std::vector{json};
  if (json.is_list() && items.size() < 2) return std::nullopt;
  const auto all = [&](auto test) { return std::all_of(items.begin(), items.end(), test); };
  if (all([](const JsonCursor& item) { return item.is_integer() && item.number() < 0x1p63; })) {
    return packed<std::int64_t>(TILEDB_INT64, items);
  }
  if (all([](const JsonCursor& item) { return item.is_integer() && item.number() >= 0; })) {
    return packed<std::uint64_t>(TILEDB_UINT64, items);
  }
  if (all([](const JsonCursor& item) { return item.is_number() && !item.is_integer(); })) {
    return packed<double>(TILEDB_FLOAT64, items);
  }
  return std::nullopt;
}

}  // namespace

ObjectText to_attributes(const Metadata& metadata, const std::string& place) {
  std::set<std::string> json_keys;
  if (const auto listed = metadata.find(json_keys_key); listed != metadata.end()) {
    for (const JsonCursor& key : JsonCursor::parse(listed->second.bytes).items()) {
      json_keys.insert(key.string());
    }
  }
  ObjectText attributes;
  for (const auto& entry : metadata) {
    const std::string& key = entry.first;
    if (key == json_keys_key || key == shape_key || key.starts_with(numpy_shape_prefix)) continue;
    const std::string name =
        key.starts_with(numpy_values_prefix) ? key.substr(numpy_values_prefix.size()) : key;
    const std::string step = "metadata " + quote_json(name);
    attributes.set(name, with_step(step, [&] {
                     return json_keys.contains(key) && is_text(entry.second.type)
                                ? JsonCursor::parse(entry.second.bytes).text()
                                : value_text(metadata, key, fmt::format("{}: {}", place, step));
                   }));
  }
  return attributes;
}

Metadata to_metadata(std::string_view attributes_text) {
  const JsonCursor attributes = JsonCursor::parse(attributes_text);
  Metadata metadata;
  std::vector<std::string> json_keys;
  for (const std::string& name : attributes.names()) {
    const std::optional<Value> value = native_value(attributes[name]);
    if (!value) json_keys.push_back(quote_json(name));
    metadata[name] = value ? *value : Value{TILEDB_STRING_UTF8, attributes[name].text()};
  }
  if (!json_keys.empty()) metadata[json_keys_key] = {TILEDB_STRING_UTF8, list_text(json_keys)};
  return metadata;
}

}  // namespace omnizarr::cli::tdb
