#include "tools/cli/summary.hpp"

#include "codecs/sharding.hpp"
#include "zarr/engine/delivery.hpp"
#include "zarr/handles/handles.hpp"
#include "zarr/metadata/v3.hpp"

namespace omnizarr::cli {
namespace {

std::string chain_text(const CodecChain& chain) {
  std::string text;
  for (const CodecDescription& codec : chain.descriptions()) {
    std::string settings;
    if (const Sharding* sharding = chain.sharding();
        sharding != nullptr && codec.name == "sharding_indexed") {
      settings = fmt::format("{}; index at the {}: {}", chain_text(sharding->inner_codecs()),
                             sharding->index_at_start() ? "start" : "end",
                             chain_text(sharding->index_codecs()));
    } else {
      for (auto [name, value] : codec.settings.members()) {
        std::erase(value, '"');
        settings += fmt::format("{}{}={}", settings.empty() ? "" : ", ", name, value);
      }
    }
    text += fmt::format(fmt::runtime(settings.empty() ? "{}{}" : "{}{}({})"),
                        text.empty() ? "" : " -> ", codec.name, settings);
  }
  return text;
}

/// The product is exact if it fits in 64 bits.
Number wide_product(const Shape& shape, std::uint64_t factor = 1) {
  Number result = factor;
  for (const std::uint64_t length : shape) {
    result = result.is_integer() && (length == 0 || result <= UINT64_MAX / length)
                 ? Number(static_cast<std::uint64_t>(result) * length)
                 : static_cast<double>(result) * static_cast<double>(length);
  }
  return result;
}

bool can_list(const Node& node) {
  return node.format() == Format::hdf5 || node.location().store->traits().listable;
}

void count_and_probe(const Array& array, Summary& summary) {
  std::optional<ChunkIndex> sample;
  std::uint64_t bytes = 0;
  std::uint64_t count = 0;
  array.list_chunks([&](const ChunkIndex& index, std::uint64_t size) {
    if (!sample || index < *sample) sample = index;
    bytes += size;
    ++count;
  });
  summary.stored_bytes = bytes;
  summary.chunks_present = count;
  constexpr int largest_probe = 64 << 20;
  if (!sample || wide_product(array.chunks(), array.data_type().size()) > largest_probe) return;
  Selection corner = array.chunk_selection(*sample);
  for (Index& index : corner) index = index.start.value_or(0);
  array.read_into(corner, {Elements(array.data_type(), {}).view().data, array.data_type()});
}

void describe_array(const Array& array, bool count_chunks, Summary& summary) {
  const auto state = Access::of(array).state();
  const ArrayMetadata& metadata = state->metadata;
  summary.shape_json = to_string(array.shape());
  summary.data_type = metadata.type().name();
  summary.chunks_json = to_string(array.chunks());
  if (metadata.codecs->sharding() != nullptr) summary.shards_json = to_string(array.shards());
  if (const auto fill = array.fill_bytes()) {
    summary.fill_value_json =
        fill_text(*fill, metadata.type(),
                  {.v2 = array.format() != Format::v3 && !metadata.type().fields().empty()});
  }
  summary.codecs_json = metadata.codecs->v3_text(0);
  summary.codecs = chain_text(*metadata.codecs);
  summary.chunks_total = wide_product(array.grid_shape());
  if (!metadata.type().is_variable_length()) {
    summary.logical_bytes = wide_product(array.shape(), metadata.type().size());
  }
  summary.attributes_json = state->node->attributes_text(Access::of(array).quirks);
  const DimensionNames names = array.dimension_names();
  if (std::any_of(names.begin(), names.end(), [](const auto& name) { return name.has_value(); })) {
    summary.dimension_names_json = dimension_names_text(names);
  }
  if (!count_chunks) return;
  if (can_list(*state->node)) return count_and_probe(array, summary);
  summary.unlisted = "the store cannot list, so the chunks were not counted";
}

/// For an array that has something unknown in it: the members as they stand.
void describe_document(const Node& node, Summary& summary) {
  const JsonCursor document = JsonCursor::parse(node.document());
  const auto first_of = [&](std::initializer_list<std::string_view> names) {
    for (const std::string_view name : names) {
      if (document[name].exists()) return document[name].text();
    }
    return std::string();
  };
  summary.shape_json = first_of({"shape", "dimensions"});
  summary.data_type = first_of({"data_type", "dtype", "dataType"});
  if (summary.data_type.starts_with('"')) std::erase(summary.data_type, '"');
  summary.chunks_json = first_of({"chunks", "chunk_grid", "blockSize"});
  if (const JsonCursor grid = document["chunk_grid"];
      grid.is_object() && grid["name"].is("regular") && grid["configuration"].is_object() &&
      grid["configuration"]["chunk_shape"].exists()) {
    summary.chunks_json = grid["configuration"]["chunk_shape"].text();
  }
  summary.fill_value_json = first_of({"fill_value"});
  summary.codecs_json = first_of({"codecs"});
  if (summary.codecs_json.empty()) {
    std::vector<std::string> codecs;
    for (const std::string_view name : {"filters", "compressor", "compression"}) {
      for (const JsonCursor& codec :
           document[name].is_list() ? document[name].items() : std::vector{document[name]}) {
        if (codec.is_object()) codecs.push_back(codec.text());
      }
    }
    summary.codecs_json = list_text(codecs);
  }
  summary.codecs = summary.codecs_json;
}

void describe_group(const NodePtr& node, bool count_chunks, Summary& summary) {
  const Group group = group_handle(node, {});
  QuirkLog& quirks = Access::of(group).quirks;
  summary.attributes_json = node->attributes_text(quirks);
  std::vector<std::string> names;
  try {
    names = node->child_names(quirks);
  } catch (const Error& error) {
    if (error.key() != node->location().store->describe(node->location().prefix) || can_list(*node))
      throw;
    summary.unlisted =
        "the store cannot list, and the group has no consolidated metadata, so its members are "
        "unknown";
  }
  std::sort(names.begin(), names.end());
  for (const std::string& name : names) {
    try {
      const NodePtr child = node->child(name);
      if (!child) continue;
      summary.children.push_back(summarize(child, count_chunks));
    } catch (const Error& error) {
      summary.children.emplace_back().path = node->location().show(name);
      summary.children.back().problem = error;
    }
    summary.children.back().name = name;
  }
  summary.quirks = group.quirks();
}

}  // namespace

Summary summarize(const NodePtr& node, bool count_chunks) {
  Summary summary;
  summary.name = summary.path = node->location().shown;
  summary.format = node->format();
  summary.is_array = node->is_array();
  std::optional<Array> array;
  try {
    if (!node->is_array()) {
      describe_group(node, count_chunks, summary);
      return summary;
    }
    describe_array(array.emplace(array_handle(node, {})), count_chunks, summary);
  } catch (const Error& error) {
    const bool is_unknown = error.code() == Errc::unsupported;
    if (!array && !is_unknown) throw;
    summary.problem = error;
    if (!array && node->is_array()) describe_document(*node, summary);
  }
  if (array) summary.quirks = array->quirks();
  return summary;
}

}  // namespace omnizarr::cli
