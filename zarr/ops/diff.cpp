#include "omnizarr/diff.hpp"

#include <algorithm>
#include <map>

#include "zarr/ops/diff/metadata.hpp"
#include "zarr/ops/diff/values.hpp"

namespace omnizarr {
namespace {

struct ArrayPair {
  std::string path;
  DiffSide a;
  DiffSide b;

  double bytes() const {
    return std::max(a.survey.stored_elements, b.survey.stored_elements) * a.survey.element_bytes;
  }
};

std::vector<TreeNode> open_tree_at(const std::string& path, const Context& context) {
  const OpenOptions options = options_for_tree(path, context);
  return open_tree(open_node(path, options), options);
}

}  // namespace

DiffReport diff(const std::string& a, const std::string& b, const DiffOptions& options) {
  if (!(options.rtol >= 0 && options.atol >= 0)) {
    fail(Errc::invalid_argument, "found the tolerances {} and {}, expected 0 or more", options.rtol,
         options.atol);
  }
  const std::vector<TreeNode> a_tree = open_tree_at(a, options.context);
  const std::vector<TreeNode> b_tree = open_tree_at(b, options.context);
  std::map<std::string, std::pair<const TreeNode*, const TreeNode*>> nodes;
  for (const TreeNode& node : a_tree) nodes[node.path].first = &node;
  for (const TreeNode& node : b_tree) nodes[node.path].second = &node;

  DiffReport report;
  std::vector<ArrayPair> pairs;
  double bytes = 0;
  for (const auto& [path, pair] : nodes) {
    if (!compare_metadata(pair.first, pair.second, options.values_only, report)) continue;
    pairs.push_back(
        {path, {*pair.first->array, options.stop}, {*pair.second->array, options.stop}});
    bytes += pairs.back().bytes();
  }
  report.equal = report.metadata.empty();
  Progress progress(options.progress, bytes);
  for (const ArrayPair& pair : pairs) {
    ValueComparison& values =
        report.arrays.emplace_back(compare_values(pair.a, pair.b, options, progress, pair.bytes()));
    values.path = pair.path;
    report.equal &= values.differing == 0;
  }
  progress.finish();
  collect_quirks(a_tree, report.quirks);
  collect_quirks(b_tree, report.quirks);
  return report;
}

}  // namespace omnizarr
