#include "zarr/ops/join/source_pool.hpp"

#include <algorithm>

#include "zarr/metadata/typed_attributes.hpp"
#include "zarr/open/open_node.hpp"
#include "zarr/ops/common/digest.hpp"
#include "zarr/ops/common/survey.hpp"

namespace omnizarr {
namespace {

/// Wider numbers are unpacked in float64 all the same, since float32 would lose some of their bits.
bool has_float32_packing(const Variable& variable, const Packing& packing) {
  const auto* const typed = dynamic_cast<const TypedAttributes*>(variable.node.node.get());
  return typed != nullptr && packing.is_scaled() &&
         (packing.type.size() <= 2 || packing.type == DataType::of<float>()) &&
         typed->is_float32_attribute("scale_factor") &&
         (!variable.labels.attributes.get("add_offset") ||
          typed->is_float32_attribute("add_offset"));
}

Coding coding_of(const Variable& variable, const DataSet& data_set, const DataType& type) {
  const ObjectText& attributes = variable.labels.attributes;
  Coding coding{Packing::of(type, attributes, variable.labels.mask),
                string_attribute(attributes, "units"), string_attribute(attributes, "calendar")};
  if (const Variable* owner = data_set.owner_of_bounds(variable)) {
    const ObjectText& inherited = owner->labels.attributes;
    if (coding.units.empty()) coding.units = string_attribute(inherited, "units");
    if (coding.calendar.empty()) coding.calendar = string_attribute(inherited, "calendar");
  }
  if (is_integer_or_float(type)) coding.time = TimeUnits::parse(coding.units, coding.calendar);
  coding.unpacks_as_float32 = has_float32_packing(variable, coding.packing);
  return coding;
}

}  // namespace

std::optional<ChunkForm> ChunkForm::of(const ArrayState& array) {
  const ArrayMetadata& metadata = array.metadata;
  const Sharding* sharding = plain_sharding(*metadata.codecs);
  const CodecChain& codecs = sharding != nullptr ? sharding->inner_codecs() : *metadata.codecs;
  if (!metadata.grid.is_regular() || codecs.sharding() != nullptr) return std::nullopt;
  return ChunkForm{metadata.type(), metadata.read_chunk_shape(),
                   Encoding::of(codecs, array.node->format(), metadata.shape.size())};
}

SourceArray SourceArray::of(std::size_t source, const Variable& variable, const DataSet& data_set) {
  const auto state = Access::of(*variable.node.array).state();
  const ArrayMetadata& metadata = state->metadata;
  const ReadCost cost = read_cost(metadata, {static_cast<double>(metadata.type().size())});
  return {source,
          variable.node.path,
          state->node->location().shown,
          digest_of(state->node->document()),
          metadata.shape,
          variable.dimensions,
          coding_of(variable, data_set, metadata.type()),
          metadata.fill(),
          ChunkForm::of(*state),
          cost.unit,
          cost.scratch_bytes,
          state->chunks->concurrent_requests()};
}

void SourcePool::OpenSource::adopt(const Tree& tree) {
  const std::lock_guard lock(mutex);
  root = tree.front().node;
  for (const TreeNode& node : tree) {
    if (node.array) arrays.insert_or_assign(node.path, *node.array);
  }
}

SourcePool::SourcePool(const Tree& first, std::vector<std::string> others, const Context& context)
    : others_(std::move(others)), options_{.consolidated = false, .context = context} {
  first_->adopt(first);
}

std::shared_ptr<SourcePool::OpenSource> SourcePool::use(std::size_t source) {
  constexpr std::size_t most_open = 4;
  if (source == 0) return first_;
  std::shared_ptr<OpenSource> closed;  // It is destroyed after the lock has been released.
  const std::lock_guard lock(mutex_);
  const auto found =
      std::ranges::find_if(recent_, [&](const auto& one) { return one->number == source; });
  if (found != recent_.end()) {
    recent_.splice(recent_.begin(), recent_, found);
    return recent_.front();
  }
  if (recent_.size() == most_open) {
    closed = std::move(recent_.back());
    recent_.pop_back();
  }
  recent_.push_front(std::make_shared<OpenSource>());
  recent_.front()->number = source;
  return recent_.front();
}

Tree SourcePool::open_all(std::size_t source) {
  const std::shared_ptr<OpenSource> entry = use(source);
  Tree tree = open_tree(others_.at(source - 1), options_.context);
  for (const TreeNode& node : tree) require_known_members(node);
  entry->adopt(tree);
  return tree;
}

Array SourcePool::open(const SourceArray& array) {
  const std::shared_ptr<OpenSource> entry = use(array.source);
  const std::lock_guard lock(entry->mutex);
  if (const auto known = entry->arrays.find(array.path); known != entry->arrays.end())
    return known->second;
  if (!entry->root) entry->root = open_node(others_.at(array.source - 1), options_);
  NodePtr node = array.path.empty() ? entry->root : entry->root->child(array.path);
  if (!node) {
    // Only consolidated metadata may know the array.
    const Tree tree = open_tree(entry->root, options_);
    const auto found = std::ranges::find(tree, array.path, &TreeNode::path);
    if (found != tree.end()) node = found->node;
  }
  if (!node || digest_of(node->document()) != array.document_digest)
    throw Error(Errc::conflict, "it has changed since the conversion began", array.shown);
  return entry->arrays.emplace(array.path, array_handle(node, options_)).first->second;
}

}  // namespace omnizarr
