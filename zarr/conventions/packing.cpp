#include "zarr/conventions/packing.hpp"

#include <algorithm>
#include <array>

#include "core/bytes.hpp"
#include "core/json_cursor.hpp"

namespace omnizarr {
namespace {

/// Empty unless the attribute is a number or a list of numbers.
std::vector<Number> packing_numbers(const ObjectText& attributes, std::string_view name) {
  const std::optional<std::string> text = attributes.get(name);
  if (!text) return {};
  const JsonCursor value = JsonCursor::parse(*text);
  std::vector<Number> numbers;
  for (const JsonCursor& item : value.is_list() ? value.items() : std::vector{value}) {
    if (!item.is_number()) return {};
    if (!item.number().is_nan()) numbers.push_back(item.number());
  }
  return numbers;
}

/// The element that an attribute's number names. It may be spelled in either of the two types.
Number as_stored_number(Number stated, const Packing& packing) {
  const NumberFormat& format = *number_format(packing.type);
  std::array<std::byte, sizeof(double)> element{};
  const bool fits = format.store(element.data(), stated) &&
                    (format.is_float() || format.load(element.data()) == stated);
  return fits ? number_format(packing.meant_type)->load(element.data()) : stated;
}

void read_valid_bounds(const ObjectText& attributes, Packing& packing) {
  for (const std::string_view name : {"valid_min", "valid_max", "valid_range"}) {
    const std::vector<Number> bounds = packing_numbers(attributes, name);
    // Some writers give the range of packed integers in unpacked floats, which masks nothing.
    const bool is_unpacked = packing.is_scaled() && packing.type.kind() != Kind::floating &&
                             !std::ranges::all_of(bounds, &Number::is_integer);
    if (bounds.empty() || is_unpacked) continue;
    if (name != "valid_max") packing.valid_min = as_stored_number(bounds.front(), packing);
    if (name != "valid_min") packing.valid_max = as_stored_number(bounds.back(), packing);
  }
}

}  // namespace

bool is_integer_or_float(const DataType& type) {
  return type.kind() == Kind::signed_integer || type.kind() == Kind::unsigned_integer ||
         type.kind() == Kind::floating;
}

DataType with_meant_sign(const ObjectText& attributes, const DataType& type) {
  const bool is_signed = type.kind() == Kind::signed_integer;
  if (!(is_signed || type.kind() == Kind::unsigned_integer) || !is_core_number(type)) return type;
  if (attributes.get("_Unsigned") != (is_signed ? R"("true")" : R"("false")")) return type;
  return DataType::parse(is_signed ? "u" + type.name() : type.name().substr(1));
}

Packing Packing::of(const DataType& type, const ObjectText& attributes,
                    const std::optional<std::string>& mask) {
  if (!is_integer_or_float(type)) return plain(type);
  Packing packing{type, with_meant_sign(attributes, type)};
  if (const auto scale = packing_numbers(attributes, "scale_factor"); scale.size() == 1)
    packing.scale_factor = static_cast<double>(scale[0]);
  if (const auto offset = packing_numbers(attributes, "add_offset"); offset.size() == 1)
    packing.add_offset = static_cast<double>(offset[0]);
  const auto add_mark = [&](Number mark) {
    if (!packing.is_missing(mark)) packing.marks.push_back(mark);
  };
  if (mask) add_mark(number_format(packing.meant_type)->load(as_bytes(*mask).data()));
  for (const Number mark : packing_numbers(attributes, "missing_value")) {
    // Readers compare it unrounded, so the double 1e20 marks no float32.
    const Number stored = as_stored_number(mark, packing);
    if (type.kind() != Kind::floating || stored == mark) add_mark(stored);
  }
  read_valid_bounds(attributes, packing);
  return packing;
}

bool Packing::is_missing(Number stored) const {
  return stored.is_nan() || std::find(marks.begin(), marks.end(), stored) != marks.end();
}

bool Packing::has_same_marks(const Packing& other) const {
  return std::is_permutation(marks.begin(), marks.end(), other.marks.begin(), other.marks.end());
}

}  // namespace omnizarr
