// Changes that keep enough of an input's structure to get past the first checks of its parser.
#pragma once

#include "tests/fuzz/target.hpp"

namespace omnizarr::fuzz {

/// libFuzzer's own changes, or a piece of `donor` put in.
void mutate_bytes(std::string& input, std::string_view donor, Random& random);

/// The same, or a binary number of any width and byte order set to the edge of a range.
void mutate_binary(std::string& input, std::string_view donor, Random& random);

/// The same, or a JSON value replaced, removed, repeated or taken from `donor`. The text need not
/// be valid.
void mutate_json(std::string& input, std::string_view donor, Random& random);

}  // namespace omnizarr::fuzz
