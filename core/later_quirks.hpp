// The ids of the quirks that follow those of core/quirks.hpp in the table.
#pragma once

#include "core/quirks.hpp"

namespace omnizarr::later_quirks {

inline constexpr QuirkId fill_plain_text{static_cast<int>(QuirkId::stray_file) + 1};
inline constexpr QuirkId object_as_json{static_cast<int>(QuirkId::stray_file) + 2};

}  // namespace omnizarr::later_quirks
