// The image that `generate` writes: rows, columns and channels of uint8.
#pragma once

#include <string>

#include "omnizarr/view.hpp"

namespace omnizarr::cli {

using Image = NdArray<std::uint8_t>;

/// Returns a pattern of 512 x 512 x 3, with no symmetry that would hide swapped axes or misplaced
/// chunks.
Image built_in_image();

/// Loads a .npy file of uint8 with three axes, or the red, green and blue samples of a PNG file as
/// they are stored. The file's content decides which kind it is.
Image load_image(const std::string& path);

}  // namespace omnizarr::cli
