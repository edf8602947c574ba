#pragma once

#include <cstdint>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "omnizarr/error.hpp"
#include "omnizarr/export.hpp"
#include "omnizarr/group.hpp"
#include "omnizarr/ome.hpp"

namespace omnizarr {

struct InfoOptions {
  /// Neither list nor read chunks. Otherwise the chunks of each array are listed, and one is
  /// decoded to find the quirks that the metadata does not show.
  bool metadata_only = false;
  std::stop_token stop{};  ///< A stop request ends the call promptly with Errc::cancelled.
};

/// The facts about an array. If omnizarr does not know the array's codec, data type or grid, the
/// facts come from the metadata document as it stands, and those that need more are left empty.
struct ArrayInfo {
  std::optional<Shape> shape{};
  /// DataType::name(), or else the type as the document spells it.
  std::string data_type{};
  /// The same as Array::chunks(). If it is unknown, `unknown_grid` has the grid as JSON text.
  std::optional<Shape> chunks{};
  std::string unknown_grid{};
  /// The same as Array::shards(), or std::nullopt if the array is not sharded.
  std::optional<Shape> shards{};
  /// JSON text, written as in the metadata, or "" if the array has no fill value.
  std::string fill_value{};
  /// An entry for each axis, or none if no axis has a name.
  DimensionNames dimension_names{};
  /// The codecs in encoding order, as the text of a JSON list. They are written as in Zarr v3,
  /// whatever the array's format, unless the array has something unknown in it.
  std::string codecs{};
  /// The same on one line for people to read, such as "bytes(endian=little) -> zstd(level=3)".
  std::string codec_summary{};

  /// The same as Array::grid_shape(). It is std::nullopt if the array does not open.
  std::optional<Shape> grid_shape{};
  /// The bytes in one element, unless the type has a variable length.
  std::optional<std::uint64_t> element_bytes{};
  /// The number of stored chunks that are present, and their total size, if they were listed.
  std::optional<std::uint64_t> chunks_present{};
  std::optional<std::uint64_t> stored_bytes{};
};

struct NodeInfo {
  /// The name within the parent group. For the root of the call, it is the same as `path`.
  std::string name{};
  std::string path{};  ///< The path or URL, as it appears in messages.
  /// It is std::nullopt for a member whose metadata is damaged, which has only a `problem`.
  std::optional<Format> format{};
  /// It is std::nullopt unless the node is an array.
  std::optional<ArrayInfo> array{};
  /// The same as Array::attributes_text(), or "" if the node does not open.
  std::string attributes{};
  std::vector<Quirk> quirks{};
  /// Why the node cannot be read. Errc::unsupported means that it has something unknown in it.
  std::optional<Error> problem{};
  /// Whether the members or the chunks are left out because the store cannot list its keys.
  bool unlisted = false;
  /// The members of a group, sorted by name.
  std::vector<NodeInfo> children{};
  /// Why the members may be incomplete or out of date, in a store that cannot list.
  std::vector<std::string> warnings{};
  /// The OME-Zarr images that a group's attributes describe, as far as OmeImage can open them.
  std::vector<OmeImageInfo> ome_images{};
};

/// Describes an array, or a group with everything below it, using the handle's options. A fault in
/// a member is recorded as that member's `problem`. The call throws if the metadata of `node`
/// itself is invalid.
OMNIZARR_EXPORT NodeInfo info(const ArrayOrGroup& node, const InfoOptions& options = {});

}  // namespace omnizarr
