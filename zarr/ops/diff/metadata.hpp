// Comparing what two nodes say of themselves, whatever their formats' ways of saying it.
#pragma once

#include "omnizarr/diff.hpp"
#include "zarr/ops/common/tree.hpp"

namespace omnizarr {

/// Adds to the report's `metadata` and `storage`. Either node may be null. Returns whether they are
/// arrays whose elements can be compared.
bool compare_metadata(const TreeNode* a, const TreeNode* b, bool values_only, DiffReport& report);

}  // namespace omnizarr
