#include "conformance/reports/escaping.hpp"

#include <algorithm>
#include <cctype>

#include "core/text.hpp"

namespace omnizarr::conformance {
namespace {

std::string printable_lines(std::string_view text, char between) {
  std::string lines;
  for (const std::string_view line : split(text, '\n')) lines += printable(line) + between;
  lines.pop_back();
  // XML cannot hold U+FFFE and U+FFFF.
  for (const std::string_view forbidden : {"\xEF\xBF\xBE", "\xEF\xBF\xBF"}) {
    for (std::size_t at = 0; (at = lines.find(forbidden, at)) != std::string::npos;) {
      lines.replace(at, forbidden.size(), "\xEF\xBF\xBD");
    }
  }
  return lines;
}

bool is_alphanumeric(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0; }

/// Whether Markdown could take the character at `at` for markup, or for part of a bare link.
bool is_markdown_syntax(std::string_view text, std::size_t at) {
  switch (text[at]) {
    case '_':
      return at == 0 || at + 1 == text.size() || !is_alphanumeric(text[at - 1]) ||
             !is_alphanumeric(text[at + 1]);
    case ':': return at + 1 < text.size() && text[at + 1] != ' ';
    case '.': return text.substr(0, at).ends_with("www");
    default: return std::string_view("\\`*[]|#~$@").find(text[at]) != std::string_view::npos;
  }
}

/// Appends `c` as an entity if it is one of `special`, and returns whether it was.
bool append_entity(std::string& out, char c, std::string_view special) {
  if (special.find(c) == std::string_view::npos) return false;
  out += c == '&' ? "&amp;" : c == '<' ? "&lt;" : c == '>' ? "&gt;" : c == '"' ? "&quot;" : "&#39;";
  return true;
}

}  // namespace

std::string xml_text(std::string_view text) {
  std::string out;
  for (const char c : printable_lines(text, '\n')) {
    if (!append_entity(out, c, "&<>\"'")) out += c;
  }
  return out;
}

std::string markdown_text(std::string_view text) {
  const std::string line = printable_lines(text, ' ');
  std::string out;
  for (std::size_t at = 0; at < line.size(); ++at) {
    if (append_entity(out, line[at], "&<>")) continue;
    if (is_markdown_syntax(line, at)) out += '\\';
    out += line[at];
  }
  return out;
}

bool is_web_address(std::string_view url) {
  const auto is_plain = [](char c) {
    return is_alphanumeric(c) || std::string_view("-._~:/?#%=+,").find(c) != std::string_view::npos;
  };
  return (url.starts_with("https://") || url.starts_with("http://")) &&
         std::all_of(url.begin(), url.end(), is_plain);
}

}  // namespace omnizarr::conformance
