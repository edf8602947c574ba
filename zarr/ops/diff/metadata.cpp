#include "zarr/ops/diff/metadata.hpp"

#include <map>

#include "core/bytes.hpp"
#include "zarr/metadata/v3.hpp"
#include "zarr/ops/convert/encoding.hpp"
#include "zarr/ops/convert/labels.hpp"
#include "zarr/ops/diff/elements.hpp"

namespace omnizarr {
namespace {

/// Lists a member if its two texts differ.
struct Findings {
  const std::string& path;
  std::vector<MetadataDifference>& list;

  void compare(std::string member, std::string a, std::string b) const {
    if (a != b) list.push_back({path, std::move(member), std::move(a), std::move(b)});
  }
};

std::string kind_text(const TreeNode* node) {
  return node == nullptr ? "" : node->array ? R"("array")" : R"("group")";
}

std::string format_text(Format format) {
  switch (format) {
    case Format::v2: return R"("v2")";
    case Format::v3: return R"("v3")";
    case Format::v3_draft: return R"("v3-draft")";
    case Format::n5: return R"("n5")";
    case Format::netcdf3: return R"("netcdf3")";
    default: return R"("hdf5")";
  }
}

void compare_attributes(const ObjectText& a, const ObjectText& b, const Findings& findings) {
  std::map<std::string, std::pair<std::string, std::string>> values;
  for (const auto& [name, value] : a.members()) values[name].first = value;
  for (const auto& [name, value] : b.members()) values[name].second = value;
  const auto canonical = [](const std::string& json) {
    return json.empty() ? json : canonical_json(json);
  };
  for (const auto& [name, pair] : values) {
    if (pair.first != pair.second)
      findings.compare("attributes/" + name, canonical(pair.first), canonical(pair.second));
  }
}

/// The two versions of OME-Zarr spell the same meaning in different ways.
void compare_groups(const TreeNode& a, const TreeNode& b, const Findings& meaning,
                    const Findings& storage) {
  const ObjectText a_attributes(a.attributes_text());
  const ObjectText b_attributes(b.attributes_text());
  if (a_attributes.get("ome").has_value() == b_attributes.get("ome").has_value())
    return compare_attributes(a_attributes, b_attributes, meaning);
  compare_attributes(without_ome_version(a_attributes), without_ome_version(b_attributes), meaning);
  if (a.path.empty() && is_known(a.ome.version) && is_known(b.ome.version)) {
    storage.compare("ome_version", quote_json(ome_version_name(a.ome.version)),
                    quote_json(ome_version_name(b.ome.version)));
  }
}

/// One array's metadata, as JSON text.
struct Described {
  explicit Described(const TreeNode& node)
      : state(Access::of(*node.array).state()),
        array(state->metadata),
        is_v2(node.node->format() == Format::v2),
        labels(read_labels(node)) {}

  std::string element_text(const std::string& element) const {
    return fill_text(element, array.type(), {});
  }
  std::string fill() const {
    return array.fill().is_stated() ? element_text(array.fill().bytes()) : "null";
  }
  std::string mask() const { return labels.mask ? element_text(*labels.mask) : ""; }
  std::string names() const {
    const bool has_names = labels.names && *labels.names != DimensionNames(array.shape.size());
    return has_names ? dimension_names_text(*labels.names) : "";
  }
  std::string chunks() const {
    return array.grid.is_regular() || array.codecs->sharding() != nullptr
               ? to_string(array.read_chunk_shape())
               : v3_grid_text(array.grid, array.shape, true);
  }
  std::string shards() const {
    return array.codecs->sharding() != nullptr ? to_string(array.grid.largest_chunk()) : "";
  }
  Encoding encoding() const {
    return Encoding::of(*array.codecs, state->node->format(), array.shape.size());
  }
  /// In v2 a null fill value is how an array tells xarray that no value is missing.
  bool says_no_mask() const { return is_v2 && !labels.mask && labels.is_for_xarray(); }

  std::shared_ptr<const ArrayState> state;
  const ArrayMetadata& array;
  bool is_v2;
  Labels labels;
};

bool are_equal(const std::string& a, const DataType& a_type, const std::string& b,
               const DataType& b_type) {
  if (!are_comparable(a_type, b_type)) return false;
  const DiffOptions exactly;
  double error = 0;
  return ElementComparer(a_type, b_type, exactly)
      .are_equal(Fill::of(a_type, a).element(), Fill::of(b_type, b).element(), error);
}

/// Between v2 and another format the fill value may differ just so that xarray's mask is the same.
void compare_fill(Described& a, Described& b, const Findings& meaning, const Findings& storage) {
  const DataType& a_type = a.array.type();
  const DataType& b_type = b.array.type();
  const bool crosses_v2 = a.is_v2 != b.is_v2;
  const bool has_mask_attribute = a.labels.attribute_mask || b.labels.attribute_mask;
  if (has_mask_attribute && a.state->node->format() != b.state->node->format()) {
    if (!a.labels.mask || !b.labels.mask ||
        !are_equal(*a.labels.mask, a_type, *b.labels.mask, b_type)) {
      meaning.compare("attributes/" + std::string(mask_attribute), a.mask(), b.mask());
    }
    a.labels.attributes.remove(mask_attribute);
    b.labels.attributes.remove(mask_attribute);
  }
  const Fill& a_fill = a.array.fill();
  const Fill& b_fill = b.array.fill();
  if (a_fill.is_usable() && b_fill.is_usable() &&
      are_equal(a_fill.bytes(), a_type, b_fill.bytes(), b_type)) {
    return;
  }
  const bool is_explained =
      !a_fill.is_usable() || !b_fill.is_usable() ||
      (crosses_v2 && (has_mask_attribute || a.says_no_mask() || b.says_no_mask()));
  (is_explained ? storage : meaning).compare("fill_value", a.fill(), b.fill());
}

void compare_arrays(const TreeNode& a_node, const TreeNode& b_node, const Findings& meaning,
                    const Findings& storage) {
  Described a(a_node);
  Described b(b_node);
  compare_fill(a, b, meaning, storage);
  meaning.compare("dimension_names", a.names(), b.names());
  compare_attributes(a.labels.attributes, b.labels.attributes, meaning);
  storage.compare("chunks", a.chunks(), b.chunks());
  storage.compare("shards", a.shards(), b.shards());
  if (!is_same_encoding(a.encoding(), b.encoding(), a.array.type()))
    storage.compare("codecs", a.encoding().text(), b.encoding().text());
}

}  // namespace

bool compare_metadata(const TreeNode* a, const TreeNode* b, bool values_only, DiffReport& report) {
  const std::string& path = (a != nullptr ? a : b)->path;
  const Findings meaning{path, report.metadata};
  const Findings storage{path, report.storage};
  const bool has_array = (a != nullptr && a->array) || (b != nullptr && b->array);
  if (values_only && !has_array) return false;
  if (a == nullptr || b == nullptr || kind_text(a) != kind_text(b)) {
    meaning.compare("node", kind_text(a), kind_text(b));
    return false;
  }
  if (!values_only && path.empty())
    storage.compare("format", format_text(a->node->format()), format_text(b->node->format()));
  if (!has_array) {
    compare_groups(*a, *b, meaning, storage);
    return false;
  }
  const DataType a_type = a->array->data_type();
  const DataType b_type = b->array->data_type();
  const bool comparable = are_comparable(a_type, b_type);
  meaning.compare("shape", to_string(a->array->shape()), to_string(b->array->shape()));
  if (!values_only || !comparable)
    meaning.compare("data_type", quote_json(a_type.name()), quote_json(b_type.name()));
  if (!values_only) compare_arrays(*a, *b, meaning, storage);
  return comparable && a->array->shape() == b->array->shape();
}

}  // namespace omnizarr
