// How the stored numbers of an array stand for its values, by the CF conventions and netCDF:
// https://cfconventions.org/cf-conventions/cf-conventions.html#packed-data
#pragma once

#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "core/data_type.hpp"
#include "core/json_text.hpp"

namespace omnizarr {

/// Whether the type is an integer or a float. No other type is packed.
bool is_integer_or_float(const DataType& type);

/// The type that netCDF's `_Unsigned` says the stored integers stand for.
DataType with_meant_sign(const ObjectText& attributes, const DataType& type);

struct Packing {
  DataType type;
  /// The type that the stored bits stand for. `_Unsigned` makes it differ from `type`.
  DataType meant_type;
  double scale_factor = 1;
  double add_offset = 0;
  /// The stored numbers that stand for no data, `_FillValue` first. NaN always does, and is not
  /// listed.
  std::vector<Number> marks{};
  /// Readers other than xarray also mask the stored numbers outside these bounds.
  Number valid_min = -std::numeric_limits<double>::infinity();
  Number valid_max = std::numeric_limits<double>::infinity();

  /// For numbers that stand for themselves.
  static Packing plain(const DataType& type) { return {type, type}; }
  /// `mask` is the element that `_FillValue` gives. An attribute that is not a number is ignored.
  static Packing of(const DataType& type, const ObjectText& attributes,
                    const std::optional<std::string>& mask);

  bool is_scaled() const { return scale_factor != 1 || add_offset != 0; }
  bool is_missing(Number stored) const;
  bool is_valid(Number stored) const { return stored >= valid_min && stored <= valid_max; }
  double unpack(double stored) const { return stored * scale_factor + add_offset; }

  bool has_same_scale(const Packing& other) const {
    return scale_factor == other.scale_factor && add_offset == other.add_offset;
  }
  bool has_same_marks(const Packing& other) const;
  bool has_same_bounds(const Packing& other) const {
    return valid_min == other.valid_min && valid_max == other.valid_max;
  }
  /// Whether xarray reads the same value from the same bits in both.
  bool reads_alike(const Packing& other) const {
    return type == other.type && meant_type == other.meant_type && has_same_scale(other) &&
           has_same_marks(other);
  }
  Packing without_bounds() const { return {type, meant_type, scale_factor, add_offset, marks}; }
};

}  // namespace omnizarr
