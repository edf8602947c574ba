// Edits of stored bytes. A negative position counts from the end.
#pragma once

#include <cstddef>
#include <string>

#include "conformance/catalogue/reference_encoder.hpp"

namespace omnizarr::conformance {

Edit flip_bit(std::ptrdiff_t position);
Edit overwrite(std::ptrdiff_t position, std::string bytes);
Edit drop_last(std::size_t count);
Edit append(std::string bytes);
Edit replace_with(std::string bytes);

}  // namespace omnizarr::conformance
