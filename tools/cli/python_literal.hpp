// The Python literals of a .npy header, or of an option's value.
#pragma once

#include <string>
#include <string_view>

namespace omnizarr::cli {

/// Translates dictionaries, lists, tuples, strings, integers, booleans and None to JSON. Anything
/// else is passed through, for the JSON parser to refuse.
std::string python_literal_to_json(std::string_view literal);

/// UTF-8 text as a Python string literal in ASCII.
std::string python_string(std::string_view text);

}  // namespace omnizarr::cli
