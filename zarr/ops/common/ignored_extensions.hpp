// The parts of an array's metadata that say `"must_understand": false`, and that omnizarr does not
// understand. A document that is written from the parsed metadata lacks them.
#pragma once

#include <string>
#include <vector>

#include "core/json_cursor.hpp"
#include "omnizarr/context.hpp"

namespace omnizarr {

/// Whether `value` is an object that says `"must_understand": false`.
bool may_be_ignored(const JsonCursor& value);

/// Describes each unknown codec of a v3 array's document, and each such member within a codec, the
/// grid or the key encoding, as in `the unknown codec "x"`. Top-level members are not among them.
std::vector<std::string> ignored_extensions(const std::string& document,
                                            const ContextOptions& context);

}  // namespace omnizarr
