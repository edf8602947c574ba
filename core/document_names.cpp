#include "core/document_names.hpp"

namespace omnizarr {

std::string_view document_name(Format format, bool is_array) {
  return format != Format::v2 ? "zarr.json" : is_array ? ".zarray" : ".zgroup";
}

bool is_document_name(std::string_view name) {
  return name == "zarr.json" || name == ".zarray" || name == ".zgroup" ||
         name == v2_attributes_name || name == v2_consolidated_name;
}

}  // namespace omnizarr
