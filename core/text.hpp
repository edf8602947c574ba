// Text encodings, and text that is safe to show.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace omnizarr {

std::string encode_base64(std::string_view bytes);
/// Returns std::nullopt if `text` is not in the standard alphabet. The padding may be left out.
std::optional<std::string> decode_base64(std::string_view text);

bool is_utf8(std::string_view text);
/// Returns std::nullopt if `text` is not UTF-8.
std::optional<std::u32string> to_utf32(std::string_view text);
/// A code that is not a Unicode scalar value becomes U+FFFD.
std::string to_utf8(std::u32string_view text);

/// `text` as one line that is safe for a terminal. Control characters and bytes that are not UTF-8
/// become \xNN; those of Unicode that reorder text or break lines become \uNNNN.
std::string printable(std::string_view text);
/// Works like printable for a whole report or JSON document, and keeps its meaning: line feeds and
/// tabs stay, carriage returns are dropped, and every escape is \uNNNN.
std::string printable_document(std::string_view text);

/// Describes unexpected bytes for a message, as "no bytes", "an HTML page" or "a Git LFS pointer".
/// Returns std::nullopt for anything else.
std::optional<std::string_view> recognize_content(std::string_view bytes);

/// Whether `text` ends with the lower-case ASCII `ending`, in any mixture of cases.
bool ends_with_any_case(std::string_view text, std::string_view ending);

std::string_view trim(std::string_view text);
/// Empty pieces are kept, so "" gives one.
std::vector<std::string_view> split(std::string_view text, char separator);

/// Returns std::nullopt unless all of `text` is a decimal integer that fits.
std::optional<std::int64_t> parse_integer(std::string_view text);

}  // namespace omnizarr
