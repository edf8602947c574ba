// Codec settings that hold a number per axis.
#pragma once

#include "core/json_cursor.hpp"

namespace omnizarr {

/// Reads integers, none below `least`. Each may be in quotes, and a plain one is a list of one.
Dims parse_axis_setting(const JsonCursor& setting, std::int64_t least);

}  // namespace omnizarr
