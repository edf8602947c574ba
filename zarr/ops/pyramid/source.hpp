// What a pyramid is made from: an array, and what is known of its axes and its pixels.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "core/json_text.hpp"
#include "omnizarr/pyramid.hpp"

namespace omnizarr {

/// The members are in the order of the pyramid's axes, except for `array`.
struct PyramidSource {
  Array array;
  /// For each axis of the pyramid, that of the array.
  std::vector<std::size_t> order{};
  /// The name, the axes, and one level with the scale and translation of the array.
  OmeImageInfo image{};
  bool is_label_image = false;
  /// The attributes of a source that is an image, as without_ome_version() gives them.
  ObjectText attributes{};

  /// Combines what `node` states with the options, and adds to `warnings`.
  static PyramidSource of(const ArrayOrGroup& node, const PyramidOptions& options,
                          std::vector<std::string>& warnings);

  /// Puts a list that the user has given for the array's axes in the pyramid's order. Throws
  /// Errc::invalid_argument, naming `what`, unless it has an entry of at least 1 for each axis.
  Shape ordered(const Shape& lengths, std::string_view what) const;
  /// Works like ordered() for PyramidOptions::factors, which may be empty.
  Shape factors_from(const Shape& given) const;
  std::vector<bool> is_space() const;
};

}  // namespace omnizarr
