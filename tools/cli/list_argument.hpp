// Options whose value is a list.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace omnizarr::cli {

/// Reads `a,b`, `[a, b]`, or a list or tuple as JSON or Python spells it. Spaces around an item are
/// dropped unless they are within its quotes. An empty item is nothing, as are `null` and `None`
/// within brackets. Unbalanced brackets or quotes are Errc::invalid_argument, naming `option`.
std::vector<std::optional<std::string>> parse_list(std::string_view text, std::string_view option);

}  // namespace omnizarr::cli
