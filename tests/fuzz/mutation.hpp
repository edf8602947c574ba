// Changes that keep enough of an input's structure to get past the first checks of its parser.
#pragma once

#include "tests/fuzz/target.hpp"

namespace omnizarr::fuzz {

/// Applies one of libFuzzer's own mutations, or inserts a piece of `donor`.
void mutate_bytes(std::string& input, std::string_view donor, Random& random);

/// Works like mutate_bytes(), or sets a binary number of any width and byte order to a boundary
/// value.
void mutate_binary(std::string& input, std::string_view donor, Random& random);

/// Works like mutate_bytes(), or replaces, removes or repeats a JSON value, or takes one from
/// `donor`. The text need not be valid JSON.
void mutate_json(std::string& input, std::string_view donor, Random& random);

}  // namespace omnizarr::fuzz
