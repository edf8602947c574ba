// Converting between Zarr's attributes and TileDB's metadata, which is a typed list of values per
// key.
#pragma once

#include <tiledb/tiledb.h>

#include <map>
#include <string>

#include "core/json_text.hpp"

namespace omnizarr::cli::tdb {

/// TileDB has no arrays without axes or without elements. For those, this key holds the true shape
/// as JSON.
inline const std::string shape_key = "__zarr_shape";

struct Value {
  tiledb_datatype_t type;
  std::string bytes;

  std::uint32_t count() const { return bytes.size() / tiledb_datatype_size(type); }
};

using Metadata = std::map<std::string, Value>;

/// `place` is named in warnings.
ObjectText to_attributes(const Metadata& metadata, const std::string& place);
/// A value that TileDB has no type for is stored as JSON text, which to_attributes() restores.
Metadata to_metadata(std::string_view attributes_text);

/// `object` is an open tiledb::Array or tiledb::Group.
template <class Object>
Metadata read_metadata(Object& object) {
  Metadata metadata;
  for (std::uint64_t i = 0; i < object.metadata_num(); ++i) {
    std::string key;
    tiledb_datatype_t type{};
    std::uint32_t count = 0;
    const void* values = nullptr;
    object.get_metadata_from_index(i, &key, &type, &count, &values);
    Value& value = metadata[key] = {type, ""};
    if (values == nullptr) continue;
    value.bytes.assign(static_cast<const char*>(values), count * tiledb_datatype_size(type));
  }
  return metadata;
}

template <class Object>
void write_metadata(Object& object, const Metadata& metadata) {
  for (const auto& [key, value] : metadata) {
    object.put_metadata(key, value.type, value.count(),
                        value.bytes.empty() ? nullptr : value.bytes.data());
  }
}

}  // namespace omnizarr::cli::tdb
