#include "zarr/ops/convert/labels.hpp"

#include <algorithm>
#include <utility>

#include "core/json_cursor.hpp"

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
  if (const auto names = names_in_attribute(labels.attributes, metadata.shape.size())) {
    if (!labels.names) labels.names = names;
    if (names == labels.names) labels.attributes.remove(names_attribute);
  }
  if (!labels.names) {
    // NCZarr has a way of its own.
    DimensionNames names = array.array->dimension_names();
    if (std::any_of(names.begin(), names.end(), [](const auto& name) { return name.has_value(); }))
      labels.names = std::move(names);
  }
  if (const DimensionNames& axes = array.ome.axes;
      !axes.empty() && axes.size() == metadata.shape.size()) {
    const bool is_unnamed = !labels.names || *labels.names == DimensionNames(axes.size());
    labels.are_names_of_image = is_unnamed || (labels.names == axes && array.ome.is_in_image_group);
    if (is_unnamed) labels.names = axes;
  }
  // A scalar has no axes whose names could show that it is a variable of netCDF's.
  if (metadata.shape.empty() && format != Format::v2 && labels.attributes.get(mask_attribute))
    labels.names.emplace();
  const MaskedArray masked{metadata.type(), metadata.fill(), format};
  if (labels.is_for_xarray() || metadata.shape.empty()) {
    TidiedFill tidied = tidy_fill_attributes(labels.attributes, masked);
    labels.mask = std::move(tidied.mask);
    labels.fill_changes = std::move(tidied.changes);
  } else {
    labels.mask = mask_of(labels.attributes, masked);
  }
  labels.attribute_mask = attribute_mask_of(labels.attributes, masked);
  return labels;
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
