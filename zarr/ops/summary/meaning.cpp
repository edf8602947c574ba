#include "zarr/ops/summary/meaning.hpp"

#include <limits>
#include <optional>
#include <utility>

#include "zarr/conventions/packing.hpp"
#include "zarr/ops/convert/labels.hpp"

namespace omnizarr {
namespace {

std::optional<std::string> element_holding(Number value, const DataType& type) {
  const NumberFormat& format = *number_format(type);
  std::string element(format.size(), '\0');
  auto* const bytes = reinterpret_cast<std::byte*>(element.data());
  if (!format.store(bytes, value) || (!format.is_float() && format.load(bytes) != value))
    return std::nullopt;
  return element;
}

}  // namespace

ElementMeaning element_meaning(const Array& array) {
  const DataType stored = array.data_type();
  const Labels labels = read_labels({"", Access::of(array).state()->node, array, std::nullopt});
  const auto attribute = [&](std::string_view name) {
    return JsonCursor::parse(labels.attributes.get(name).value_or("null"));
  };
  ElementMeaning meaning{with_meant_sign(labels.attributes, stored)};
  const auto mark = [&](std::optional<std::string> element) {
    if (element) meaning.missing.push_back(std::move(*element));
  };
  mark(labels.attribute_mask);
  // Outside a data set, the fill value of a v2 array is ordinary data, and usually zero.
  if (labels.names_every_axis()) mark(labels.mask);

  for (const char* name : {"_FillValue", "missing_value"}) {
    const JsonCursor marks = attribute(name);
    for (const JsonCursor& value : marks.is_list() ? marks.items() : std::vector{marks}) {
      if (!value.is_number()) continue;
      const std::optional<std::string> element = element_holding(value.number(), stored);
      mark(element ? element : element_holding(value.number(), meaning.type));
    }
  }
  // xarray stores NaT this way when it encodes times as numbers.
  const JsonCursor units = attribute("units");
  if (stored == DataType::of<std::int64_t>() && units.is_string() &&
      units.string().find(" since ") != std::string::npos) {
    mark(element_holding(std::numeric_limits<std::int64_t>::min(), stored));
  }
  return meaning;
}

}  // namespace omnizarr
