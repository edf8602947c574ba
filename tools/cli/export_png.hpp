// A plane of an array as a picture.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "core/os/file.hpp"
#include "omnizarr/summary.hpp"

namespace omnizarr::cli {

/// The values that become black and white.
struct GreyRange {
  ExactNumber black;
  ExactNumber white;

  /// Takes "LOW,HIGH". Throws Errc::invalid_argument unless those are different finite numbers.
  static GreyRange parse(std::string_view text);
};

/// Writes a PNG file with 8-bit samples, in which missing values are transparent. The range is by
/// default that of the valid values. Returns a description of the picture and its range.
std::string export_png(const Array& array, const Selection& selection,
                       const std::optional<GreyRange>& given, const File& file);

}  // namespace omnizarr::cli
