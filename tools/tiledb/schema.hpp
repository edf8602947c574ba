// Mapping between a TileDB schema and a Zarr array: cell types to data types, and filters to
// codecs.
#pragma once

#include <tiledb/tiledb.h>

#include <optional>
#include <string>
#include <vector>

#include "omnizarr/array.hpp"

namespace omnizarr::cli::tdb {

struct CellType {
  tiledb_datatype_t type;
  std::uint32_t count = 1;  ///< The number of values in a cell, or TILEDB_VAR_NUM.
};

/// These throw Errc::unsupported for a type that the other side lacks.
DataType zarr_type(CellType cell);
CellType cell_type(const DataType& type);

/// Loads an integer of any of TileDB's types, or the count of a time type, modulo 2^64.
std::uint64_t load_integer(tiledb_datatype_t type, const void* value);

struct FilterChoice {
  tiledb_filter_type_t type;
  std::optional<std::int32_t> level{};
};

/// Returns the closest codecs that every Zarr implementation reads, spelled for
/// ArrayOptions::codecs.
std::vector<std::string> codecs_for(const std::vector<FilterChoice>& filters);
/// Returns the filters that are closest to the array's codecs.
std::vector<FilterChoice> filters_for(const Array& array);
/// Takes "shuffle", "bitshuffle", "zstd", "gzip:9" or "none".
FilterChoice parse_filter(const std::string& text);

/// The name that tiledb-py gives a dimension that has none.
std::string anonymous_dimension(std::size_t axis);

}  // namespace omnizarr::cli::tdb
