// From v2 to v3 by metadata alone. Every `zarr.json` is written before any v2 document is removed,
// and the root comes last each time, so the hierarchy is whole in one format or both throughout.
#include "omnizarr/convert.hpp"
#include "zarr/metadata/consolidated.hpp"
#include "zarr/metadata/documents.hpp"
#include "zarr/metadata/v3.hpp"
#include "zarr/metadata/zarr_node.hpp"
#include "zarr/ops/convert/destination.hpp"
#include "zarr/ops/convert/labels.hpp"
#include "zarr/ops/diff/values.hpp"
#include "zarr/store/keys.hpp"

namespace omnizarr {
namespace {

[[noreturn]] void refuse(const TreeNode& node, const std::string& reason) {
  throw Error(Errc::unsupported,
              "its metadata alone cannot be converted: " + reason + "; convert it to a new place",
              node.node->location().shown);
}

NodePtr open_v2_root(const std::string& path, const OpenOptions& options) {
  const Location location = locate(path, Mode::read, options.context);
  NodePtr root = find_zarr_node(location, Format::v2, false);
  if (!root) root = open_node(location, options);
  const bool is_nearly_done =
      root->format() == Format::v3 && has_document(location, v2_attributes_name);
  if (root->format() != Format::v2 && !is_nearly_done) {
    throw Error(Errc::unsupported, "only Zarr v2 is converted in place, and this is not v2",
                location.shown);
  }
  if (!location.store->traits().writable)
    throw Error(Errc::read_only, "the store cannot be changed in place", location.shown);
  if (const auto parent = location.parent(); parent && has_document(*parent, ".zgroup")) {
    throw Error(Errc::invalid_argument,
                "it would be lost to the v2 group that it is in; convert " + parent->shown,
                location.shown);
  }
  return root;
}

/// v2 readers find chunks under either separator, but v3 readers only under the one stated.
KeyEncoding keys_in_use(const TreeNode& node, const ArrayMetadata& array) {
  if (!node.handle().quirks.contains(QuirkId::separator_mismatch)) return array.keys;
  const Location& location = node.node->location();
  walk_keys(*location.store, location.prefix, [&](const std::string& key, std::uint64_t /*size*/) {
    if (array.keys.parse(key, array.shape.size())) refuse(node, "its keys have both separators");
    return true;
  });
  return array.keys.with_other_separator();
}

class Migration {
 public:
  Migration(const std::string& path, ConvertOptions options)
      : options_(as_v3(std::move(options))),
        opening_{.consolidated = false, .context = options_.context},
        tree_(open_tree(open_v2_root(path, opening_), opening_)),
        rules_(DesignRules::of(tree_, options_)) {}

  ConvertReport run() {
    for (const TreeNode& node : tree_) designs_.push_back(design(node));
    if (options_.verify && !options_.dry_run) verify();
    report_quirks(tree_, false, report_);
    if (options_.dry_run) return std::move(report_);
    for (std::size_t number = tree_.size(); number-- > 0;) {
      const std::optional<NodeDesign>& design = designs_[number];
      if (!design) continue;
      const Location& location = tree_[number].node->location();
      put_metadata(location, Format::v3, tree_[number].array.has_value(), *design,
                   options_.durable);
      if (design->consolidated) consolidate(location, Format::v3, options_.durable);
    }
    for (std::size_t number = tree_.size(); number-- > 0;) {
      const Location& location = tree_[number].node->location();
      // A run that goes on must find a v2 node with its attributes, or none.
      for (const std::string_view name : {".zmetadata", ".zarray", ".zgroup", ".zattrs"})
        location.store->erase(location.key(name), {.durable = options_.durable});
    }
    return std::move(report_);
  }

 private:
  static ConvertOptions as_v3(ConvertOptions options) {
    if (options.format.value_or(Format::v3) != Format::v3 || !options.chunks.empty() ||
        options.shards || !options.codecs.empty() || options.separator || options.data_type) {
      fail(Errc::invalid_argument,
           "in place, only the format changes, from 2 to 3; another layout needs a destination");
    }
    if (options.part || options.finish_parts)
      fail(Errc::invalid_argument, "in place, only metadata changes, so there are no parts");
    options.format = Format::v3;
    return options;
  }

  /// Nothing for a node that an interrupted run has finished.
  std::optional<NodeDesign> design(const TreeNode& node) {
    if (node.node->format() == Format::v3) return std::nullopt;
    const Warn warn = [&](std::string message) {
      report_.warnings.push_back({node.path, std::move(message)});
    };
    NodeDesign result = node.group ? design_group(node, rules_, warn) : design_in_place(node, warn);
    require_no_other_v3(node, result.document);
    return result;
  }

  NodeDesign design_in_place(const TreeNode& node, const Warn& warn) {
    const auto source = Access::of(*node.array).state();
    const ArrayMetadata& from = source->metadata;
    const StoredValues survey =
        survey_array(*source, Access::of(*node.array).job(*source, options_.stop));
    NodeDesign result = design_array(node, survey, rules_, warn);
    if (result.stores_absent_chunks) refuse(node, "its fill value is not valid");
    result.document = ObjectText(result.document)
                          .set("chunk_key_encoding", v3_key_encoding_text(keys_in_use(node, from)))
                          .text() +
                      "\n";
    const auto to = Access::of(as_v3_array(node, result)).state();
    const Encoding had = Encoding::of(*from.codecs, Format::v2, from.shape.size());
    if (!is_same_encoding(had, Encoding::of(*to->metadata.codecs, Format::v3, from.shape.size()),
                          from.type())) {
      refuse(node, fmt::format("v3 has no {}codecs that read chunks made by {}{}",
                               options_.keep_codecs ? "" : "portable ", had.text(),
                               options_.keep_codecs ? "" : ", unless you ask to keep the codecs"));
    }
    report_.arrays.push_back({node.path, result.document, ConvertedArray::Method::metadata_only});
    return result;
  }

  Array as_v3_array(const TreeNode& node, const NodeDesign& design) const {
    return Access::array(make_zarr_node(node.node->location(), Format::v3, true, design.document),
                         opening_);
  }

  /// A `zarr.json` that another tool wrote may hold changes that the v2 documents lack.
  void require_no_other_v3(const TreeNode& node, const std::string& document) const {
    const Location& location = node.node->location();
    const auto present = options_.overwrite ? std::nullopt : read_document(location, "zarr.json");
    if (!present) return;
    JsonCursor::parse(*present, location.show("zarr.json"));
    if (canonical_json(ObjectText(*present).remove("consolidated_metadata").text()) !=
        canonical_json(document)) {
      throw Error(Errc::already_exists, "another zarr.json is there; ask to overwrite it",
                  location.shown);
    }
  }

  void verify() {
    Progress progress(options_.progress, 0);
    for (std::size_t number = 0; number < tree_.size(); ++number) {
      const TreeNode& node = tree_[number];
      if (!node.array || !designs_[number]) continue;
      const Array output = as_v3_array(node, *designs_[number]);
      verify_copy(*node.array, output, options_, progress, 0);
      for (const Quirk& quirk : output.quirks()) {
        if (quirk.forbidden) refuse(node, fmt::format("{} has the quirk {}", quirk.key, quirk.id));
      }
    }
  }

  const ConvertOptions options_;
  const OpenOptions opening_;
  const std::vector<TreeNode> tree_;
  const DesignRules rules_;
  std::vector<std::optional<NodeDesign>> designs_;
  ConvertReport report_;
};

}  // namespace

ConvertReport convert_in_place(const std::string& path, const ConvertOptions& options) {
  return Migration(path, options).run();
}

}  // namespace omnizarr
