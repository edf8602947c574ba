// The metadata of a conversion's output, from that of its source.
#pragma once

#include "omnizarr/convert.hpp"
#include "zarr/ops/common/checked_cast.hpp"
#include "zarr/ops/common/survey.hpp"
#include "zarr/ops/common/tree.hpp"
#include "zarr/ops/convert/encoding.hpp"

namespace omnizarr {

struct NodeDesign {
  std::string document;
  /// v2 only: the text of `.zattrs`, or "" for none.
  std::string attributes{};
  /// An array's fill value is not the source's, so what is absent there must be stored.
  bool stores_absent_chunks = false;
  /// A group has consolidated metadata.
  bool consolidated = false;
  /// How an array's elements get their new type, if a plain cast would not do.
  std::optional<CheckedCast> checked_cast{};
};

/// What holds for every node of one conversion.
struct DesignRules {
  const ConvertOptions& options;
  Format format;
  /// The source is a group, so each option applies to the arrays that it suits.
  bool is_hierarchy = false;
  /// The source is a group with named axes in it, as xarray opens.
  bool is_dataset = false;
  /// The output is a join or a subset, so NCZarr's lists of dimensions and members no longer hold.
  bool is_rearranged = false;
  /// The output is OME-Zarr in a single file, whose images are sharded by default.
  bool is_ozx = false;

  /// Throws Errc::invalid_argument for an option that suits no array.
  static DesignRules of(const std::vector<TreeNode>& tree, const ConvertOptions& options);
};

/// Throws Errc::invalid_argument if the options ask to consolidate an array.
void require_consolidatable(const Node& root, const ConvertOptions& options);

NodeDesign design_group(const TreeNode& group, const DesignRules& rules, const Warn& warn);
NodeDesign design_array(const TreeNode& array, const StoredValues& survey, const DesignRules& rules,
                        const Warn& warn);

/// Adds the source's quirks to the report, and a warning for the files that are not part of it.
void report_quirks(const std::vector<TreeNode>& tree, bool strays_are_dropped,
                   ConvertReport& report);

}  // namespace omnizarr
