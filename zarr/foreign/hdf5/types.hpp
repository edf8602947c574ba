// Mapping HDF5's data types to Zarr's.
#pragma once

#include "core/data_type.hpp"
#include "core/json_text.hpp"
#include "zarr/foreign/hdf5/library.hpp"

namespace omnizarr::hdf5 {

/// What libhdf5 holds in memory for a value that is presented as text or bytes.
enum class TextSource { string, byte_sequence, object_reference, region_reference };

struct TextPlace {
  TextSource source;
  /// The offset in a record, or in the first item of each subarray on the way.
  std::size_t offset = 0;
};

struct ElementType {
  StoredType stored;
  /// The shape of an HDF5 array type, whose items `stored` describes. It is empty for any other
  /// type.
  Dims shape;
  /// The HDF5 type that matches `stored`. If it differs from the file's type, libhdf5 must convert
  /// the elements.
  Handle in_memory;
  /// A variable-length type has one entry. A record has one for each field of text or references,
  /// in order; `stored` gives such a field as raw bytes, until TextFields has measured it.
  std::vector<TextPlace> texts{};

  bool has_text_fields() const { return !texts.empty() && stored.type.kind() == Kind::structured; }
};

/// Throws Errc::unsupported for a type that Zarr lacks.
ElementType element_type(hid_t type);

/// Throws Errc::unsupported for the references that libhdf5 1.12 added.
TextSource reference_kind(hid_t type);
/// Whether `type` is h5py's enumeration of FALSE and TRUE.
bool is_bool(hid_t type);
Dims array_shape(hid_t array_type);
/// The JSON text of an integer, enumeration or float.
std::string number_text(hid_t type, const std::byte* value);
/// The names and values of an enumeration.
ObjectText enumeration_labels(hid_t type);
/// Returns the bytes of a fixed or variable string without its padding.
std::string_view string_of(hid_t type, const std::byte* value);

}  // namespace omnizarr::hdf5
