// Nodes of Zarr v2 and v3.
#pragma once

#include "zarr/metadata/node.hpp"

namespace omnizarr {

class Consolidated;

/// The node whose document is at `location`, or null. Where there are both, `preferred` wins. With
/// `consolidated`, a group takes its members from its consolidated metadata if it has any.
NodePtr find_zarr_node(const Location& location, Format preferred, bool consolidated);

/// Whether `group` is of v2 or v3, and its child() reads each member's document from the store.
bool reads_member_documents(const Node& group);

/// Whether the node whose `document` is at `location` is an array. In v2, `is_array` tells which of
/// the two documents it is. Throws what find_zarr_node() would for that document.
bool is_array_document(const Location& location, Format format, bool is_array, Bytes document);

/// A group for a folder that has no metadata but has a node not far below it, or null.
NodePtr find_implicit_group(const Location& location, bool consolidated);

/// The node at `location` as the consolidated metadata `copies` describes it, or null.
NodePtr find_copied_node(const Location& location, Format format,
                         const std::shared_ptr<const Consolidated>& copies);

/// The folders in a group that may be members. What belongs to nothing is noted as stray.
std::vector<std::string> member_folders(const Location& group, QuirkLog& quirks,
                                        bool (*is_metadata)(std::string_view name));

/// The node that has `document`.
NodePtr make_zarr_node(const Location& location, Format format, bool is_array,
                       std::string document);

/// Returns the `document` of `array` with another shape. A rectilinear grid that would end too soon
/// is extended with its last chunk length.
std::string document_with_shape(const std::string& document, const ArrayMetadata& array,
                                const Dims& shape);

}  // namespace omnizarr
