#include "zarr/metadata/plain_text_fill.hpp"

#include "core/json_text.hpp"
#include "core/text.hpp"

namespace omnizarr {
namespace {

/// Some releases put the value in a list. A character that is a digit is written as a number.
std::optional<std::string> netcdf_text_of(const JsonCursor& stated) {
  const JsonCursor value =
      stated.is_list() && stated.items().size() == 1 ? stated.items()[0] : stated;
  if (value.is_string()) return value.string();
  if (value.is_integer() && value.text().size() == 1) return value.text();
  return std::nullopt;
}

bool has_nczarr_member(const ObjectText& object) {
  for (const ObjectText::Member& member : object.members()) {
    if (member.name.starts_with("_nczarr") || member.name.starts_with("_NCZARR")) return true;
  }
  return false;
}

/// A server that hides what is absent forbids the attributes of an array that has none.
ObjectText attributes_unless_hidden(const Node& array) {
  try {
    QuirkLog ignored(false, false);
    return ObjectText(array.attributes_text(ignored));
  } catch (const Error& error) {
    if (error.detail() != ErrorDetail::access_denied) throw;
    return {};
  }
}

}  // namespace

std::optional<std::string> plain_text_fill(const JsonCursor& document, const Node& array) {
  if (!document.is_object()) return std::nullopt;
  const JsonCursor dtype = document["dtype"];
  if (!dtype.is_string() || dtype.string().find('S') != 1) return std::nullopt;
  const JsonCursor fill = document["fill_value"];
  std::optional<std::string> text = netcdf_text_of(fill);
  // zarr-python 2 writes 0 for the empty value, but not netCDF-C's type of a character.
  if (!text || text->empty() || (fill.is_integer() && !dtype.is(">S1"))) return std::nullopt;
  // No word ends in the padding of Base64.
  const std::optional<std::string> decoded = decode_base64(*text);
  if (decoded && text->ends_with('=') && encode_base64(*decoded) == *text) return std::nullopt;

  const ObjectText attributes = attributes_unless_hidden(array);
  const std::optional<std::string> repeated = attributes.get("_FillValue");
  if (!repeated || netcdf_text_of(JsonCursor::parse(*repeated)) != text) return std::nullopt;
  if (has_nczarr_member(attributes) || has_nczarr_member(ObjectText(document.text()))) return text;
  // In its pure Zarr mode netCDF-C leaves no mark, but never states the default separator. A writer
  // that does may have copied a `_FillValue` in Base64 from a v3 array.
  const bool may_be_base64 = decoded && encode_base64(*decoded) == *text;
  return may_be_base64 && document["dimension_separator"].is(".") ? std::nullopt : text;
}

}  // namespace omnizarr
