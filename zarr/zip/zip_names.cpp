#include "zarr/zip/zip_names.hpp"

#include <algorithm>

#include "core/bytes.hpp"
#include "core/document_names.hpp"
#include "core/text.hpp"

namespace omnizarr {
namespace {

/// The characters of code page 437 from 128 on. Those below are ASCII.
constexpr std::u32string_view upper_cp437 =
    U"ÇüéâäàåçêëèïîìÄÅÉæÆôöòûùÿÖÜ¢£¥₧ƒ"
    U"áíóúñÑªº¿⌐¬½¼¡«»░▒▓│┤╡╢╖╕╣║╗╝╜╛┐"
    U"└┴┬├─┼╞╟╚╔╩╦╠═╬╧╨╤╥╙╘╒╓╫╪┘┌█▄▌▐▀"
    U"αßΓπΣσµτΦΘΩδ∞φε∩≡±≥≤⌠⌡÷≈°∙·√ⁿ²■\u00A0";
static_assert(upper_cp437.size() == 128);

std::string from_cp437(std::string_view bytes) {
  std::u32string text;
  for (const unsigned char byte : bytes) text += byte < 128 ? byte : upper_cp437[byte - 128];
  return to_utf8(text);
}

}  // namespace

std::string zip_name_of(const ZipHeader& header) {
  const std::string_view bytes = header.unicode_name.empty() ? header.name : header.unicode_name;
  std::string name = is_utf8(bytes) ? std::string(bytes) : from_cp437(bytes);
  std::replace(name.begin(), name.end(), '\0', ' ');
  return name;
}

std::uint32_t zip_name_digest(std::string_view name) {
  if (name.find('\\') == std::string_view::npos) return zip_crc(0, as_bytes(name));
  std::string slashed(name);
  std::replace(slashed.begin(), slashed.end(), '\\', '/');
  return zip_crc(0, as_bytes(slashed));
}

std::optional<std::string> zip_key_of(std::string_view name) {
  std::string key;
  const char separator = name.find('/') == std::string_view::npos ? '\\' : '/';
  for (const std::string_view segment : split(name, separator)) {
    if (segment == "..") return std::nullopt;
    if (!segment.empty() && segment != ".") key.append(key.empty() ? "" : "/").append(segment);
  }
  return key.empty() ? std::nullopt : std::optional(key);
}

bool is_zip_folder(std::string_view name) { return name.ends_with('/') || name.ends_with('\\'); }

bool is_node_document(std::string_view key) {
  const std::string_view name = key.substr(key.rfind('/') + 1);
  return is_node_document_name(name) || name == "attributes.json";
}

bool is_macos_file(std::string_view segment) {
  return segment == ".DS_Store" || segment.starts_with("._");
}

}  // namespace omnizarr
