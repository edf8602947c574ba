#include "zarr/ops/validate/cf.hpp"

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <utility>

#include "core/document_names.hpp"
#include "zarr/conventions/cf_dimensions.hpp"
#include "zarr/metadata/documents.hpp"

namespace omnizarr {
namespace {

Occurrence place_of_attribute(const Node& node, std::string_view name) {
  const Location& location = node.location();
  if (node.format() == Format::v2) {
    return {location.show(v2_attributes_name), fmt::format("/{}", name)};
  }
  return {node.format() == Format::v3 ? location.show(v3_document_name) : location.shown,
          fmt::format("/attributes/{}", name)};
}

/// Early NCZarr keeps the paths of the dimensions in `.zarray`, where xarray looks for them last.
std::optional<DimensionNames> early_nczarr_names(const std::string& document, std::size_t rank) {
  const std::optional<std::string> member = ObjectText(document).get("_NCZARR_ARRAY");
  if (!member || !member->starts_with('{')) return std::nullopt;
  const std::string paths = ObjectText(*member).get("dimrefs").value_or("null");
  auto names = names_in_attribute(ObjectText().set(names_attribute, paths), rank);
  if (!names) return names;
  for (std::optional<std::string>& name : *names) name->erase(0, name->rfind('/') + 1);
  return names;
}

std::optional<DimensionNames> names_that_xarray_finds(const Node& array,
                                                      const ArrayMetadata& metadata,
                                                      const ObjectText& attributes) {
  const std::size_t rank = metadata.shape.size();
  if (array.format() == Format::v2) {
    return attributes.get(names_attribute) ? names_in_attribute(attributes, rank)
                                           : early_nczarr_names(array.document(), rank);
  }
  const DimensionNames& names = metadata.dimension_names;
  const bool is_whole =
      names.size() == rank && std::find(names.begin(), names.end(), std::nullopt) == names.end();
  return is_whole ? std::optional(names) : std::nullopt;
}

}  // namespace

void CfSurvey::add_group(const Node& group, const std::string& attributes) {
  const ObjectText members(attributes);
  DataSet& data_set = data_sets_[group.location().prefix];
  data_set.declares_cf = declares_cf(members);
  data_set.holds_levels = holds_resolution_levels(members);
}

void CfSurvey::add_array(const Node& array, const ArrayMetadata& metadata,
                         const std::string& attributes) {
  const ObjectText members(attributes);
  const Location& location = array.location();
  Variable variable{{location.shown, array.format()}, location.name(), to_shape(metadata.shape)};
  variable.dimensions = names_that_xarray_finds(array, metadata, members);
  variable.names_place = place_of_attribute(array, names_attribute);
  if (array.format() != Format::v2) variable.names_place.pointer = "/dimension_names";
  variable.has_mask_attribute = members.get(mask_attribute).has_value();
  for (FillFault& fault :
       fill_faults(members, {metadata.type(), metadata.fill(), array.format()})) {
    variable.fill_faults.push_back(place_of_attribute(array, fault.attribute));
    variable.fill_faults.back().message = std::move(fault.message);
  }
  data_sets_[location.parent().value_or(location).prefix].variables.push_back(std::move(variable));
}

void CfSurvey::merge(CfSurvey& other) {
  data_sets_.merge(other.data_sets_);
  for (auto& [prefix, rest] : other.data_sets_) {
    DataSet& data_set = data_sets_.at(prefix);
    data_set.declares_cf |= rest.declares_cf;
    data_set.holds_levels |= rest.holds_levels;
    std::ranges::move(rest.variables, std::back_inserter(data_set.variables));
  }
  other.data_sets_.clear();
}

bool CfSurvey::DataSet::seems_meant_for_xarray() const {
  if (holds_levels || variables.empty() || !is_zarr(variables.front().subject.format)) return false;
  const auto is_telling = [](const Variable& variable) {
    return variable.dimensions &&
           (variable.has_mask_attribute || *variable.dimensions == DimensionNames{variable.name});
  };
  const auto has_axes = [](const Variable& variable) { return !variable.shape.empty(); };
  const auto lacks_names = [&](const Variable& variable) {
    return has_axes(variable) && !variable.dimensions;
  };
  return declares_cf || std::ranges::any_of(variables, is_telling) ||
         (std::ranges::any_of(variables, has_axes) && std::ranges::none_of(variables, lacks_names));
}

/// Each axis is compared with the dimension's coordinate variable, or else with its first use.
void CfSurvey::DataSet::report_lengths(Findings& findings, Severity severity) const {
  struct Use {
    const Variable* variable;
    std::uint64_t length;
  };
  std::map<std::string, Use> models;
  for (const Variable& variable : variables) {
    if (variable.dimensions != DimensionNames{variable.name}) continue;
    models.try_emplace(variable.name, Use{&variable, variable.shape.front()});
  }
  for (const Variable& variable : variables) {
    for (std::size_t axis = 0; variable.dimensions && axis < variable.shape.size(); ++axis) {
      const std::string& name = *(*variable.dimensions)[axis];
      const std::uint64_t length = variable.shape[axis];
      const Use model = models.try_emplace(name, Use{&variable, length}).first->second;
      if (model.length == length) continue;
      Occurrence place = variable.names_place;
      place.pointer += fmt::format("/{}", axis);
      place.message =
          fmt::format("the dimension {} has the length {} here, but {} in {}", quote_json(name),
                      length, model.length, model.variable->subject.path);
      findings.add(variable.subject, FindingId::cf_dimension_length, std::move(place), severity);
    }
  }
}

void CfSurvey::report(Findings& findings, bool is_required) const {
  const Severity severity = is_required ? Severity::error : Severity::warning;
  for (const auto& [prefix, data_set] : data_sets_) {
    if (!is_required && !data_set.seems_meant_for_xarray()) continue;
    data_set.report_lengths(findings, severity);
    for (const Variable& variable : data_set.variables) {
      for (const Occurrence& fault : variable.fill_faults) {
        findings.add(variable.subject, FindingId::cf_fill_attribute, fault, severity);
      }
      if (variable.dimensions) continue;
      Occurrence place = variable.names_place;
      place.message = variable.shape.empty()
                          ? "xarray needs an empty list of dimension names for a scalar in v2"
                          : "xarray needs a name for every axis";
      findings.add(variable.subject, FindingId::cf_dimension_names, std::move(place), severity);
    }
  }
}

}  // namespace omnizarr
