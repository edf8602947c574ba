// HDF5's attributes as JSON.
#pragma once

#include "zarr/foreign/hdf5/references.hpp"

namespace omnizarr::hdf5 {

/// How an object reference is spelled in JSON.
enum class ReferenceForm {
  path,
  hdmf_zarr,  ///< {"_REFERENCE": {"source": ".", "path": ...}}
};

/// An attribute, read into memory.
class Attribute {
 public:
  Attribute(hid_t object, const std::string& name);

  hid_t type() const { return type_; }
  std::size_t size() const { return static_cast<std::size_t>(product(shape_)); }
  const std::byte* element(std::size_t position);
  /// Returns the values as nested lists. With `unwrap`, a list of one value becomes that value.
  /// Throws Errc::unsupported for values that JSON cannot hold.
  std::string json_text(bool unwrap, References& references, ReferenceForm form);

 private:
  Handle attribute_;
  Handle type_;
  Handle space_;
  Dims shape_;
  Elements elements_;
};

std::vector<std::string> attribute_names(hid_t object);
bool has_attribute(hid_t object, const char* name);
/// These return the values of an attribute of strings or of integers. The result is empty if the
/// attribute is absent or has another type.
std::vector<std::string> strings_of(hid_t object, const char* name);
std::vector<std::int64_t> integers_of(hid_t object, const char* name);

}  // namespace omnizarr::hdf5
