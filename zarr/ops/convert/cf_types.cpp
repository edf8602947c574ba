#include "zarr/ops/convert/cf_types.hpp"

#include <algorithm>
#include <cmath>

#include "core/bytes.hpp"
#include "core/cast.hpp"
#include "core/type_spelling.hpp"

namespace omnizarr {
namespace {

bool is_integer_type(const DataType& type) {
  return type.kind() == Kind::signed_integer || type.kind() == Kind::unsigned_integer;
}

/// One number of an attribute, as an element of some type.
struct TypedNumber {
  DataType type;
  std::string element;

  static TypedNumber of(const JsonCursor& number) {
    if (number.is_integer()) {
      const DataType type =
          number.number() < 0 ? DataType::of<std::int64_t>() : DataType::of<std::uint64_t>();
      return {type, parse_element(number, type)};
    }
    std::string element(sizeof(double), '\0');
    store_le(reinterpret_cast<std::byte*>(element.data()), static_cast<double>(number.number()));
    return {DataType::of<double>(), element};
  }

  std::optional<TypedNumber> as(const DataType& other, Cast cast) const {
    const auto result = cast_element(element, type, other, cast);
    return result ? std::optional(TypedNumber{other, *result}) : std::nullopt;
  }
  double value() const {
    return static_cast<double>(number_format(type)->load(as_bytes(element).data()));
  }
  /// The JSON of the real part. The attributes of booleans are numbers too.
  std::string text() const {
    if (!number_format(type)->is_float()) {
      return type.kind() == Kind::boolean ? fmt::format("{}", value())
                                          : fill_text(element, type, {});
    }
    const double real = value();
    return fill_text({reinterpret_cast<const char*>(&real), sizeof real}, DataType::of<double>(),
                     {});
  }
};

class TypeFollower {
 public:
  TypeFollower(Labels& labels, const DataType& from, const DataType& to, const DesignRules& rules,
               const Warn& warn)
      : labels_(labels), from_(from), to_(to), rules_(rules), warn_(warn), result_{from} {}

  std::optional<CheckedCast> follow() {
    if (to_.kind() == Kind::datetime || to_.kind() == Kind::timedelta) refuse_encoded_times();
    follow_unsigned();
    follow_missing_value();
    follow_fill_value();
    follow_ranges();
    follow_flags();
    follow_not_a_time();
    const bool may_round =
        cast() == Cast::nearest && (number_format(from_)->is_float() || !is_integer_type(to_));
    const bool is_plain = result_.meant_type == from_ && result_.before == result_.after &&
                          (!may_round || result_.after == MissingValues());
    return is_plain ? std::nullopt : std::optional(result_);
  }

 private:
  /// A number of an attribute before and after.
  struct Change {
    double before;
    double after;
  };

  Cast cast() const { return rules_.options.cast; }
  bool has(std::string_view name) const { return labels_.attributes.get(name).has_value(); }
  bool is_packed() const { return has("scale_factor") || has("add_offset"); }
  JsonCursor attribute(std::string_view name) const {
    return JsonCursor::parse(labels_.attributes.get(name).value_or("null"));
  }
  std::string text_attribute(std::string_view name) const {
    const JsonCursor value = attribute(name);
    return value.is_string() ? value.string() : "";
  }

  /// Empty unless the attribute is a number or a list of numbers.
  std::vector<JsonCursor> numbers_in(std::string_view name) const {
    const JsonCursor value = attribute(name);
    std::vector<JsonCursor> items = value.is_list() ? value.items() : std::vector{value};
    if (!std::ranges::all_of(items, &JsonCursor::is_number)) items.clear();
    return items;
  }

  [[noreturn]] void refuse(std::string_view name, std::string_view reason) const {
    fail(Errc::out_of_range,
         "the attribute {} = {} cannot follow the array from {} to {}: {}; choose another type, or "
         "change the attribute first",
         name, attribute(name).shown(), from_.name(), to_.name(), reason);
  }

  /// Where the stored type stands for another, attributes may be spelled in either.
  TypedNumber meant(const JsonCursor& number) const {
    const TypedNumber stated = TypedNumber::of(number);
    const auto stored = stated.as(from_, Cast::exact);
    return stored ? TypedNumber{result_.meant_type, stored->element} : stated;
  }

  std::vector<Change> rewrite_numbers(std::string_view name, Cast cast) {
    const std::vector<JsonCursor> numbers = numbers_in(name);
    if (std::ranges::all_of(numbers, [](const auto& one) { return one.number().is_nan(); })) {
      if (!numbers.empty() && !number_format(to_)->has_nan()) drop(name);
      return {};
    }
    std::vector<Change> changes;
    std::vector<std::string> texts;
    for (const JsonCursor& number : numbers) {
      const TypedNumber before = meant(number);
      const std::optional<TypedNumber> after = before.as(to_, cast);
      if (!after) refuse(name, before.text() + " is not a value of that type");
      changes.push_back({before.value(), after->value()});
      texts.push_back(after->text());
    }
    set(name, attribute(name).is_list() ? list_text(texts) : texts.front());
    return changes;
  }

  void drop(std::string_view name) {
    warn_(fmt::format("dropped the attribute {}, which {} cannot hold", name, to_.name()));
    labels_.attributes.remove(name);
  }

  /// NCZarr records the type of each attribute, and netCDF reads it as that type.
  void set(std::string_view name, const std::string& text) {
    labels_.attributes.set(name, text);
    for (const char* holder : {"_nczarr_attr", "_NCZARR_ATTR"}) {
      const JsonCursor record = attribute(holder);
      if (!record.is_object() || !record["types"].is_object() || !record["types"][name].exists() ||
          !is_core_number(to_)) {
        continue;
      }
      const std::string types =
          ObjectText(record["types"].text()).set(name, v2_type_text(to_)).line();
      labels_.attributes.set(holder, ObjectText(record.text()).set("types", types).line());
    }
  }

  void add_mark(const Change& mark) {
    if (std::isnan(mark.before)) return;
    result_.before.marks.push_back(mark.before);
    result_.after.marks.push_back(mark.after);
  }

  bool has_time_units() const {
    const std::string units = text_attribute("units");
    return units.find("since") != std::string::npos ||
           text_attribute("dtype").starts_with("timedelta64");
  }

  /// xarray takes a time type as it is, and decodes no attribute.
  void refuse_encoded_times() const {
    for (const char* name : {"scale_factor", "add_offset", "missing_value", "_Unsigned"}) {
      if (has(name)) refuse(name, "it does not apply to a time type");
    }
    if (has_time_units()) refuse("units", "the numbers would be counted in other units");
  }

  void follow_unsigned() {
    constexpr std::string_view name = "_Unsigned";
    if (!has(name)) return;
    if (is_integer_type(from_)) {
      const bool is_signed = from_.kind() == Kind::signed_integer;
      const std::string word = text_attribute(name);
      if (word != "true" && word != "false")
        refuse(name, R"(readers differ on any spelling but "true" and "false")");
      if ((word == "true") == is_signed) {
        const std::string type_name = from_.name();
        result_.meant_type = DataType::parse(is_signed ? "u" + type_name : type_name.substr(1));
      }
    }
    labels_.attributes.remove(name);
    if (result_.meant_type == from_) return;
    warn_(fmt::format("converted the elements as {}, as _Unsigned says, and dropped that attribute",
                      result_.meant_type.name()));
  }

  void follow_missing_value() {
    constexpr std::string_view name = "missing_value";
    for (const JsonCursor& number : numbers_in(name)) {
      const TypedNumber stated = TypedNumber::of(number);
      const auto stored = stated.as(from_, Cast::exact);
      // xarray applies _Unsigned to _FillValue alone, and netCDF to missing_value too.
      const bool is_mask = stored && labels_.mask == stored->element;
      if (result_.meant_type != from_ && meant(number).value() != stated.value() && !is_mask)
        refuse(name, "readers differ on whether _Unsigned applies to it");
      if (!stored && number_format(from_)->is_float()) {
        warn_(fmt::format("the missing_value {} is not exactly a value of {}, so it marks nothing",
                          stated.text(), from_.name()));
      }
    }
    for (const Change& mark : rewrite_numbers(name, cast())) add_mark(mark);
  }

  /// Returns the mask in the new type. If that cannot hold it, it cannot hold an element that is
  /// masked either, so the conversion stops at such an element.
  std::optional<TypedNumber> follow_mask(const std::string& element) {
    const TypedNumber before{result_.meant_type, element};
    std::optional<TypedNumber> after = before.as(to_, cast());
    if (after) add_mark({before.value(), after->value()});
    return after;
  }

  void follow_fill_value() {
    if (labels_.mask && labels_.is_for_xarray()) {
      follow_mask(*labels_.mask);
      if (rules_.format == Format::v3) return;  // design_fill writes the attribute.
    }
    if (!labels_.attribute_mask) {
      for (const Change& mark : rewrite_numbers(mask_attribute, cast())) add_mark(mark);
      return;
    }
    const std::optional<TypedNumber> mask = follow_mask(*labels_.attribute_mask);
    if (!mask) return drop(mask_attribute);
    const bool was_base64 =
        attribute(mask_attribute).text() == mask_text(*labels_.attribute_mask, from_) &&
        number_format(from_)->is_float();
    const auto encoded = was_base64 ? mask_text(mask->element, to_) : std::nullopt;
    set(mask_attribute, encoded.value_or(fill_text(mask->element, to_, {})));
  }

  void follow_ranges() {
    if (!is_packed()) rewrite_numbers("actual_range", Cast::nearest);
    for (const std::string_view name : {"valid_min", "valid_max", "valid_range"}) {
      // Some writers give the range of packed integers in unpacked floats.
      if (is_packed() && is_integer_type(from_) &&
          !std::ranges::all_of(numbers_in(name), &JsonCursor::is_integer)) {
        continue;
      }
      const std::vector<Change> bounds = rewrite_numbers(name, Cast::nearest);
      if (bounds.empty()) continue;
      if (name != "valid_max") {
        result_.before.valid_min = bounds.front().before;
        result_.after.valid_min = bounds.front().after;
      }
      if (name != "valid_min") {
        result_.before.valid_max = bounds.back().before;
        result_.after.valid_max = bounds.back().after;
      }
    }
  }

  void follow_flags() {
    if (has("flag_masks") && !is_integer_type(to_))
      refuse("flag_masks", "only integers have bit fields");
    for (const char* name : {"flag_values", "flag_masks"}) rewrite_numbers(name, Cast::exact);
  }

  void follow_not_a_time() {
    if (!has_time_units()) return;
    constexpr auto not_a_time = static_cast<double>(std::numeric_limits<std::int64_t>::min());
    if (from_ == DataType::of<std::int64_t>()) result_.before.marks.push_back(not_a_time);
    if (to_ == DataType::of<std::int64_t>()) result_.after.marks.push_back(not_a_time);
  }

  Labels& labels_;
  const DataType& from_;
  const DataType& to_;
  const DesignRules& rules_;
  const Warn& warn_;
  CheckedCast result_;
};

/// xarray decodes bytes that have `_Encoding`, and fails on strings that have it.
void follow_text_encoding(ObjectText& attributes) {
  const std::optional<std::string> encoding = attributes.get("_Encoding");
  if (!encoding) return;
  for (const char* utf8 : {R"("utf-8")", R"("UTF-8")", R"("utf8")", R"("ascii")"}) {
    if (*encoding != utf8) continue;
    attributes.remove("_Encoding");
    return;
  }
  fail(Errc::out_of_range, "the attribute _Encoding is {}, but strings are UTF-8", *encoding);
}

}  // namespace

std::optional<std::string> cast_element(const std::string& element, const DataType& from,
                                        const DataType& to, Cast cast) {
  if (is_same_in_memory(from, to)) return element;
  std::string result(to.size(), '\0');
  try {
    cast_elements({as_bytes(element).data(), {}, {}}, from,
                  {reinterpret_cast<std::byte*>(result.data()), {}, {}}, to, cast);
  } catch (const Error&) {
    return std::nullopt;
  }
  return result;
}

std::optional<CheckedCast> follow_data_type(Labels& labels, const DataType& from,
                                            const DataType& to, const DesignRules& rules,
                                            const Warn& warn) {
  if (from == to) return std::nullopt;
  if (to.kind() == Kind::string) follow_text_encoding(labels.attributes);
  if (to.is_variable_length()) return std::nullopt;
  return TypeFollower(labels, from, to, rules, warn).follow();
}

}  // namespace omnizarr
