// https://zarr-specs.readthedocs.io/en/latest/v2/v2.0.html
#pragma once

#include "zarr/metadata/array_metadata.hpp"

namespace omnizarr {

/// `document` is the parsed `text` of a `.zarray`.
ArrayMetadata parse_v2_array(const JsonCursor& document, std::string_view text,
                             const CodecEnvironment& environment);
void check_v2_group(const JsonCursor& document);

/// The `dtype` of a `.zarray`; the filters tell what "|O" holds.
StoredType parse_v2_element_type(const JsonCursor& document);

}  // namespace omnizarr
