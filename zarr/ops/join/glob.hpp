// The patterns that choose the arrays of a hierarchy.
#pragma once

#include <string_view>

namespace omnizarr {

/// Whether all of `path` matches. `*` stands for any characters but "/", `**` for any at all, `?`
/// for one, and `[a-c]` or `[!a-c]` for one of a set. A backslash makes the next character literal.
/// The time is at most proportional to the product of the two lengths.
bool matches_glob(std::string_view pattern, std::string_view path);

}  // namespace omnizarr
