#include "zarr/conventions/cf_dimensions.hpp"

#include <string>

#include "core/json_cursor.hpp"

namespace omnizarr {

std::optional<DimensionNames> names_in_attribute(const ObjectText& attributes, std::size_t rank) {
  const std::optional<std::string> text = attributes.get(names_attribute);
  if (!text) return std::nullopt;
  const JsonCursor list = JsonCursor::parse(*text);
  if (!list.is_list() || list.items().size() != rank) return std::nullopt;
  DimensionNames names;
  for (const JsonCursor& name : list.items()) {
    if (!name.is_string()) return std::nullopt;
    names.emplace_back(name.string());
  }
  return names;
}

bool declares_cf(const ObjectText& group_attributes) {
  const std::string names = group_attributes.get("Conventions").value_or("");
  return names.find("CF-") != std::string::npos || names.find("COARDS") != std::string::npos;
}

bool holds_resolution_levels(const ObjectText& group_attributes) {
  return group_attributes.get("multiscales") || group_attributes.get("ome");
}

}  // namespace omnizarr
