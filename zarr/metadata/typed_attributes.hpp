// JSON has one kind of float. HDF5 and netCDF have two, and CF unpacks values in the type of the
// attributes `scale_factor` and `add_offset`.
#pragma once

#include <string>

namespace omnizarr {

/// A Node also derives from this class if its format stores a type with each attribute.
class TypedAttributes {
 public:
  virtual ~TypedAttributes() = default;

  /// Returns false if the attribute is absent.
  virtual bool is_float32_attribute(const std::string& name) const = 0;
};

}  // namespace omnizarr
