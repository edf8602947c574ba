// The file names of Zarr's metadata documents, and of omnizarr's temporary files.
#pragma once

#include <array>
#include <string_view>

#include "omnizarr/options.hpp"

namespace omnizarr {

inline constexpr std::string_view v3_document_name = "zarr.json";
inline constexpr std::string_view v2_array_name = ".zarray";
inline constexpr std::string_view v2_group_name = ".zgroup";
inline constexpr std::string_view v2_attributes_name = ".zattrs";
inline constexpr std::string_view v2_consolidated_name = ".zmetadata";
/// The documents that make a folder an array or a group.
inline constexpr std::array node_document_names{v3_document_name, v2_array_name, v2_group_name};

/// Returns the one of node_document_names that such a node has.
std::string_view document_name(Format format, bool is_array);
bool is_node_document_name(std::string_view name);
/// Whether `name` is any of the five names above.
bool is_document_name(std::string_view name);
/// Whether `name` is that of one of omnizarr's own unfinished files or folders.
bool is_temporary_name(std::string_view name);

}  // namespace omnizarr
