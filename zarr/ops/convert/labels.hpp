// An array's attributes, with xarray's conventions taken out of the spelling of any one format. The
// names of the axes are in cf_dimensions.hpp, and the marks of missing data in cf_fill.hpp.
#pragma once

#include "zarr/conventions/cf_dimensions.hpp"
#include "zarr/conventions/cf_fill.hpp"
#include "zarr/ops/common/tree.hpp"

namespace omnizarr {

/// What an array says of itself, in terms that no format is special in.
struct Labels {
  /// Without the one that `names` came from. If xarray can open the array, the fill attributes have
  /// been tidied.
  ObjectText attributes;
  /// A scalar may have an empty list.
  std::optional<DimensionNames> names;
  /// The element that the attribute `_FillValue` gives, however that is spelled.
  std::optional<std::string> attribute_mask;
  /// The element that xarray takes as missing.
  std::optional<std::string> mask;
  /// What tidying has dropped or changed, as warnings.
  std::vector<std::string> fill_changes{};
  /// The names are those of an OME-Zarr image's axes, and are not there for xarray.
  bool are_names_of_image = false;

  bool names_every_axis() const;
  /// Whether xarray can open the array, so that its conventions must be kept.
  bool is_for_xarray() const { return names_every_axis() && !are_names_of_image; }
};

Labels read_labels(const TreeNode& array);

/// `json` with each bare NaN and infinity in quotes.
std::string quote_non_finite(std::string_view json);

/// The same text for values that are equal: members are sorted, and integers of any size kept.
std::string canonical_json(std::string_view json);

}  // namespace omnizarr
