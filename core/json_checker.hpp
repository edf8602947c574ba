// Checking JSON without building it, some twenty times as fast as parse_json.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string_view>

namespace omnizarr {

struct CheckedJson {
  /// The position after the value.
  std::size_t end = 0;
  /// How many bare NaNs and infinities the value holds, and the spelling of the first.
  std::uint64_t bare_count = 0;
  std::string_view first_bare{};
};

/// Large lists and objects that have been checked, by the address of their text. Here `end` counts
/// from that address.
using CheckedValues = std::map<const char*, CheckedJson>;

/// Checks the value that starts at `at`, within `depth` lists and objects. Returns nothing if
/// parse_json would refuse it, or if the whole nests deeper than max_json_depth. It allocates
/// nothing for the values and does not recurse. If `large` is not null, it receives large lists and
/// objects from the first few levels.
std::optional<CheckedJson> check_json_value(std::string_view text, std::size_t at, int depth,
                                            CheckedValues* large = nullptr);

/// The position of the first byte from `at` on that is not JSON's white space.
std::size_t skip_json_space(std::string_view text, std::size_t at);

}  // namespace omnizarr
