// Reading fill values: https://zarr-specs.readthedocs.io/en/latest/v3/data-types/ and the v2 spec's
// "Fill value encoding". A value of the right sort that the type cannot hold is thrown as
// Errc::out_of_range, which parse_fill turns into an unusable Fill.
#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstring>
#include <limits>

#include "core/error.hpp"
#include "core/fill.hpp"
#include "core/text.hpp"

namespace omnizarr {
namespace {

std::optional<double> special_float(const JsonCursor& value) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  if (value.is("NaN")) return std::numeric_limits<double>::quiet_NaN();
  if (value.is("Infinity")) return infinity;
  if (value.is("-Infinity")) return -infinity;
  return std::nullopt;
}

/// The exact magnitude of number text such as "-12.50e1", if that is a whole number below 2^64.
std::optional<std::uint64_t> whole_magnitude(std::string_view literal) {
  const bool negative = literal.starts_with('-');
  const std::size_t mark = std::min(literal.find_first_of("eE"), literal.size());
  std::string digits(literal.substr(negative ? 1 : 0, mark - (negative ? 1 : 0)));
  std::string_view power = literal.substr(std::min(mark + 1, literal.size()));
  if (power.starts_with('+')) power.remove_prefix(1);
  std::int64_t zeros = std::clamp<std::int64_t>(parse_integer(power).value_or(0), -9999, 9999);
  if (const std::size_t point = digits.find('.'); point != std::string::npos) {
    digits.erase(point, 1);
    zeros -= static_cast<std::int64_t>(digits.size() - point);
  }
  for (; zeros < 0 && digits.ends_with('0'); ++zeros) digits.pop_back();
  if (zeros < 0) return std::nullopt;
  digits.append(static_cast<std::size_t>(zeros), '0');
  std::uint64_t magnitude = 0;
  if (std::from_chars(digits.data(), digits.data() + digits.size(), magnitude).ec != std::errc{}) {
    return std::nullopt;
  }
  return magnitude;
}

bool is_number_text(std::string_view text) {
  try {
    return JsonCursor::parse(text).is_number();
  } catch (const Error&) {
    return false;
  }
}

class ElementParser {
 public:
  ElementParser(const DataType& type, const FillSyntax& syntax) : type_(type), syntax_(syntax) {}

  std::string parse(const JsonCursor& value) const {
    if (is_wrapped(value)) {
      value.tolerate(QuirkId::fill_in_list, value.shown() + " is a list");
      const std::string_view literal = syntax_.literal;
      FillSyntax inner = syntax_;
      inner.literal = literal.size() < 2 ? "" : trim(literal.substr(1, literal.size() - 2));
      return ElementParser(type_, inner).parse(value.items()[0]);
    }
    if (type_.kind() == Kind::complex) return complex(value);
    if (number_format(type_) != nullptr) return real(value, syntax_.literal);
    if (value.is_number()) {
      if (value.number() != 0) does_not_fit(value);
      value.tolerate(QuirkId::fill_zero_for_text, "0 is not a value of " + type_.name());
      return Fill::unstated(type_).bytes();
    }
    if (type_.kind() == Kind::string) return value.string();
    if (type_.kind() == Kind::fixed_string) return utf32(value);
    if (type_.kind() == Kind::structured && !value.is_string()) return fields(value);
    return binary(value);
  }

 private:
  bool takes_byte_list() const {
    return !syntax_.v2 && (type_.kind() == Kind::raw || type_.kind() == Kind::bytes);
  }

  bool is_wrapped(const JsonCursor& value) const {
    if (!value.is_list() || value.items().size() != 1) return false;
    if (type_.kind() == Kind::complex) return value.items()[0].is_list();
    return !takes_byte_list() || !value.items()[0].is_number();
  }

  [[noreturn]] void does_not_fit(const JsonCursor& value, std::string_view literal = {}) const {
    const NumberFormat* format = number_format(type_);
    const bool is_integer = format != nullptr && !format->is_float();
    value.refuse(fmt::format("{} does not fit {}{}",
                             literal.empty() ? value.shown() : literal.substr(0, 80), type_.name(),
                             is_integer ? fmt::format(" ({} to {})", format->lowest().text(),
                                                      format->highest().text())
                                        : ""),
                 Errc::out_of_range);
  }

  std::string stored(const JsonCursor& value, Number number, std::string_view literal) const {
    const NumberFormat& format = *number_format(type_);
    std::string bytes(format.size(), '\0');
    if (!format.store(reinterpret_cast<std::byte*>(bytes.data()), number)) {
      does_not_fit(value, literal);
    }
    return bytes;
  }

  std::string real(const JsonCursor& value, std::string_view literal) const {
    const NumberFormat& format = *number_format(type_);
    if (const auto special = special_float(value)) return stored(value, *special, {});
    if (value.is_string()) return from_string(value);
    if (type_.kind() == Kind::boolean) {
      if (!value.is_number()) return stored(value, value.boolean() ? 1 : 0, {});
      if (value.number() != 0 && value.number() != 1) does_not_fit(value);
      value.tolerate(QuirkId::fill_int_for_bool, value.shown() + " is not true or false");
      return stored(value, value.number(), {});
    }
    if (format.is_float()) return stored(value, literal == "-0" ? -0.0 : value.number(), literal);
    if (value.is_integer()) return stored(value, value.number(), literal);
    std::string bytes = stored(value, whole_number(value, literal), literal);
    value.tolerate(QuirkId::fill_float_for_int, value.shown() + " is not an integer");
    return bytes;
  }

  /// Beyond 2^53, the text and its double may be different integers. Text without an exponent is
  /// taken digit for digit. Text with an exponent is a printed double, and is accepted only if both
  /// readings agree.
  Number whole_number(const JsonCursor& value, std::string_view literal) const {
    const auto as_double = static_cast<double>(value.number());
    if (as_double != std::trunc(as_double)) does_not_fit(value, literal);
    const std::optional<std::uint64_t> magnitude = whole_magnitude(literal);
    if (std::fabs(as_double) < 0x1p53) {
      // The text may have a fraction that is too small for its double.
      if (magnitude || literal.empty() || as_double == 0) return as_double;
      does_not_fit(value, literal);
    }
    if (!magnitude) does_not_fit(value, literal);
    const bool has_exponent = literal.find_first_of("eE") != std::string_view::npos;
    if (as_double < 0 && *magnitude > std::uint64_t{1} << 63) {
      // The lowest int64 is printed as -9.223372036854776e18, which lies just below it.
      if (has_exponent) return as_double;
      does_not_fit(value, literal);
    }
    const Number as_text =
        as_double < 0 ? Number(static_cast<std::int64_t>(0 - *magnitude)) : *magnitude;
    if (has_exponent && as_text != as_double) does_not_fit(value, literal);
    return as_text;
  }

  std::string from_string(const JsonCursor& value) const {
    const NumberFormat& format = *number_format(type_);
    const std::string& text = value.string();
    if (text == "NaT" && is_time(type_)) {
      return stored(value, format.lowest(), {});
    }
    if (format.is_float() && text.starts_with("0x")) return from_hex(value);
    if (!is_number_text(text)) value.expected("a value of " + type_.name());
    value.tolerate(QuirkId::fill_quoted_number, value.shown() + " is a number in quotes");
    return real(value.replaced_by(text), trim(text));
  }

  std::string from_hex(const JsonCursor& value) const {
    const std::size_t size = number_format(type_)->size();
    const std::string& text = value.string();
    const char* const end = text.data() + text.size();
    std::uint64_t bits = 0;
    if (text.size() != 2 + 2 * size || std::from_chars(text.data() + 2, end, bits, 16).ptr != end) {
      value.expected(fmt::format("{} hex digits", 2 * size));
    }
    if (syntax_.v2) value.tolerate(QuirkId::fill_other_spelling, "v2 has no fill values in hex");
    return {reinterpret_cast<const char*>(&bits), size};
  }

  std::string complex(const JsonCursor& value) const {
    if (value.is_object()) {
      value.tolerate(QuirkId::julia_complex, value.shown() + " is Julia's spelling");
      return real(value["re"], {}) + real(value["im"], {});
    }
    if (value.is_number() || value.is_string()) {
      std::string bytes = real(value, syntax_.literal);
      value.tolerate(QuirkId::fill_real_for_complex, value.shown() + " is not a pair");
      return bytes + std::string(bytes.size(), '\0');
    }
    if (!value.is_list() || value.items().size() != 2) value.expected("[real, imaginary]");
    const std::string_view literal = syntax_.literal;
    std::vector<std::string_view> literals;
    if (literal.size() > 2) literals = split(literal.substr(1, literal.size() - 2), ',');
    literals.resize(2);
    return real(value.items()[0], trim(literals[0])) + real(value.items()[1], trim(literals[1]));
  }

  std::string padded(const JsonCursor& value, std::string bytes) const {
    if (bytes.size() > type_.size()) does_not_fit(value);
    bytes.resize(type_.size());
    return bytes;
  }

  std::string utf32(const JsonCursor& value) const {
    const std::u32string codes = to_utf32(value.string()).value_or(U"");
    return padded(value, {reinterpret_cast<const char*>(codes.data()), 4 * codes.size()});
  }

  std::string fields(const JsonCursor& value) const {
    if (!value.is_object() || value.names().size() != type_.fields().size()) {
      value.expected("an object with a member for each field");
    }
    if (syntax_.v2) value.tolerate(QuirkId::fill_other_spelling, "v2 spells a record in base64");
    std::string bytes;
    for (const DataType::Field& field : type_.fields()) {
      if (!field.shape.empty()) value.expected("base64");
      bytes += ElementParser(field.type, {}).parse(value[field.name]);
    }
    return bytes;
  }

  std::string binary(const JsonCursor& value) const {
    std::string bytes;
    if (value.is_list() && takes_byte_list()) {
      for (const JsonCursor& item : value.items()) bytes += static_cast<char>(item.integer(0, 255));
    } else if (auto decoded = decode_base64(value.string())) {
      bytes = std::move(*decoded);
    } else {
      value.expected("base64");
    }
    if (type_.kind() == Kind::bytes) return bytes;
    if (type_.kind() == Kind::fixed_bytes) return padded(value, std::move(bytes));
    if (bytes.size() != type_.size()) does_not_fit(value);
    syntax_.order.apply(reinterpret_cast<std::byte*>(bytes.data()), 1, bytes.size());
    return bytes;
  }

  const DataType& type_;
  const FillSyntax& syntax_;
};

}  // namespace

Fill parse_fill(const JsonCursor& value, const DataType& type, const FillSyntax& syntax) {
  if (!value.exists() || value.is_null()) {
    if (!value.exists() || !syntax.v2) {
      value.tolerate(QuirkId::fill_missing, "found " + value.shown() + ", expected a fill value");
    }
    return Fill::unstated(type);
  }
  try {
    return Fill::of(type, ElementParser(type, syntax).parse(value));
  } catch (const Error& error) {
    if (error.code() != Errc::out_of_range) throw;
    value.tolerate(QuirkId::fill_out_of_range, error.cause());
    return Fill::unusable(value.error(error.cause()));
  }
}

std::string parse_element(const JsonCursor& value, const DataType& type) {
  try {
    // The cast_value spec writes infinity with a sign.
    const bool is_float = type.kind() == Kind::floating || type.kind() == Kind::complex;
    return ElementParser(type, {}).parse(
        is_float && value.is("+Infinity") ? value.replaced_by(R"("Infinity")") : value);
  } catch (const Error& error) {
    if (error.code() != Errc::out_of_range) throw;
    value.refuse(error.cause());
  }
}

}  // namespace omnizarr
