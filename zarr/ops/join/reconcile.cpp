#include "zarr/ops/join/reconcile.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <set>
#include <string>

#include "core/text_cast.hpp"

namespace omnizarr {
namespace {

constexpr auto packing_attributes = std::to_array<std::string_view>(
    {"scale_factor", "add_offset", "_Unsigned", "_FillValue", "missing_value"});
constexpr auto valid_range_attributes =
    std::to_array<std::string_view>({"valid_min", "valid_max", "valid_range"});

bool are_same_json(const std::optional<std::string>& a, const std::optional<std::string>& b) {
  return a == b || (a && b && canonical_json(*a) == canonical_json(*b));
}

template <class Test>
bool all_codings(const SourceArrays& parts, const Test& test) {
  return std::ranges::all_of(parts, [&](const auto& part) { return test(part->coding); });
}

bool share_units(const SourceArrays& parts) {
  return all_codings(parts,
                     [&](const Coding& one) { return one.has_same_units(parts[0]->coding); });
}

bool share_packing(const SourceArrays& parts) {
  return all_codings(
      parts, [&](const Coding& one) { return one.packing.reads_alike(parts[0]->coding.packing); });
}

bool share_bounds(const SourceArrays& parts) {
  return all_codings(parts, [&](const Coding& one) {
    return one.packing.has_same_bounds(parts[0]->coding.packing);
  });
}

DataType common_float(const SourceArrays& parts) {
  const bool fit_float32 = all_codings(parts, [](const Coding& one) {
    if (one.packing.is_scaled()) return one.unpacks_as_float32;
    return one.type().size() <= 2 || one.type() == DataType::of<float>();
  });
  return fit_float32 ? DataType::of<float>() : DataType::of<double>();
}

/// Where no type spans those of all the parts, their values must fit int64.
DataType common_integer(const SourceArrays& parts) {
  for (const std::string_view name :
       {"int8", "uint8", "int16", "uint16", "int32", "uint32", "uint64"}) {
    const DataType type = DataType::parse(name);
    const NumberFormat& wide = *number_format(type);
    const auto fits = [&](const Coding& one) {
      const NumberFormat& format = *number_format(one.packing.meant_type);
      return format.lowest() >= wide.lowest() && format.highest() <= wide.highest();
    };
    if (all_codings(parts, fits)) return type;
  }
  return DataType::of<std::int64_t>();
}

/// For text, complex numbers and times: the first type that has the most room.
DataType roomiest_type(const SourceArrays& parts) {
  const auto room = [](const std::shared_ptr<const SourceArray>& part) {
    const DataType& type = part->coding.type();
    return type.is_variable_length() ? std::numeric_limits<std::size_t>::max() : type.size();
  };
  return (*std::ranges::max_element(parts, {}, room))->coding.type();
}

bool is_unicode_type(const DataType& type) {
  return type.kind() == Kind::string || type.kind() == Kind::fixed_string;
}

/// Many writers of v2 state empty text as the fill value unasked, and kerchunk states a space.
bool is_blank_text(std::string_view element) {
  return element.find_first_not_of('\0', element.starts_with(' ') ? 1 : 0) == element.npos;
}

/// The JSON of the texts that mark missing data, other than blank ones.
std::set<std::string> text_marks(const Variable& variable) {
  const DataType type = variable.node.array->data_type();
  std::set<std::string> marks;
  const std::optional<std::string>& mask = variable.labels.mask;
  if (mask && !is_blank_text(*mask)) marks.insert(canonical_json(fill_text(*mask, type, {})));
  const JsonCursor others =
      JsonCursor::parse(variable.labels.attributes.get(missing_attribute).value_or("[]"));
  for (const JsonCursor& other : others.is_list() ? others.items() : std::vector{others}) {
    if (!other.is_string() || !is_blank_text(other.string())) marks.insert(other.text());
  }
  return marks;
}

/// Only the marks of integers and floats are reconciled.
bool have_same_marks(const Variable& a, const Variable& b) {
  const DataType type = a.node.array->data_type();
  const DataType other_type = b.node.array->data_type();
  // In v3, only Unicode text can have a mark that xarray reads.
  const auto can_state_mark = [](const Variable& one) {
    return one.labels.mask || one.node.node->format() != Format::v3 ||
           is_unicode_type(one.node.array->data_type());
  };
  if (holds_text(type) && holds_text(other_type))
    return !can_state_mark(a) || !can_state_mark(b) || text_marks(a) == text_marks(b);
  return is_integer_or_float(type) || type != other_type || !a.labels.mask || !b.labels.mask ||
         a.labels.mask == b.labels.mask;
}

/// In v2 the fill value marks missing text, so it follows the text into a roomier type.
Fill widened_fill(const Fill& fill, const DataType& from, const DataType& to) {
  if (!fill.is_stated() || !fill.is_usable() || !holds_text(from) ||
      is_unicode_type(from) != is_unicode_type(to)) {
    return Fill::unstated(to);
  }
  return Fill::of(to, parse_element(JsonCursor::parse(fill_text(fill.bytes(), from, {})), to));
}

}  // namespace

void require_same_meaning(const Variable& variable, const Variable& model) {
  std::vector<std::string> names{"flag_values", "flag_masks", "flag_meanings", "enum",
                                 "positive",    "leap_year",  "leap_month",    "month_lengths"};
  const DataType type = variable.node.array->data_type();
  if (type.kind() == model.node.array->data_type().kind())
    names.insert(names.end(), {"dtype", "_Encoding"});
  for (const char* name : {"scale_factor", "add_offset"}) {
    // Packing ignores such an attribute, but some reader may not.
    const auto is_odd = [&](const Variable& one) {
      const std::optional<std::string> text = one.labels.attributes.get(name);
      return text && (!is_integer_or_float(type) || text->find_first_of("\",") != text->npos);
    };
    if (is_odd(variable) || is_odd(model)) names.emplace_back(name);
  }
  if (!have_same_marks(variable, model)) {
    fail(Errc::invalid_metadata,
         "the attribute _FillValue or missing_value differs from that of {}",
         model.node.node->location().shown);
  }
  for (const std::string& name : names) {
    const std::optional<std::string> here = variable.labels.attributes.get(name);
    const std::optional<std::string> there = model.labels.attributes.get(name);
    if (are_same_json(here, there)) continue;
    const auto shown = [](const std::optional<std::string>& text) {
      return text ? JsonCursor::parse(*text).shown() : "absent";
    };
    fail(Errc::invalid_metadata, "the attribute {} is {} here, but {} in {}", name, shown(here),
         shown(there), model.node.node->location().shown);
  }
}

void add_differing_attributes(const ObjectText& a, const ObjectText& b,
                              std::set<std::string>& names) {
  for (const ObjectText* side : {&a, &b}) {
    for (const ObjectText::Member& member : side->members()) {
      const std::string& name = member.name;
      const bool is_reconciled = name.starts_with('_') || name == "units" || name == "calendar" ||
                                 name == "coordinates" ||
                                 std::ranges::count(packing_attributes, name) != 0 ||
                                 std::ranges::count(valid_range_attributes, name) != 0;
      if (!is_reconciled && !names.contains(name) && !are_same_json(a.get(name), b.get(name)))
        names.insert(name);
    }
  }
}

bool needs_time_coding(const SourceArrays& parts) {
  return all_codings(parts, [](const Coding& one) { return one.time.has_value(); }) &&
         (!parts[0]->coding.time->is_duration() || !share_units(parts));
}

std::vector<Coding> time_codings(const SourceArrays& parts, const TimeUnits& units) {
  Coding first = parts[0]->coding;
  if (units != first.time)
    return {{Packing::plain(DataType::of<std::int64_t>()), units.text(), first.calendar, units}};
  if (!share_units(parts) || !share_packing(parts) || !share_bounds(parts))
    first.packing = first.packing.without_bounds();
  Coding wide = first;
  const bool is_float = first.type().kind() == Kind::floating || first.packing.is_scaled();
  wide.packing = Packing::plain(is_float ? DataType::of<double>() : DataType::of<std::int64_t>());
  return {first, wide};
}

Coding common_coding(const SourceArrays& parts) {
  Coding coding = parts[0]->coding;
  const Packing first = coding.packing;
  if (share_packing(parts)) {
    if (!share_bounds(parts)) coding.packing = first.without_bounds();
    return coding;
  }
  const bool are_plain_integers = all_codings(parts, [](const Coding& one) {
    return one.type().kind() != Kind::floating && !one.packing.is_scaled() &&
           one.packing.marks.empty();
  });
  coding.packing = Packing::plain(!is_integer_or_float(first.type) ? roomiest_type(parts)
                                  : are_plain_integers             ? common_integer(parts)
                                                                   : common_float(parts));
  if (share_bounds(parts) && all_codings(parts, [](const Coding& one) {
        return !one.packing.is_scaled() && one.packing.meant_type == one.type();
      })) {
    coding.packing.valid_min = first.valid_min;
    coding.packing.valid_max = first.valid_max;
  }
  return coding;
}

Fill follow_coding(ObjectText& attributes, const Coding& from, const Coding& to, const Fill& fill,
                   Format format, const Warn& warn) {
  const bool has_same_numbers = from.has_same_units(to) && from.packing.has_same_scale(to.packing);
  if (!has_same_numbers || !from.packing.has_same_bounds(to.packing)) {
    for (const std::string_view name : valid_range_attributes) {
      if (!attributes.get(name)) continue;
      warn(fmt::format("dropped the attribute {}, which does not hold for every source", name));
      attributes.remove(name);
    }
  }
  if (!from.has_same_units(to)) {
    warn(fmt::format("changed the units to {}, in which the times of all sources are exact",
                     quote_json(to.units)));
    attributes.remove("actual_range");
    // Cell bounds without units go on taking those of their coordinate.
    if (attributes.get("units")) attributes.set("units", quote_json(to.units));
  }
  if (from.packing.reads_alike(to.packing)) return fill;
  const DataType& type = to.type();
  warn(fmt::format("stored the decoded values, as {}, since the sources differ in their {}",
                   type.name(), to.time ? "units or type" : "type, packing or missing values"));
  if (!is_integer_or_float(type)) return widened_fill(fill, from.type(), type);
  for (const std::string_view name : packing_attributes) attributes.remove(name);
  if (type.kind() != Kind::floating) return Fill::unstated(type);
  const std::string not_a_number = parse_element(JsonCursor::parse(R"("NaN")"), type);
  if (format != Format::v2) attributes.set(mask_attribute, mask_text(not_a_number, type).value());
  return Fill::of(type, not_a_number);
}

}  // namespace omnizarr
