#include "zarr/ops/convert/design.hpp"

#include <algorithm>

#include "core/cast.hpp"
#include "zarr/metadata/consolidated.hpp"
#include "zarr/metadata/documents.hpp"
#include "zarr/metadata/v3.hpp"
#include "zarr/metadata/zarr_node.hpp"
#include "zarr/ops/common/ignored_extensions.hpp"
#include "zarr/ops/convert/blosc_wrapping.hpp"
#include "zarr/ops/convert/cf_types.hpp"
#include "zarr/ops/convert/fill_design.hpp"
#include "zarr/ops/convert/ome_design.hpp"
#include "zarr/ops/join/join.hpp"

namespace omnizarr {
namespace {

bool is_plain_number(const DataType& type) {
  return type.kind() == Kind::signed_integer || type.kind() == Kind::unsigned_integer ||
         type.kind() == Kind::floating || type.kind() == Kind::complex;
}

void check_name(const TreeNode& node, const DesignRules& rules, const Warn& warn) {
  const std::string name = node.path.substr(node.path.rfind('/') + 1);
  if (is_document_name(name) || name.starts_with(".omnizarr-")) {
    throw Error(Errc::unsupported, "the name " + quote_json(name) + " is reserved in Zarr",
                node.node->location().shown);
  }
  if (rules.format == Format::v3 && name.starts_with("__"))
    warn("v3 reserves names that start with __, so some implementations may refuse this one");
}

/// Extensions that a reader may ignore stay within v3. No other format has a place for them.
void carry_other_members(const Node& node, Format format, ObjectText& document, const Warn& warn) {
  if (node.format() == Format::v3_draft) {
    const JsonCursor extensions = JsonCursor::parse(node.document())["extensions"];
    if (extensions.is_list() && !extensions.items().empty())
      warn(R"(dropped the metadata member "extensions")");
  }
  if (node.format() != Format::v2 && node.format() != Format::v3) return;
  static const ObjectText known(R"({"zarr_format": 0, "node_type": 0, "shape": 0, "chunks": 0,
    "dtype": 0, "data_type": 0, "chunk_grid": 0, "chunk_key_encoding": 0, "fill_value": 0,
    "codecs": 0, "compressor": 0, "filters": 0, "order": 0, "dimension_separator": 0,
    "consolidated_metadata": 0})");
  const bool is_v3 = node.format() == Format::v3;
  const ObjectText source(node.document());
  for (const auto& [name, value] : source.members()) {
    if (known.get(name) || value == "null" || value == "[]" ||
        (is_v3 && (name == "attributes" || name == "dimension_names"))) {
      continue;
    }
    if (is_v3 && format == Format::v3 && name != "storage_transformers") {
      document.set(name, escape_non_ascii(quote_non_finite(value)));
    } else {
      warn("dropped the metadata member " + quote_json(name));
    }
  }
}

NodeDesign assemble(const TreeNode& node, ObjectText document, const ObjectText& attributes,
                    const DesignRules& rules, const Warn& warn) {
  check_name(node, rules, warn);
  ObjectText portable;
  for (const auto& [name, value] : attributes.members()) {
    if (rules.is_rearranged && (name.starts_with("_nczarr_") || name.starts_with("_NCZARR_")))
      continue;
    const std::string quoted = quote_non_finite(value);
    if (quoted != value)
      warn("put NaN or Infinity in quotes in the attribute " + quote_json(name) +
           ", as JSON needs");
    portable.add(name, escape_non_ascii(quoted));
  }
  NodeDesign design;
  if (rules.format == Format::v3) {
    document.set("attributes", portable.text(1));
  } else if (!portable.members().empty()) {
    design.attributes = portable.text() + "\n";
  }
  carry_other_members(*node.node, rules.format, document, warn);
  design.document = document.text() + "\n";
  return design;
}

using NamedLengths = std::map<std::string, std::uint64_t>;

class ArrayDesigner {
 public:
  ArrayDesigner(const TreeNode& node, const DesignRules& rules, const Warn& warn)
      : node_(node),
        state_(Access::of(*node.array).state()),
        source_(state_->metadata),
        mosaic_(Mosaic::of(*state_)),
        sharding_(
            (mosaic_ != nullptr ? mosaic_->plan().layout.codecs : source_.codecs)->sharding()),
        rules_(rules),
        asked_(rules.options),
        warn_(warn),
        labels_(read_labels(node)) {
    // A scalar has no names to give, but in v2 xarray insists on the empty list.
    if (rules.is_dataset && source_.shape.empty()) labels_.names.emplace();
  }

  NodeDesign design(const StoredValues& survey) {
    ArrayOptions options{.shape = to_shape(source_.shape),
                         .data_type = choose_type(),
                         .format = rules_.format,
                         .separator = choose_separator()};
    choose_chunks(options);
    design_ome_level(node_, labels_, rules_, options, warn_);
    options.codecs = choose_codecs(options.data_type, options.chunks);
    const std::optional<CheckedCast> cast =
        follow_data_type(labels_, source_.type(), options.data_type, rules_, warn_);
    const FillDesign fill = design_fill(*state_, survey, cast ? cast->meant_type : source_.type(),
                                        options.data_type, rules_, labels_, warn_);
    options.fill_value = fill.text == "null" ? "" : fill.text;
    ObjectText document(author(options).document);
    if (fill.text == "null") document.set("fill_value", fill.text);
    keep_key_encoding(document, options);
    place_names(document);
    warn_if_not_portable(document);
    warn_of_ignored_extensions();
    NodeDesign result = assemble(node_, document, labels_.attributes, rules_, warn_);
    result.stores_absent_chunks = fill.stores_absent_chunks;
    result.checked_cast = cast;
    return result;
  }

 private:
  Format source_format() const { return node_.node->format(); }
  const ContextOptions& context() const { return Access::of(asked_.context).options; }

  bool applies(const Shape& shape) const {
    return !shape.empty() && (!rules_.is_hierarchy || shape.size() == source_.shape.size());
  }

  DataType choose_type() const {
    const DataType& type = source_.type();
    if (!asked_.data_type) return type;
    const std::string name = node_.path.substr(node_.path.rfind('/') + 1);
    if (rules_.is_hierarchy && *asked_.data_type != type &&
        (!is_plain_number(type) || labels_.names == DimensionNames{name})) {
      warn_("kept the data type, as for all coordinates and all that is not numbers");
      return type;
    }
    if (would_spoil_ome_labels(node_, *asked_.data_type)) {
      warn_("kept the data type, since the labels of an OME-Zarr image must be integers");
      return type;
    }
    require_number_cast(type, *asked_.data_type, asked_.cast);
    return *asked_.data_type;
  }

  std::optional<char> choose_separator() const {
    if (asked_.separator || source_format() != rules_.format) return asked_.separator;
    return source_.keys.separator;
  }

  /// The length that `lengths` ask for along an axis, if they name it.
  std::optional<std::uint64_t> named_length(const NamedLengths& lengths, std::size_t axis) const {
    const std::optional<std::string> name = labels_.names ? labels_.names->at(axis) : std::nullopt;
    const auto found = name ? lengths.find(*name) : lengths.end();
    if (found == lengths.end()) return std::nullopt;
    return found->second != 0 ? found->second : std::max<std::uint64_t>(source_.shape[axis], 1);
  }

  /// Returns whether `lengths` name any axis.
  bool set_named(const NamedLengths& lengths, Shape& shape) const {
    bool names_any = false;
    for (std::size_t axis = 0; axis < std::min(shape.size(), source_.shape.size()); ++axis) {
      const std::optional<std::uint64_t> length = named_length(lengths, axis);
      names_any |= length.has_value();
      shape[axis] = length.value_or(shape[axis]);
    }
    return names_any;
  }

  void choose_chunks(ArrayOptions& options) const {
    const bool new_chunks = applies(asked_.chunks);
    options.chunks = new_chunks ? asked_.chunks : to_shape(source_.read_chunk_shape());
    set_named(asked_.chunks_by_name, options.chunks);
    if (!source_.grid.is_regular() && !new_chunks)
      warn_("made the rectilinear chunk grid regular, since few implementations read it");
    if (asked_.shards && (asked_.shards->empty() || applies(*asked_.shards))) {
      options.shards = *asked_.shards;
      set_named(asked_.shards_by_name, options.shards);
      return;
    }
    if (options.chunks.size() != source_.shape.size()) return;
    Shape shards = sharding_ == nullptr ? options.chunks
                   : mosaic_ != nullptr ? mosaic_->plan().layout.shards
                                        : to_shape(source_.grid.largest_chunk());
    if (!set_named(asked_.shards_by_name, shards)) {
      if (sharding_ == nullptr || shards.empty()) return;
      if (rules_.format == Format::v2) return warn_("dropped the shards, which v2 does not have");
    }
    if (sharding_ != nullptr && sharding_->inner_codecs().sharding() != nullptr)
      warn_("flattened the shards within shards");
    for (std::size_t axis = 0; axis < shards.size(); ++axis) {
      std::uint64_t& chunk = options.chunks[axis];
      const bool is_shard_asked = named_length(asked_.shards_by_name, axis).has_value();
      if (is_shard_asked && !new_chunks && !named_length(asked_.chunks_by_name, axis))
        chunk = std::min(chunk, shards[axis]);
      const std::uint64_t step = std::max<std::uint64_t>(chunk, 1);
      options.shards.push_back((shards[axis] + step - 1) / step * step);
    }
    if (options.shards != shards)
      warn_("enlarged the shards to " + to_string(options.shards) + ", a multiple of the chunks");
  }

  std::vector<std::string> choose_codecs(const DataType& type, const Shape& chunks) const {
    if (!asked_.codecs.empty()) return asked_.codecs;
    Encoding encoding = mosaic_ != nullptr
                            ? mosaic_->plan().layout.encoding
                            : Encoding::of(*source_.codecs, source_format(), source_.shape.size());
    if (mosaic_ != nullptr && type == source_.type() && !asked_.keep_codecs) {
      if (const std::optional<Encoding> blosc = blosc_encoding_for(*mosaic_, chunks)) {
        warn_(
            "replaced shuffle + zlib by blosc around the same deflate streams, since not every "
            "implementation reads it");
        encoding = *blosc;
      }
    }
    // A filter that was set up for the numbers of one source may spoil those of another.
    const bool is_recoded = mosaic_ != nullptr && mosaic_->is_recoded();
    if (type != source_.type() || is_recoded) {
      for (CodecDescription& step : encoding.steps) step.settings.remove("typesize");
    }
    return carry_over(encoding, type, rules_.format, asked_.keep_codecs && !is_recoded, warn_)
        .requests();
  }

  ArrayMetadata parse(const std::string& document) const {
    QuirkLog ignored(false, false);
    return make_zarr_node(node_.node->location(), rules_.format, true, document)
        ->array_metadata({context()}, ignored);
  }

  AuthoredArray author(ArrayOptions options) const {
    AuthoredArray array = author_array(options, rules_.format, context());
    if (options.shards.empty() || sharding_ == nullptr || !sharding_->index_at_start())
      return array;
    ObjectText settings = parse(array.document).codecs->descriptions().front().settings;
    options.codecs = {
        extension_text("sharding_indexed", settings.set("index_location", R"("start")"))};
    options.chunks = std::exchange(options.shards, {});
    return author_array(options, rules_.format, context());
  }

  void keep_key_encoding(ObjectText& document, const ArrayOptions& options) const {
    if (source_format() != Format::v3 || rules_.format != Format::v3) return;
    KeyEncoding keys = source_.keys;
    keys.separator = options.separator.value_or(keys.separator);
    document.set("chunk_key_encoding", v3_key_encoding_text(keys));
  }

  void place_names(ObjectText& document) {
    if (!labels_.names) return;
    const std::string text = dimension_names_text(*labels_.names);
    if (rules_.format == Format::v3) {
      document.set("dimension_names", text);
    } else if (labels_.are_names_of_image) {
      // The image has the names. With them in the array, xarray would mask its fill value.
      if (const auto stated = ObjectText(node_.attributes_text()).get(names_attribute))
        labels_.attributes.set(names_attribute, *stated);
    } else if (labels_.names_every_axis()) {
      if (labels_.attributes.get(names_attribute))
        warn_("dropped an attribute _ARRAY_DIMENSIONS that contradicts dimension_names");
      labels_.attributes.set(names_attribute, text);
    } else if (*labels_.names != DimensionNames(source_.shape.size())) {
      warn_("dropped the dimension names " + text + ", since in v2 all axes are named or none");
    }
  }

  void warn_if_not_portable(const ObjectText& document) const {
    const ArrayMetadata output = parse(document.text());
    if (!is_core_number(output.type()))
      warn_("not every implementation reads the data type " + output.type().name());
    const Encoding encoding = Encoding::of(*output.codecs, rules_.format, output.shape.size());
    for (const CodecDescription& step : encoding.steps) {
      if (!is_portable(step, rules_.format))
        warn_("not every implementation reads the codec " + step.name);
    }
  }

  /// They may describe chunks that are now encoded without them, so they cannot be kept.
  void warn_of_ignored_extensions() const {
    if (source_format() != Format::v3) return;
    for (const std::string& extension : ignored_extensions(node_.node->document(), context()))
      warn_("dropped " + extension + R"(, which says "must_understand": false)");
  }

  const TreeNode& node_;
  const std::shared_ptr<const ArrayState> state_;
  const ArrayMetadata& source_;
  /// Null for an array that is converted as it is stored.
  const Mosaic* const mosaic_;
  const Sharding* const sharding_;
  const DesignRules& rules_;
  const ConvertOptions& asked_;
  const Warn& warn_;
  Labels labels_;
};

void require_some_array(const std::vector<TreeNode>& tree, const Shape& shape,
                        std::string_view what) {
  if (shape.empty() || std::any_of(tree.begin(), tree.end(), [&](const TreeNode& node) {
        return node.array && node.array->rank() == shape.size();
      })) {
    return;
  }
  throw Error(Errc::invalid_argument,
              fmt::format("the {} {} have rank {}, but no array here has", what, to_string(shape),
                          shape.size()),
              tree.front().node->location().shown);
}

void require_known_names(const std::vector<TreeNode>& tree, const NamedLengths& lengths,
                         std::string_view what) {
  for (const auto& entry : lengths) {
    const auto has_name = [&](const TreeNode& node) {
      return node.array && std::ranges::count(read_labels(node).names.value_or(DimensionNames()),
                                              entry.first) != 0;
    };
    if (std::ranges::any_of(tree, has_name)) continue;
    throw Error(Errc::invalid_argument,
                fmt::format("the {} name the dimension {}, but no array here has it", what,
                            quote_json(entry.first)),
                tree.front().node->location().shown);
  }
}

}  // namespace

void require_consolidatable(const Node& root, const ConvertOptions& options) {
  if (options.consolidate && root.is_array()) {
    throw Error(Errc::invalid_argument, "it is an array, and only a group can be consolidated",
                root.location().shown);
  }
}

DesignRules DesignRules::of(const std::vector<TreeNode>& tree, const ConvertOptions& options) {
  const Shape shards = options.shards.value_or(Shape());
  require_some_array(tree, options.chunks, "chunks");
  require_some_array(tree, shards, "shards");
  require_known_names(tree, options.chunks_by_name, "chunks");
  require_known_names(tree, options.shards_by_name, "shards");
  const Node& root = *tree.front().node;
  const bool stays_v2 =
      root.format() == Format::v2 && shards.empty() && options.shards_by_name.empty();
  require_consolidatable(root, options);
  DesignRules rules{options, options.format.value_or(stays_v2 ? Format::v2 : Format::v3),
                    !root.is_array()};
  require_writable_format(rules.format);
  rules.is_dataset =
      rules.is_hierarchy && std::any_of(tree.begin(), tree.end(), [](const TreeNode& node) {
        return node.array && read_labels(node).is_for_xarray();
      });
  rules.is_rearranged =
      takes_subset(options) || std::ranges::any_of(tree, [](const TreeNode& node) {
        return node.array && Mosaic::of(*Access::of(*node.array).state()) != nullptr;
      });
  return rules;
}

NodeDesign design_group(const TreeNode& group, const DesignRules& rules, const Warn& warn) {
  NodeDesign design = assemble(group, ObjectText(author_group(rules.format)),
                               ome_attributes_for(group, rules.format, warn), rules, warn);
  const Node& node = *group.node;
  if (node.format() == Format::v2) {
    design.consolidated = has_document(node.location(), v2_consolidated_name);
  } else if (node.format() == Format::v3) {
    design.consolidated =
        ObjectText(node.document()).get("consolidated_metadata").value_or("null") != "null";
  }
  if (rules.options.consolidate && group.path.empty()) design.consolidated = true;
  return design;
}

NodeDesign design_array(const TreeNode& array, const StoredValues& survey, const DesignRules& rules,
                        const Warn& warn) {
  return with_key(array.node->location().shown,
                  [&] { return ArrayDesigner(array, rules, warn).design(survey); });
}

void report_quirks(const std::vector<TreeNode>& tree, bool strays_are_dropped,
                   ConvertReport& report) {
  collect_quirks(tree, report.quirks);
  if (!strays_are_dropped) return;
  for (const TreeNode& node : tree) {
    for (const Quirk& quirk : node.handle().quirks.entries()) {
      if (quirk.id != quirk_kind(QuirkId::stray_file).name) continue;
      report.warnings.push_back(
          {node.path, fmt::format("dropped {}{}, which is not part of the array or group",
                                  quirk.key, quirk.count > 1 ? " and any more of its kind" : "")});
    }
  }
}

}  // namespace omnizarr
