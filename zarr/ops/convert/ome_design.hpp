// What a conversion changes because the data is OME-Zarr: the version follows the format, and a
// `.ozx` file is laid out as RFC-9 recommends. https://ngff.openmicroscopy.org/rfc/9/
#pragma once

#include <string>

#include "zarr/ops/convert/design.hpp"
#include "zarr/ops/convert/labels.hpp"

namespace omnizarr {

/// Returns the group's attributes, with those of OME-Zarr in the version that suits `format`. It
/// warns if they cannot be translated.
ObjectText ome_attributes_for(const TreeNode& group, Format format, const Warn& warn);

/// Adds to the layout of an array that is a level of an image what OME-Zarr expects of it, unless
/// the user has asked for something else. It does nothing to any other array.
void design_ome_level(const TreeNode& array, const Labels& labels, const DesignRules& rules,
                      ArrayOptions& layout, const Warn& warn);

/// Whether the array holds the labels of an image, which OME-Zarr does not allow in `type`.
bool would_spoil_ome_labels(const TreeNode& array, const DataType& type);

/// Whether `path` names a `.ozx` file. Such a file is in v3 by default.
bool is_ozx_destination(const std::string& path);
/// Throws Errc::invalid_argument if RFC-9 forbids such a file at that place or in that format.
void require_allowed_ozx(const std::string& path, Format format);
/// If the destination is a `.ozx` file, this checks it, notes it in `rules`, and warns unless the
/// tree is OME-Zarr.
void prepare_for_ozx(const Tree& tree, const std::string& path, DesignRules& rules,
                     ConvertReport& report);
inline void prepare_for_ozx(const Tree& /*tree*/, const Location& /*location*/,
                            DesignRules& /*rules*/, ConvertReport& /*report*/) {}

}  // namespace omnizarr
