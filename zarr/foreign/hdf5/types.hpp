// HDF5's data types as Zarr's.
#pragma once

#include "core/data_type.hpp"
#include "core/json_text.hpp"
#include "zarr/foreign/hdf5/library.hpp"

namespace omnizarr::hdf5 {

struct ElementType {
  StoredType stored;
  /// Of an HDF5 array type, whose items `stored` describes; otherwise empty.
  Dims shape;
  /// The HDF5 type of the elements as `stored` has them. If it is not that of the file, libhdf5
  /// must convert them.
  Handle in_memory;
};

/// Throws Errc::unsupported for a type that Zarr lacks.
ElementType element_type(hid_t type);

/// Whether it is h5py's enumeration of FALSE and TRUE.
bool is_bool(hid_t type);
Dims array_shape(hid_t array_type);
/// The JSON text of an integer, enumeration or float.
std::string number_text(hid_t type, const std::byte* value);
/// The names and values of an enumeration.
ObjectText enumeration_labels(hid_t type);
/// The bytes of a string of either kind, less its padding, or of a sequence of bytes.
std::string_view string_of(hid_t type, const std::byte* value);

}  // namespace omnizarr::hdf5
