// https://zarr-specs.readthedocs.io/en/latest/v3/core/
#pragma once

#include "core/json_outline.hpp"
#include "zarr/metadata/array_metadata.hpp"

namespace omnizarr {

/// Leaves out a document's attributes and consolidated copies, which nothing below looks into.
JsonOutline::Part outline_v3_document(std::string_view name, int depth);

/// Whether a `zarr.json` is that of an array; otherwise it is a group's.
bool is_v3_array(const JsonCursor& document);

/// `document` is the parsed `text` of a `zarr.json`.
ArrayMetadata parse_v3_array(const JsonCursor& document, std::string_view text,
                             const CodecEnvironment& environment);
void check_v3_group(const JsonCursor& document);

// JSON text for members of a `zarr.json`.
std::string v3_grid_text(const ChunkGrid& grid, const Dims& shape, bool rectilinear);
std::string v3_key_encoding_text(const KeyEncoding& keys);

}  // namespace omnizarr
