// The `cf-*` findings: what xarray needs of a group in order to open it as a data set.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "zarr/conventions/cf_fill.hpp"
#include "zarr/metadata/node.hpp"
#include "zarr/ops/validate/findings.hpp"

namespace omnizarr {

/// Collects facts during the walk. Whether a group is meant for xarray is known only once all of
/// its arrays have been met.
class CfSurvey {
 public:
  /// `attributes` is the JSON text of the node's attributes.
  void add_group(const Node& group, const std::string& attributes);
  void add_array(const Node& array, const ArrayMetadata& metadata, const std::string& attributes);
  /// Takes over what `other` has collected.
  void merge(CfSurvey& other);

  /// If CF `is_required`, every group is checked and the findings are errors. Otherwise they are
  /// warnings, and only for Zarr groups that seem meant for xarray.
  void report(Findings& findings, bool is_required) const;

 private:
  struct Variable {
    Subject subject;
    std::string name;
    Shape shape;
    /// Nothing unless xarray finds a name for every axis.
    std::optional<DimensionNames> dimensions{};
    /// Where the names are, or should be.
    Occurrence names_place{};
    bool has_mask_attribute = false;
    std::vector<Occurrence> fill_faults{};
  };

  /// A group and the arrays directly in it.
  struct DataSet {
    bool declares_cf = false;
    bool holds_levels = false;
    std::vector<Variable> variables{};

    bool seems_meant_for_xarray() const;
    void report_lengths(Findings& findings, Severity severity) const;
  };

  /// By the group's prefix in the store. An array at the root of the store is under its own.
  std::map<std::string, DataSet> data_sets_;
};

}  // namespace omnizarr
