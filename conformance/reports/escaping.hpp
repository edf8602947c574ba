// Any bytes as text within markup. Control characters, and bytes that are not UTF-8, become \xNN.
#pragma once

#include <string>
#include <string_view>

namespace omnizarr::conformance {

/// For the content, or a quoted attribute, of an XML or HTML element. Lines are kept.
std::string xml_text(std::string_view text);

/// For use within a line of Markdown, also in a table. Lines are joined by spaces.
std::string markdown_text(std::string_view text);

/// Whether `url` is a web address that is safe as the target of a link in any of these.
bool is_web_address(std::string_view url);

}  // namespace omnizarr::conformance
