// The `ome-*` findings: the attributes of OME-Zarr's groups, and whether the store agrees with
// them.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "zarr/metadata/node.hpp"
#include "zarr/ops/validate/findings.hpp"

namespace omnizarr {

struct OmeGroup;

/// Collects facts during the walk, since a group speaks of nodes that are met after it.
class OmeSurvey {
 public:
  /// `attributes` is the JSON text of the group's attributes.
  void add_group(const NodePtr& group, const std::string& attributes);
  void add_array(const Node& array, const ArrayMetadata& metadata, const std::string& attributes);
  /// Takes over what `other` has collected.
  void merge(OmeSurvey& other);

  /// If OME-Zarr `is_required`, the findings are errors, and the topmost node must follow it.
  void report(Findings& findings, bool is_required) const;

 private:
  class Check;

  /// A node whose metadata and attributes could be read.
  struct Facts {
    Subject subject;
    /// These two are null for an array.
    NodePtr group{};
    std::shared_ptr<const OmeGroup> ome{};
    Shape shape{};
    DataType type{};
    /// Empty if the array states none.
    DimensionNames names{};
  };

  /// By their prefixes in the store.
  std::map<std::string, Facts> nodes_;
};

}  // namespace omnizarr
