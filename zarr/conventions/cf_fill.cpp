#include "zarr/conventions/cf_fill.hpp"

#include <algorithm>
#include <utility>

#include "core/bytes.hpp"
#include "core/error.hpp"
#include "core/text.hpp"
#include "zarr/conventions/packing.hpp"

namespace omnizarr {
namespace {

bool holds_integers(const DataType& type) {
  return type.kind() == Kind::signed_integer || type.kind() == Kind::unsigned_integer;
}
bool holds_unicode(const DataType& type) {
  return type.kind() == Kind::string || type.kind() == Kind::fixed_string;
}
bool holds_byte_text(const DataType& type) {
  return type.kind() == Kind::bytes || type.kind() == Kind::fixed_bytes;
}

std::optional<JsonCursor> parsed_attribute(const ObjectText& attributes, std::string_view name) {
  const std::optional<std::string> text = attributes.get(name);
  return text ? std::optional(JsonCursor::parse(*text)) : std::nullopt;
}

std::vector<JsonCursor> one_or_many(const JsonCursor& value) {
  return value.is_list() ? value.items() : std::vector{value};
}

/// xarray needs the `_FillValue` of an array that has `_Unsigned` as a signed number.
DataType v3_mask_type(const ObjectText& attributes, const DataType& type) {
  return type.kind() == Kind::unsigned_integer ? with_meant_sign(attributes, type) : type;
}

/// Accepts every spelling of a fill value.
std::optional<std::string> spelled_element(const JsonCursor& value, const std::string& literal,
                                           const DataType& type) {
  try {
    const Fill fill = parse_fill(value, type, {.literal = literal});
    return fill.is_stated() ? std::optional(fill.bytes()) : std::nullopt;
  } catch (const Error&) {
    return std::nullopt;  // An attribute may hold anything.
  }
}

/// A float, or the parts of a complex number, each as a double in base64.
std::optional<std::string> base64_element(const JsonCursor& value, const DataType& type) {
  if (type.kind() != Kind::floating && type.kind() != Kind::complex) return std::nullopt;
  const NumberFormat& format = *number_format(type);
  std::string element;
  for (const JsonCursor& part : one_or_many(value)) {
    if (!part.is_string() || !part.string().ends_with('=')) return std::nullopt;
    const auto bytes = decode_base64(part.string());
    if (!bytes || bytes->size() != sizeof(double)) return std::nullopt;
    std::string number(format.size(), '\0');
    if (!format.store(reinterpret_cast<std::byte*>(number.data()),
                      load_le<double>(as_bytes(*bytes).data()))) {
      return std::nullopt;
    }
    element += number;
  }
  return element.size() == type.size() ? std::optional(element) : std::nullopt;
}

std::string base64_double(const std::byte* number, const NumberFormat& format) {
  std::string bytes(sizeof(double), '\0');
  store_le(reinterpret_cast<std::byte*>(bytes.data()), static_cast<double>(format.load(number)));
  return quote_json(encode_base64(bytes));
}

/// netCDF gives the mask of bytes as text. Bytes that are not UTF-8 arrive as Latin-1.
std::optional<std::string> plain_bytes_element(std::string text, const DataType& type) {
  if (type.is_variable_length()) return text;
  if (text.size() > type.size()) {
    const std::u32string codes = to_utf32(text).value_or(U"");
    if (codes.empty() || codes.size() > type.size() || std::ranges::max(codes) > 0xff) {
      return std::nullopt;
    }
    text.clear();
    for (const char32_t code : codes) text.push_back(static_cast<char>(code));
  }
  text.resize(type.size());
  return text;
}

bool is_nan_element(const std::string& element, const DataType& type) {
  return type.kind() == Kind::floating &&
         number_format(type)->load(as_bytes(element).data()).is_nan();
}

/// What one value of `missing_value` does.
enum class MarkKind {
  element,        ///< It marks the elements that equal it.
  nan,            ///< It marks NaN.
  infinity,       ///< It marks an infinity.
  quoted_number,  ///< It is an element in quotes, which readers do not compare as a number.
  idle,           ///< No element can equal it.
};

MarkKind kind_of_mark(const JsonCursor& mark, const ObjectText& attributes, const DataType& type) {
  if (holds_unicode(type) || (holds_byte_text(type) && attributes.get("_Encoding"))) {
    return mark.is_string() ? MarkKind::element : MarkKind::idle;
  }
  // JSON has no bytes, and xarray does not compare text with bytes.
  if (holds_byte_text(type)) return MarkKind::idle;
  if (!holds_integers(type) && type.kind() != Kind::floating) return MarkKind::element;
  const std::string text = mark.text();
  for (const DataType& spelled : {type, with_meant_sign(attributes, type)}) {
    const auto element = mark.is_list() ? std::nullopt : spelled_element(mark, text, spelled);
    if (!element) continue;
    const Number value = number_format(spelled)->load(as_bytes(*element).data());
    if (!value.is_finite()) return value.is_nan() ? MarkKind::nan : MarkKind::infinity;
    return mark.is_number() ? MarkKind::element : MarkKind::quoted_number;
  }
  return MarkKind::idle;
}

class FillTidier {
 public:
  FillTidier(ObjectText& attributes, const MaskedArray& array)
      : attributes_(attributes), array_(array), type_(array.type) {}

  TidiedFill tidy() {
    const auto stated = parsed_attribute(attributes_, mask_attribute);
    if (stated && !attribute_mask_of(attributes_, array_)) {
      attributes_.remove(mask_attribute);
      note_drop(mask_attribute, *stated, "is not a value of " + type_.name());
    }
    result_.mask = mask_of(attributes_, array_);
    if (const auto missing = parsed_attribute(attributes_, missing_attribute)) tidy_marks(*missing);
    return std::move(result_);
  }

 private:
  void note_drop(std::string_view name, const JsonCursor& value, std::string_view reason) {
    result_.changes.push_back(
        fmt::format("dropped the {} {}, which {}", name, value.shown(), reason));
  }

  void tidy_marks(const JsonCursor& missing) {
    const std::vector<JsonCursor> marks = one_or_many(missing);
    std::vector<std::string> kept;
    for (const JsonCursor& mark : marks) {
      if (keeps(mark, marks.size() == 1)) kept.push_back(mark.text());
    }
    if (kept.empty()) {
      attributes_.remove(missing_attribute);
    } else if (kept.size() != marks.size()) {
      attributes_.set(missing_attribute, kept.size() == 1 ? kept.front() : list_text(kept));
    }
  }

  bool keeps(const JsonCursor& mark, bool is_alone) {
    switch (kind_of_mark(mark, attributes_, type_)) {
      case MarkKind::element:
        // v3 spells the mask of text in this way, so the two spellings are made one.
        return !holds_unicode(type_) || !is_alone || array_.format == Format::v2 ||
               !becomes_mask(mark);
      case MarkKind::nan:
        note_drop(missing_attribute, mark, "JSON cannot hold; NaN is missing without it");
        return false;
      case MarkKind::infinity:
        if (becomes_mask(mark)) {
          result_.changes.push_back(fmt::format(
              "left the missing_value {}, which JSON cannot hold, to _FillValue", mark.shown()));
        } else {
          note_drop(missing_attribute, mark, "JSON cannot hold; xarray will no longer mask it");
        }
        return false;
      case MarkKind::quoted_number:
        // It may tell a person something, and xarray fails on it only next to a mask.
        if (!result_.mask) return true;
        break;
      case MarkKind::idle: break;
    }
    note_drop(missing_attribute, mark, "marks no element of " + type_.name());
    return false;
  }

  /// Returns false if the array needs its mask for another value.
  bool becomes_mask(const JsonCursor& mark) {
    const std::optional<std::string> element = spelled_element(mark, mark.text(), type_);
    if (!element) return false;
    if (result_.mask == element) return true;
    if (result_.mask && !is_nan_element(*result_.mask, type_)) return false;
    result_.mask = element;
    attributes_.set(mask_attribute, fill_text(*element, type_, {}));
    return true;
  }

  ObjectText& attributes_;
  const MaskedArray& array_;
  const DataType& type_;
  TidiedFill result_;
};

/// Returns "" if xarray reads the attribute `_FillValue`, which is `value`, as it is meant.
std::string mask_fault(const JsonCursor& value, const ObjectText& attributes,
                       const MaskedArray& array) {
  const DataType& type = array.type;
  if (array.format == Format::v2 && array.fill.is_stated()) return "";  // xarray takes that.
  if (array.format == Format::v3 && !is_core_number(type)) {
    return fmt::format("xarray cannot open a v3 array of {} that has a _FillValue", type.name());
  }
  const std::optional<std::string> mask = attribute_mask_of(attributes, array);
  if (!mask) return fmt::format("{} is not a value of {}", value.shown(), type.name());
  if (array.format == Format::v3 && !has_v3_mask(attributes, type)) {
    return fmt::format("found {}, which xarray cannot decode; in v3 it needs {}", value.shown(),
                       *mask_text(*mask, v3_mask_type(attributes, type)));
  }
  if (array.format == Format::v2 && value.is_string() && !holds_unicode(type) &&
      !is_nan_element(*mask, type)) {
    return fmt::format("xarray takes {} as text and masks nothing; in v2 it needs the fill_value",
                       value.shown());
  }
  return "";
}

}  // namespace

std::optional<std::string> attribute_mask_of(const ObjectText& attributes,
                                             const MaskedArray& array) {
  const std::optional<std::string> text = attributes.get(mask_attribute);
  if (!text) return std::nullopt;
  const JsonCursor value = JsonCursor::parse(*text);
  const DataType& type = array.type;
  if (holds_unicode(type) || holds_byte_text(type)) {
    const std::vector<JsonCursor> items = one_or_many(value);
    if (items.size() != 1 || !items.front().is_string()) return std::nullopt;
    // xarray writes bytes in base64 in v3, though it cannot read them back.
    if (holds_unicode(type) || array.format == Format::v3) {
      if (auto element = spelled_element(items.front(), {}, type)) return element;
    }
    return holds_unicode(type) ? std::nullopt : plain_bytes_element(items.front().string(), type);
  }
  if (auto element = base64_element(value, type)) return element;
  if (auto element = spelled_element(value, *text, type)) return element;
  return spelled_element(value, *text, with_meant_sign(attributes, type));
}

std::optional<std::string> mask_of(const ObjectText& attributes, const MaskedArray& array) {
  if (array.format == Format::v2 && array.fill.is_stated()) return array.fill.bytes();
  return attribute_mask_of(attributes, array);
}

TidiedFill tidy_fill_attributes(ObjectText& attributes, const MaskedArray& array) {
  return FillTidier(attributes, array).tidy();
}

std::optional<std::string> mask_text(const std::string& element, const DataType& type) {
  if (!is_core_number(type)) return std::nullopt;
  const NumberFormat& format = *number_format(type);
  if (!format.is_float()) return fill_text(element, type, {});
  const std::byte* number = as_bytes(element).data();
  if (type.kind() != Kind::complex) return base64_double(number, format);
  return list_text({base64_double(number, format), base64_double(number + format.size(), format)});
}

bool has_v3_mask(const ObjectText& attributes, const DataType& type) {
  const std::optional<std::string> text = attributes.get(mask_attribute);
  if (!text || !is_core_number(type)) return false;
  const JsonCursor value = JsonCursor::parse(*text);
  if (number_format(type)->is_float()) {
    return value.is_list() == (type.kind() == Kind::complex) && base64_element(value, type);
  }
  return (value.is_number() || value.is_bool()) &&
         spelled_element(value, *text, v3_mask_type(attributes, type));
}

bool set_v3_mask(ObjectText& attributes, const std::string& mask, const DataType& type) {
  if (const auto text = mask_text(mask, v3_mask_type(attributes, type))) {
    attributes.set(mask_attribute, *text);
    return true;
  }
  attributes.remove(mask_attribute);
  if (!holds_unicode(type)) return false;
  std::vector<std::string> marks{fill_text(mask, type, {})};
  if (const auto others = parsed_attribute(attributes, missing_attribute)) {
    for (const JsonCursor& other : one_or_many(*others)) {
      if (other.text() != marks.front()) marks.push_back(other.text());
    }
  }
  attributes.set(missing_attribute, marks.size() == 1 ? marks.front() : list_text(marks));
  return true;
}

std::vector<FillFault> fill_faults(const ObjectText& attributes, const MaskedArray& array) {
  std::vector<FillFault> faults;
  if (const auto value = parsed_attribute(attributes, mask_attribute)) {
    std::string message = mask_fault(*value, attributes, array);
    if (!message.empty()) faults.push_back({mask_attribute, std::move(message)});
  }
  const auto missing = parsed_attribute(attributes, missing_attribute);
  if (!missing) return faults;
  for (const JsonCursor& mark : one_or_many(*missing)) {
    const MarkKind kind = kind_of_mark(mark, attributes, array.type);
    // Python reads a bare NaN or infinity as a number.
    if (kind == MarkKind::element || (kind != MarkKind::idle && mark.is_number())) continue;
    faults.push_back(
        {missing_attribute,
         fmt::format("{} {} no element of {}", mark.shown(),
                     mark.is_string() ? "is text, so it marks" : "marks", array.type.name())});
    break;
  }
  return faults;
}

}  // namespace omnizarr
