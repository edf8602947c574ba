// The part of an array that a request of the driver protocol (docs/drivers.md) is about.
#pragma once

#include "core/json_cursor.hpp"
#include "omnizarr/selection.hpp"

namespace omnizarr::conformance {

/// Parses the request's `selection`, `indices` or `points`, which may have at most 32 axes. Throws
/// an Error if that member is malformed, or if the request has more than one of the three.
Selection requested_selection(const JsonCursor& request);

}  // namespace omnizarr::conformance
