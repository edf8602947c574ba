// Data types as NumPy, Zarr v2 and Zarr v3 spell them.
#pragma once

#include "core/data_type.hpp"
#include "core/json_cursor.hpp"

namespace omnizarr {

/// A NumPy type string such as "<i4" or "U5", or a name such as "float32". Without a byte order it
/// is little-endian. Throws Errc::unsupported for anything else, "|O" included.
StoredType parse_numpy_type(std::string_view text);

/// Parses a v2 `dtype`. It does not take "|O", because the meaning of that depends on the filters.
StoredType parse_v2_type(const JsonCursor& dtype);
DataType parse_v3_type(const JsonCursor& data_type);

/// The little-endian NumPy type string. A type that NumPy lacks, or a structured one, is "|V<n>",
/// and a variable-length one "|O".
std::string numpy_type_string(const DataType& type);

/// These return JSON text. They throw Errc::unsupported for a type that the format cannot spell.
std::string v2_type_text(const DataType& type, bool big_endian = false);
std::string v3_type_text(const DataType& type);

}  // namespace omnizarr
