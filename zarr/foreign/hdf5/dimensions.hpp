// Dimension scales, and the conventions by which netCDF-4 builds on them:
// https://docs.unidata.ucar.edu/netcdf-c/current/file_format_specifications.html
#pragma once

#include <map>

#include "omnizarr/options.hpp"
#include "zarr/foreign/hdf5/library.hpp"

namespace omnizarr::hdf5 {

/// netCDF puts this prefix on a variable that has the name of a dimension but is not its
/// coordinate.
inline constexpr std::string_view non_coordinate_prefix = "_nc4_non_coord_";

/// Whether a dataset stands for a netCDF dimension that has no variable.
bool is_bare_dimension(hid_t dataset);
/// Whether an attribute only serves to tie dimensions and variables together.
bool is_bookkeeping(hid_t object, const std::string& attribute);

/// The dimensions of one file. Results are cached.
class Dimensions {
 public:
  /// `file` must outlive this object.
  explicit Dimensions(hid_t file);

  /// Whether the object follows netCDF, which stores a single number as a list of one.
  bool is_netcdf(hid_t object) const;
  /// Returns for each axis the name of its dimension scale, or else its label.
  DimensionNames names_of(hid_t dataset);
  /// In netCDF every variable is as long as the longest one along an unlimited dimension.
  Dims shape_of(hid_t dataset);

 private:
  /// Returns the address of each axis's scale, or 0 for an axis that has none.
  std::vector<hobj_ref_t> scales_of(hid_t dataset);
  hobj_ref_t scale_numbered(hid_t dataset, std::int64_t number);
  std::int64_t length_of(hobj_ref_t scale);
  Handle open(hobj_ref_t address) const;

  hid_t file_;
  bool is_netcdf_;
  std::map<hobj_ref_t, std::string> paths_;
  std::map<hobj_ref_t, std::int64_t> lengths_;
};

}  // namespace omnizarr::hdf5
