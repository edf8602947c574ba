#include "omnizarr/info.hpp"

#include <algorithm>

#include "codecs/sharding.hpp"
#include "core/stop.hpp"
#include "zarr/conventions/ome_group.hpp"
#include "zarr/engine/delivery.hpp"
#include "zarr/foreign/file_formats.hpp"
#include "zarr/handles/handles.hpp"
#include "zarr/handles/members.hpp"
#include "zarr/ops/common/member_finder.hpp"

namespace omnizarr {
namespace {

std::string chain_summary(const CodecChain& chain) {
  std::string text;
  for (const CodecDescription& codec : chain.descriptions()) {
    std::string settings;
    if (const Sharding* sharding = chain.sharding();
        sharding != nullptr && codec.name == "sharding_indexed") {
      settings = fmt::format("{}; index at the {}: {}", chain_summary(sharding->inner_codecs()),
                             sharding->index_at_start() ? "start" : "end",
                             chain_summary(sharding->index_codecs()));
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

/// If the fill value is not usable, the call throws and leaves the facts that precede it.
void add_facts(const Array& array, ArrayInfo& facts) {
  const auto state = Access::of(array).state();
  const CodecChain& codecs = *state->metadata.codecs;
  const DataType& type = state->metadata.type();
  facts.shape = array.shape();
  facts.data_type = type.name();
  facts.chunks = array.chunks();
  if (codecs.sharding() != nullptr) facts.shards = array.shards();
  if (const auto fill = array.fill_bytes()) {
    facts.fill_value =
        fill_text(*fill, type, {.v2 = array.format() != Format::v3 && !type.fields().empty()});
  }
  facts.codecs = codecs.v3_text(0);
  facts.codec_summary = chain_summary(codecs);
  facts.grid_shape = array.grid_shape();
  if (!type.is_variable_length()) facts.element_bytes = type.size();
}

/// Returns std::nullopt unless `list` is a list of lengths.
std::optional<Shape> shape_in(const JsonCursor& list) {
  try {
    return to_shape(list.dims(0));
  } catch (const Error&) {
    return std::nullopt;
  }
}

/// The facts of an array that has something unknown in it, from a document of any dialect.
ArrayInfo facts_in(const JsonCursor& document) {
  const auto first_of = [&](std::initializer_list<std::string_view> names) {
    const auto* name = std::find_if(names.begin(), names.end() - 1,
                                    [&](std::string_view one) { return document[one].exists(); });
    return document[*name];
  };
  const auto text_of = [](const JsonCursor& value) { return value.exists() ? value.text() : ""; };
  JsonCursor grid = first_of({"chunks", "chunk_grid", "blockSize"});
  if (grid.is_object() && grid["name"].is("regular") && grid["configuration"].is_object() &&
      grid["configuration"]["chunk_shape"].exists()) {
    grid = grid["configuration"]["chunk_shape"];
  }
  ArrayInfo facts{.shape = shape_in(first_of({"shape", "dimensions"})),
                  .data_type = text_of(first_of({"data_type", "dtype", "dataType"})),
                  .chunks = shape_in(grid),
                  .fill_value = text_of(document["fill_value"]),
                  .codecs = text_of(document["codecs"])};
  if (facts.data_type.starts_with('"')) std::erase(facts.data_type, '"');
  if (!facts.chunks) facts.unknown_grid = text_of(grid);
  if (facts.codecs.empty()) {
    std::vector<std::string> codecs;
    for (const std::string_view name : {"filters", "compressor", "compression"}) {
      for (const JsonCursor& codec :
           document[name].is_list() ? document[name].items() : std::vector{document[name]}) {
        if (codec.is_object()) codecs.push_back(codec.text());
      }
    }
    facts.codecs = list_text(codecs);
  }
  facts.codec_summary = facts.codecs;
  return facts;
}

/// Decodes a chunk, unless it is large, so that the handle records the chunk's quirks.
void probe_chunk(const Array& array, const ChunkIndex& index) {
  constexpr double largest_probe = 64 << 20;
  auto bytes = static_cast<double>(array.data_type().size());
  for (const std::uint64_t length : array.chunks()) bytes *= static_cast<double>(length);
  if (bytes > largest_probe) return;
  Selection corner = array.chunk_selection(index);
  for (Index& axis : corner) axis = axis.start.value_or(0);
  array.read_into(corner, {Elements(array.data_type(), {}).view().data, array.data_type()});
}

class InfoWalk {
 public:
  InfoWalk(OpenOptions opening, const InfoOptions& options)
      : opening_(std::move(opening)), options_(options) {
    opening_.mode = Mode::read;
  }

  NodeInfo describe(const NodePtr& node, const MemberFinder& finder = {}) const {
    require_no_stop(options_.stop);
    const std::string& path = node->location().shown;
    NodeInfo result{.name = path, .path = path, .format = node->format()};
    std::optional<Array> array;
    try {
      if (node->is_array()) {
        describe_array(array.emplace(array_handle(node, opening_)), *node, result);
      } else {
        describe_group(node, finder, result);
      }
    } catch (const Error& error) {
      if (error.code() == Errc::cancelled || (!array && error.code() != Errc::unsupported)) throw;
      result.problem = error;
      if (node->is_array() && !result.array)
        result.array = facts_in(JsonCursor::parse(node->document()));
    }
    if (array) result.quirks = array->quirks();
    return result;
  }

 private:
  static bool can_list(const Node& node) {
    return is_one_file(node.format()) || node.location().store->traits().listable;
  }

  void describe_array(const Array& array, const Node& node, NodeInfo& result) const {
    ArrayInfo& facts = result.array.emplace();
    add_facts(array, facts);
    result.attributes = array.attributes_text();
    const DimensionNames names = array.dimension_names();
    if (std::ranges::any_of(names, [](const auto& name) { return name.has_value(); }))
      facts.dimension_names = names;
    if (options_.metadata_only) return;
    result.unlisted = !can_list(node);
    if (result.unlisted) return;
    std::optional<ChunkIndex> first;
    std::uint64_t bytes = 0;
    std::uint64_t count = 0;
    array.list_chunks([&](const ChunkIndex& index, std::uint64_t size) {
      require_no_stop(options_.stop);
      if (!first || index < *first) first = index;
      bytes += size;
      ++count;
    });
    facts.stored_bytes = bytes;
    facts.chunks_present = count;
    if (first) probe_chunk(array, *first);
  }

  void describe_group(const NodePtr& node, MemberFinder finder, NodeInfo& result) const {
    const Group group = group_handle(node, opening_);
    const Location& location = node->location();
    result.attributes = group.attributes_text();
    result.ome_images = readable_ome_images(result.attributes, node->format());
    std::vector<std::string> names;
    try {
      names = node->child_names(Access::of(group).quirks);
      if (finder.is_at_root() && !can_list(*node)) {
        result.warnings.emplace_back(
            "the store cannot list, so the members are shown as consolidated metadata has them, "
            "which may be stale; --no-consolidated reads each one's own metadata");
      }
    } catch (const Error& error) {
      if (error.key() != location.store->describe(location.prefix) || can_list(*node)) throw;
      finder.enter(*node);
      names = finder.names(location);
      result.unlisted = finder.source() == Members::unknown;
      if (!finder.caveat().empty()) result.warnings.push_back(finder.caveat());
    }
    std::sort(names.begin(), names.end());
    std::vector<std::optional<NodeInfo>> members(names.size());
    for_each_member(*location.store, opening_.context, names.size(),
                    [&](std::size_t i) { members[i] = describe_member(*node, finder, names[i]); });
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (std::optional<NodeInfo>& member = members[i])
        result.children.emplace_back(std::move(*member)).name = names[i];
    }
    result.quirks = group.quirks();
  }

  std::optional<NodeInfo> describe_member(const Node& group, const MemberFinder& finder,
                                          const std::string& name) const {
    try {
      const FoundMember member = finder.open(group, name, opening_.context);
      if (!member.node) return std::nullopt;
      NodeInfo result = describe(member.node, finder.below(name));
      if (member.is_doubtful && result.children.empty()) return std::nullopt;
      return result;
    } catch (const Error& error) {
      if (error.code() == Errc::cancelled) throw;
      return NodeInfo{.path = group.location().show(name), .problem = error};
    }
  }

  OpenOptions opening_;
  const InfoOptions& options_;
};

}  // namespace

NodeInfo info(const ArrayOrGroup& node, const InfoOptions& options) {
  const StopScope stop(options.stop);
  return InfoWalk(Access::of(node).options, options).describe(Access::of(node).node());
}

}  // namespace omnizarr
