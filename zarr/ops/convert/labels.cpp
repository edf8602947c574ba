#include "zarr/ops/convert/labels.hpp"

#include <algorithm>
#include <cmath>

#include "core/bytes.hpp"
#include "core/text.hpp"

namespace omnizarr {
namespace {

/// `json` with quotes around each number or bare word that `wanted` takes.
std::string quote_tokens(std::string_view json, FunctionRef<bool(std::string_view)> wanted) {
  std::string result;
  for (std::size_t at = 0; at < json.size();) {
    const bool is_string = json[at] == '"';
    const std::size_t end =
        is_string ? end_of_json_string(json, at)
                  : std::clamp(json.find_first_of("\"[]{},: \t\r\n", at), at + 1, json.size());
    const bool is_mark = std::string_view("[]{},: \t\r\n").find(json[at]) != std::string_view::npos;
    const std::string_view token = json.substr(at, is_mark ? 1 : end - at);
    result += !is_string && !is_mark && wanted(token) ? quote_json(token) : std::string(token);
    at += token.size();
  }
  return result;
}

bool is_non_finite(std::string_view token) {
  return token == "NaN" || token == "Infinity" || token == "-Infinity";
}

std::optional<DimensionNames> parse_names(const std::string& text, std::size_t rank) {
  const JsonCursor list = JsonCursor::parse(text);
  if (!list.is_list() || list.items().size() != rank) return std::nullopt;
  DimensionNames names;
  for (const JsonCursor& name : list.items()) {
    if (!name.is_string()) return std::nullopt;
    names.emplace_back(name.string());
  }
  return names;
}

/// A float, or the parts of a complex number, each as a double in base64.
std::optional<std::string> parse_base64_mask(const JsonCursor& value, const DataType& type) {
  if (type.kind() != Kind::floating && type.kind() != Kind::complex) return std::nullopt;
  const NumberFormat& format = *number_format(type);
  std::string element;
  for (const JsonCursor& part : value.is_list() ? value.items() : std::vector{value}) {
    const auto bytes = part.is_string() ? decode_base64(part.string()) : std::nullopt;
    if (!bytes || bytes->size() != sizeof(double)) return std::nullopt;
    std::string number(format.size(), '\0');
    if (!format.store(reinterpret_cast<std::byte*>(number.data()),
                      load_le<double>(as_bytes(*bytes).data()))) {
      return std::nullopt;
    }
    element += number;
  }
  return element.size() == type.size() ? std::optional(element) : std::nullopt;
}

std::optional<std::string> parse_mask(const std::string& text, const DataType& type) {
  const JsonCursor value = JsonCursor::parse(text);
  if (number_format(type) == nullptr) return std::nullopt;
  if (auto element = parse_base64_mask(value, type)) return element;
  try {
    const Fill fill = parse_fill(value, type, {.literal = text});
    return fill.is_stated() ? std::optional(fill.bytes()) : std::nullopt;
  } catch (const Error&) {
    return std::nullopt;  // An attribute may hold anything.
  }
}

std::string base64_double(const std::byte* number, const NumberFormat& format) {
  std::string bytes(sizeof(double), '\0');
  store_le(reinterpret_cast<std::byte*>(bytes.data()), static_cast<double>(format.load(number)));
  return quote_json(encode_base64(bytes));
}

}  // namespace

bool Labels::names_every_axis() const {
  return names && std::find(names->begin(), names->end(), std::nullopt) == names->end();
}

Labels read_labels(const TreeNode& array) {
  const auto state = Access::of(*array.array).state();
  const ArrayMetadata& metadata = state->metadata;
  const Format format = array.node->format();
  Labels labels{ObjectText(array.attributes_text()), {}, {}, {}};
  if (!metadata.dimension_names.empty() ||
      (format == Format::v3 && ObjectText(array.node->document()).get("dimension_names") == "[]")) {
    labels.names = metadata.dimension_names;
  }
  if (const auto text = labels.attributes.get(names_attribute)) {
    const auto names = parse_names(*text, metadata.shape.size());
    if (!labels.names) labels.names = names;
    if (names && names == labels.names) labels.attributes.remove(names_attribute);
  }
  if (!labels.names) {
    // NCZarr has a way of its own.
    DimensionNames names = array.array->dimension_names();
    if (std::any_of(names.begin(), names.end(), [](const auto& name) { return name.has_value(); }))
      labels.names = std::move(names);
  }
  if (const auto text = labels.attributes.get(mask_attribute))
    labels.mask = labels.attribute_mask = parse_mask(*text, metadata.type());
  if (format == Format::v2 && metadata.fill().is_stated()) labels.mask = metadata.fill().bytes();
  return labels;
}

std::optional<std::string> mask_text(const std::string& element, const DataType& type) {
  if (!is_core_number(type)) return std::nullopt;
  const NumberFormat& format = *number_format(type);
  if (!format.is_float()) return fill_text(element, type, {});
  const std::byte* number = as_bytes(element).data();
  if (type.kind() != Kind::complex) return base64_double(number, format);
  return list_text({base64_double(number, format), base64_double(number + format.size(), format)});
}

std::string quote_non_finite(std::string_view json) { return quote_tokens(json, &is_non_finite); }

std::string canonical_json(std::string_view json) {
  const auto would_be_rounded = [](std::string_view token) {
    constexpr std::size_t safe_digits = 18;
    return token.size() > safe_digits &&
           token.find_first_not_of("-0123456789") == std::string_view::npos;
  };
  return JsonCursor::parse(quote_tokens(quote_non_finite(json), would_be_rounded)).text();
}

}  // namespace omnizarr
