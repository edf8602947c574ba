#include "core/document_names.hpp"

#include <algorithm>

namespace omnizarr {

std::string_view document_name(Format format, bool is_array) {
  return format != Format::v2 ? v3_document_name : is_array ? v2_array_name : v2_group_name;
}

bool is_node_document_name(std::string_view name) {
  return std::ranges::count(node_document_names, name) != 0;
}

bool is_document_name(std::string_view name) {
  return is_node_document_name(name) || name == v2_attributes_name || name == v2_consolidated_name;
}

bool is_temporary_name(std::string_view name) { return name.starts_with(".omnizarr-"); }

}  // namespace omnizarr
