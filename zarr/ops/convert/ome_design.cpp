#include "zarr/ops/convert/ome_design.hpp"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>

#include "core/error.hpp"
#include "core/local_paths.hpp"
#include "core/os/status.hpp"
#include "core/text.hpp"
#include "zarr/metadata/documents.hpp"
#include "zarr/metadata/zarr_node.hpp"

namespace omnizarr {
namespace {

/// Doubles the chunk along each axis in turn, the last first, up to `most_bytes`. Returns no shape
/// if a shard would hold a single chunk.
Shape shards_for_ozx(const ArrayOptions& layout, double most_bytes) {
  Shape shards = layout.chunks;
  if (shards.size() != layout.shape.size() || layout.data_type.is_variable_length()) return {};
  // The index of a shard grows with its chunks, however small they are.
  constexpr double least_chunk_bytes = 1 << 10;
  auto bytes = static_cast<double>(layout.data_type.size());
  for (const std::uint64_t length : shards) bytes *= static_cast<double>(length);
  bytes = std::max(bytes, least_chunk_bytes);
  for (bool has_grown = bytes <= most_bytes; has_grown;) {
    has_grown = false;
    for (std::size_t axis = shards.size(); axis-- > 0 && 2 * bytes <= most_bytes;) {
      const std::uint64_t chunk = layout.chunks[axis];
      if (chunk == 0 || shards[axis] >= layout.shape[axis]) continue;
      shards[axis] = std::min(2 * shards[axis], (layout.shape[axis] + chunk - 1) / chunk * chunk);
      bytes *= 2;
      has_grown = true;
    }
  }
  return shards == layout.chunks ? Shape() : shards;
}

/// RFC-9 forbids a `.ozx` file within another OME-Zarr hierarchy.
void require_no_ome_above(const std::string& file, const std::string& shown) {
  for (std::optional<Location> folder = local_location(file, file).parent(); folder;
       folder = folder->parent()) {
    const bool is_v3 = has_document_above(*folder, v3_document_name);
    if (!is_v3 && !has_document_above(*folder, v2_group_name)) return;
    const NodePtr group = find_zarr_node(*folder, Format::v3, false);
    if (!group) return;
    QuirkLog ignored(false, false);
    const ObjectText attributes(group->attributes_text(ignored));
    if (identify_ome(attributes, "", group->format()).version == OmeVersion::none) continue;
    throw Error(Errc::invalid_argument,
                "a .ozx file must not lie within the OME-Zarr hierarchy " + folder->shown, shown);
  }
}

}  // namespace

ObjectText ome_attributes_for(const TreeNode& group, Format format, const Warn& warn) {
  ObjectText attributes(group.attributes_text());
  if (group.ome.version == OmeVersion::none) return attributes;
  const Node& node = *group.node;
  const std::string name = node.location().name();
  const OmeIdentity identity = identify_ome(attributes, name, node.format());
  const OmeVersion wanted = ome_version_for(format);
  if (identity.version == OmeVersion::other && format != node.format()) {
    warn(
        fmt::format("kept the attributes of {}, which OME-Zarr's readers do not expect in v{}; "
                    "only 0.4 and 0.5 are translated",
                    identity.description, static_cast<int>(format)));
  }
  if (!is_known(identity.version) || !is_known(group.ome.version) || identity.version == wanted)
    return attributes;
  std::optional<ObjectText> translated =
      wanted == OmeVersion::v0_5 ? spelled_as_0_5(attributes, name) : spelled_as_0_4(attributes);
  if (!translated) {
    warn(fmt::format("kept the attributes of OME-Zarr {}, since those of {} would replace others",
                     ome_version_name(identity.version), ome_version_name(wanted)));
    return attributes;
  }
  if (format == node.format()) {
    warn(fmt::format("translated the attributes of OME-Zarr {} to {}, the version for v{}",
                     ome_version_name(identity.version), ome_version_name(wanted),
                     static_cast<int>(format)));
  }
  return std::move(*translated);
}

void design_ome_level(const TreeNode& array, const Labels& labels, const DesignRules& rules,
                      ArrayOptions& layout, const Warn& warn) {
  if (array.ome.axes.empty()) return;
  // Version 0.4 has its chunks in nested folders.
  if (!layout.separator) layout.separator = '/';
  if (labels.names != array.ome.axes && rules.format == Format::v3) {
    warn("its rank or its dimension names do not match the axes " +
         dimension_names_text(array.ome.axes) + " of its image, as OME-Zarr 0.5 needs");
  }
  if (rules.is_ozx && layout.shards.empty() && !rules.options.shards) {
    constexpr std::uint64_t most_bytes = std::uint64_t{64} << 20;
    layout.shards = shards_for_ozx(
        layout, static_cast<double>(std::min(most_bytes, rules.options.memory_bytes / 8)));
  }
}

bool would_spoil_ome_labels(const TreeNode& array, const DataType& type) {
  return array.ome.is_label_level && type.kind() != Kind::signed_integer &&
         type.kind() != Kind::unsigned_integer;
}

bool is_ozx_destination(const std::string& path) {
  if (!ends_with_any_case(without_end_slashes(path), ".ozx")) return false;
  const std::optional<std::string> root = local_root(path);
  if (!root) return false;
  const std::optional<FileStatus> status = status_of(*root);
  return !status || !status->is_folder();
}

void require_allowed_ozx(const std::string& path, Format format) {
  if (format != Format::v3) {
    throw Error(Errc::invalid_argument,
                "a .ozx file holds OME-Zarr in v3; for v2, give it a name that ends in .zip", path);
  }
  require_no_ome_above(local_root(path).value(), path);
}

void prepare_for_ozx(const Tree& tree, const std::string& path, DesignRules& rules,
                     ConvertReport& report) {
  if (!is_ozx_destination(path)) return;
  require_allowed_ozx(path, rules.format);
  rules.is_ozx = true;
  if (!is_known(tree.front().ome.version)) {
    report.warnings.push_back(
        {"", "it is not OME-Zarr 0.4 or 0.5, so the .ozx file is only an ordinary zip file"});
  }
}

}  // namespace omnizarr
