#include "omnizarr/convert.hpp"

#include "zarr/metadata/consolidated.hpp"
#include "zarr/metadata/zarr_node.hpp"
#include "zarr/ops/convert/destination.hpp"
#include "zarr/ops/convert/local_paths.hpp"
#include "zarr/ops/convert/transfer.hpp"
#include "zarr/ops/diff/values.hpp"

namespace omnizarr {
namespace {

using Method = ConvertedArray::Method;

/// Plans every node first, so that what cannot be done is refused before anything is written.
class Conversion {
 public:
  Conversion(const std::string& source, const ConvertOptions& options)
      : source_(source),
        options_(options),
        opening_(options_for_tree(source, options.context)),
        tree_(open_tree(open_node(source, opening_), opening_)),
        rules_(DesignRules::of(tree_, options)) {}

  ConvertReport run(const std::string& path) {
    require_apart(source_, tree_, path);
    if (options_.dry_run && !options_.overwrite) require_free(path);
    for (const TreeNode& node : tree_) plan(node);
    if (!options_.dry_run) {
      Destination destination(path, rules_.format, recipe(), options_);
      try {
        build(destination);
      } catch (const Error& error) {
        if (error.code() == Errc::cancelled || error.code() == Errc::io) destination.keep();
        throw;
      }
    }
    report_quirks(tree_, true, report_);
    return std::move(report_);
  }

 private:
  struct PlannedArray {
    const TreeNode* node;
    TransferPlan plan;
    NodeDesign design;
  };

  Array output_at(const Location& location, const NodeDesign& design) const {
    return Access::array(make_zarr_node(location, rules_.format, true, design.document), opening_,
                         true);
  }

  void plan(const TreeNode& node) {
    const Warn warn = [&](std::string message) {
      report_.warnings.push_back({node.path, std::move(message)});
    };
    if (node.group) return designs_.push_back(design_group(node, rules_, warn));
    const auto source = Access::of(*node.array).state();
    const StoredValues survey =
        survey_array(*source, Access::of(*node.array).job(*source, options_.stop));
    const NodeDesign& design = designs_.emplace_back(design_array(node, survey, rules_, warn));
    const Array output = output_at(node.node->location(), design);
    TransferPlan plan = plan_transfer(*source, survey, *Access::of(output).state(),
                                      design.stores_absent_chunks, options_);
    const Method method = plan.transplant != Transplant::none ? Method::copy
                          : plan.spill                        ? Method::spill
                                                              : Method::recode;
    report_.arrays.push_back({node.path, design.document, method,
                              (plan.spill ? plan.spill_pass : plan.pass).reads_per_chunk});
    arrays_.push_back({&node, std::move(plan), design});
  }

  /// All that decides which bytes mean what in the output's chunks.
  std::string recipe() const {
    std::string text = fmt::format("{}\ncast {}\n", source_version(source_, tree_),
                                   static_cast<int>(options_.cast));
    for (const PlannedArray& array : arrays_)
      text.append(array.node->path).append("\n").append(array.design.document);
    return text;
  }

  double total_bytes() const {
    double bytes = 0;
    for (const PlannedArray& array : arrays_)
      bytes += array.plan.bytes * (1 + (array.plan.spill ? 1 : 0) + (options_.verify ? 1 : 0));
    return bytes;
  }

  void build(Destination& destination) {
    Progress progress(options_.progress, total_bytes());
    for (std::size_t number = 0; number < arrays_.size(); ++number) {
      const auto& [node, plan, design] = arrays_[number];
      const Array output = output_at(destination.location_of(node->path), design);
      const auto state = Access::of(output).state();
      const Transfer transfer{*node->array,
                              state->metadata,
                              plan,
                              design.stores_absent_chunks,
                              destination.folder_of(node->path),
                              destination.spill_folder(number),
                              destination.resumes()};
      with_key(node->node->location().shown,
               [&] { run_transfer(transfer, options_, progress, report_.arrays[number]); });
      if (options_.verify) verify_copy(*node->array, output, options_, progress, plan.bytes);
    }
    // Members come first, so that a group finds them when it is consolidated.
    for (std::size_t number = tree_.size(); number-- > 0;) {
      const Location location = destination.location_of(tree_[number].path);
      put_metadata(location, rules_.format, tree_[number].array.has_value(), designs_[number],
                   options_.durable);
      if (designs_[number].consolidated) consolidate(location, rules_.format, options_.durable);
    }
    progress.finish();
    destination.publish(tree_.front().array.has_value());
  }

  const std::string& source_;
  const ConvertOptions& options_;
  const OpenOptions opening_;
  const std::vector<TreeNode> tree_;
  const DesignRules rules_;
  /// One for each node of the tree.
  std::vector<NodeDesign> designs_;
  std::vector<PlannedArray> arrays_;
  ConvertReport report_;
};

}  // namespace

ConvertReport convert(const std::string& source, const std::string& destination,
                      const ConvertOptions& options) {
  if (destination.empty()) fail(Errc::invalid_argument, "the destination is empty");
  ConvertOptions completed = options;
  if (!completed.format) completed.format = format_of_parent(destination);
  return Conversion(source, completed).run(destination);
}

}  // namespace omnizarr
