#include "omnizarr/diff.hpp"

#include <algorithm>
#include <iterator>
#include <map>

#include "core/stop.hpp"
#include "zarr/ops/common/digest.hpp"
#include "zarr/ops/common/packet.hpp"
#include "zarr/ops/diff/elements.hpp"
#include "zarr/ops/diff/files.hpp"
#include "zarr/ops/diff/metadata.hpp"
#include "zarr/ops/diff/values.hpp"
#include "zarr/ops/with_crew.hpp"

namespace omnizarr {

void packet_fields(auto& packet, ElementDifference& element) {
  packet(element.index, element.a, element.b);
}

void packet_fields(auto& packet, ValueComparison& values) {
  packet(values.elements, values.differing, values.first, values.largest_error);
}

void packet_fields(auto& packet, MetadataDifference& difference) {
  packet(difference.path, difference.member, difference.a, difference.b);
}

namespace {

/// Each process of the crew compares all the metadata, and its share of the elements.
class TreeComparison {
 public:
  /// Each root is a path or a handle.
  template <class Root>
  TreeComparison(const Root& a, const Root& b, const DiffOptions& options)
      : options_(options), a_(open_tree(a, options.context)), b_(open_tree(b, options.context)) {
    // The comparison runs on the threads of the Context that the first root was opened with.
    options_.context = a_.front().handle().options.context;
    std::map<std::string, std::pair<const TreeNode*, const TreeNode*>> nodes;
    for (const TreeNode& node : a_) nodes[node.path].first = &node;
    for (const TreeNode& node : b_) nodes[node.path].second = &node;
    for (const auto& [path, pair] : nodes) compare_nodes(path, pair.first, pair.second);
    files_.emplace(a_, b_, options_, report_.metadata);
    add_warnings(a_);
    add_warnings(b_);
  }

  std::string fingerprint() const {
    auto sum = static_cast<std::uint64_t>(files_->bytes());
    for (const ArrayPair& pair : pairs_)
      sum = digest_of(pair.path, sum + pair.a.survey.digest + 3 * pair.b.survey.digest);
    return std::to_string(sum);
  }

  DiffReport run(Crew& crew) {
    double weight = 0;
    for (const ArrayPair& pair : pairs_) weight += terrain_of(pair.a, pair.b).weight();
    Progress progress(crew.pool(options_.progress), weight + files_->bytes());
    const std::vector<std::string> results = crew.gather([&] {
      for (const ArrayPair& pair : pairs_) {
        const Division division(terrain_of(pair.a, pair.b), weight, crew.size());
        report_.arrays.push_back(compare_share(crew, pair.a, pair.b, division, options_, progress));
        report_.arrays.back().path = pair.path;
      }
      differing_files_ = files_->compare(crew, progress);
      collect_quirks(a_, report_.quirks);
      collect_quirks(b_, report_.quirks);
      return crew.leads() ? "" : packet_of(report_.arrays, report_.quirks, differing_files_);
    });
    for (std::size_t rank = 1; rank < results.size(); ++rank) add_results(results[rank]);
    std::ranges::sort(differing_files_, {}, &MetadataDifference::path);
    std::ranges::move(differing_files_, std::back_inserter(report_.metadata));
    if (crew.leads()) progress.finish();
    report_.equal = report_.metadata.empty() &&
                    std::ranges::all_of(report_.arrays, [](const ValueComparison& values) {
                      return values.differing == 0;
                    });
    return std::move(report_);
  }

 private:
  struct ArrayPair {
    std::string path;
    DiffSide a;
    DiffSide b;
  };

  void compare_nodes(const std::string& path, const TreeNode* a, const TreeNode* b) {
    if (a != nullptr && b != nullptr && a->group && b->group) {
      // Otherwise a member that only an unlisted group has would go unnoticed.
      require_known_members(*a);
      require_known_members(*b);
    }
    if (compare_metadata(a, b, options_.values_only, report_))
      pairs_.push_back({path, side_of(*a->array), side_of(*b->array)});
  }

  void add_warnings(const Tree& tree) {
    for (const TreeNode& node : tree) {
      for (const std::string& warning : node.warnings)
        report_.warnings.push_back(node.node->location().shown + ": " + warning);
    }
  }

  DiffSide side_of(const Array& array) const {
    return {array, options_.stop, survey_with_sizes(array, options_.stop, options_.memory_bytes)};
  }

  void add_results(const std::string& packet) {
    std::vector<ValueComparison> arrays;
    std::vector<Quirk> quirks;
    std::vector<MetadataDifference> files;
    (PacketReader(packet))(arrays, quirks, files);
    std::ranges::move(files, std::back_inserter(differing_files_));
    for (std::size_t number = 0; number < report_.arrays.size(); ++number)
      merge_comparison(std::move(arrays.at(number)), report_.arrays[number], options_.max_listed);
    for (Quirk& quirk : quirks) add_quirk(std::move(quirk), report_.quirks);
  }

  DiffOptions options_;
  const Tree a_;
  const Tree b_;
  std::vector<ArrayPair> pairs_;
  std::optional<FileComparison> files_;
  std::vector<MetadataDifference> differing_files_;
  DiffReport report_;
};

template <class Root>
DiffReport diff_roots(Crew& crew, const Root& a, const Root& b, const DiffOptions& options) {
  if (!(options.rtol >= 0 && options.atol >= 0)) {
    fail(Errc::invalid_argument, "found the tolerances {} and {}, expected 0 or more", options.rtol,
         options.atol);
  }
  const StopScope stop(options.stop);
  std::optional<TreeComparison> comparison;
  crew.agree([&] { return comparison.emplace(a, b, options).fingerprint(); },
             "do not see the same arrays");
  return comparison->run(crew);
}

}  // namespace

DiffReport diff_with(Crew& crew, const std::string& a, const std::string& b,
                     const DiffOptions& options) {
  return diff_roots(crew, a, b, options);
}

DiffReport diff(const ArrayOrGroup& a, const ArrayOrGroup& b, const DiffOptions& options) {
  LoneCrew crew(options.part);
  return diff_roots(crew, a, b, options);
}

DiffReport diff(const std::string& a, const std::string& b, const DiffOptions& options) {
  LoneCrew crew(options.part);
  return diff_with(crew, a, b, options);
}

}  // namespace omnizarr
