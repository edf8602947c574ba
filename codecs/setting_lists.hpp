// Codec settings that hold a number per axis.
#pragma once

#include "core/json_cursor.hpp"

namespace omnizarr {

/// Reads a list of integers, none below `least`. Each may be in quotes, and a single integer counts
/// as a list of one.
Dims parse_axis_setting(const JsonCursor& setting, std::int64_t least);

}  // namespace omnizarr
