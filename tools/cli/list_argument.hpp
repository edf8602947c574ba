// Options whose value is a list.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace omnizarr::cli {

/// Parses `a,b`, `[a, b]`, or a JSON or Python list or tuple. Spaces around an item are dropped
/// unless they are within its quotes. An empty item gives std::nullopt, as do `null` and `None`
/// within brackets. Unbalanced brackets or quotes throw Errc::invalid_argument, naming `option`.
std::vector<std::optional<std::string>> parse_list(std::string_view text, std::string_view option);

}  // namespace omnizarr::cli
